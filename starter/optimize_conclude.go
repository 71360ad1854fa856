package starter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/report/rounds"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

const resultFile = "result.json"

// delivery is where an optimisation came from, and where its result goes.
type delivery struct {
	File   string       `json:"file"`
	Inputs string       `json:"inputs_sha256"`
	Folder string       `json:"folder,omitempty"` // empty: in the home
	Prompt string       `json:"prompt"`           // the user's own file
	Saved  store.Digest `json:"prompt_sha256"`    // that file, as the run began
	Write  bool         `json:"write,omitempty"`
	Filed  bool         `json:"filed,omitempty"` // the result's files have been written
}

// fit refuses a folder that has anything but this run's files, which would be written over.
func (d delivery) fit(id string) error {
	if d.Folder == "" {
		return nil
	}
	entries, err := os.ReadDir(d.Folder)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(entries) == 0 {
		return outputs{Results: filepath.Join(d.Folder, resultFile)}.fit(nil)
	} else if err != nil {
		return fault.BadInput("--out must name a folder: %w", err)
	}
	var there annals.Result
	if data, err := os.ReadFile(filepath.Join(d.Folder, resultFile)); err != nil || json.Unmarshal(data, &there) != nil || there.RunID != id {
		return fault.BadInput("%s has other files already: give --out a folder that is new or empty", d.Folder)
	}
	return nil
}

// claim keeps a second run from choosing the same folder.
func (d delivery) claim(id string) error {
	if err := d.fit(id); err != nil || d.Folder == "" {
		return err
	}
	return renameio.WriteFile(filepath.Join(d.Folder, resultFile), fmt.Appendf(nil, `{"version": %d, "run_id": %q, "stop_reason": null}`+"\n", run.Version, id), 0o644)
}

// concludeOptimization delivers and prints the result of an optimisation that has ended, and gives its exit code.
func (a *app) concludeOptimization(ctx context.Context, v view) error {
	r, err := annals.Read(ctx, a.store, v.Status)
	if err != nil {
		return err
	}
	undelivered := a.withOrigin(ctx, v.ID, func(from *origin) error {
		if to := from.Delivery; to.Write && !from.Delivered {
			err = a.rewritePrompt(ctx, r, to)
			from.Delivered = r.Written != ""
		}
		return a.writeFolder(ctx, r, &from.Delivery)
	})
	if err := errors.Join(err, undelivered, a.result(r, func() {
		_, _ = a.stdout.WriteString(rounds.Table(r))
		a.stdout.summary(rounds.Summary(r))
	})); err != nil {
		return err
	}
	switch {
	case v.BadInput:
		return exitBadInput
	case v.Outcome.V == run.Failed, !r.Audit.Passed:
		return exitCouldNotRun
	case v.Outcome.V != run.Finished, r.Gain.Worse():
		return exitNo
	}
	return exitYes
}

// keepOptimization writes the files of one that has ended, for a command that has its own result to give.
func (a *app) keepOptimization(ctx context.Context, v view) error {
	r, err := annals.Read(ctx, a.store, v.Status)
	if err != nil {
		return err
	}
	return a.withOrigin(ctx, v.ID, func(from *origin) error { return a.writeFolder(ctx, r, &from.Delivery) })
}

// setAside moves the files of an optimisation that is being reopened, since none that is there is ever written over.
func (a *app) setAside(s *run.Status, from *origin) error {
	from.Delivery.Filed, from.Delivered = false, false
	for _, folder := range []string{from.Delivery.Folder, a.home.Run(s.ID, "result")} {
		for _, name := range []string{"prompt.md", "prompt.diff", "rounds.csv", "report.html", "lineage"} {
			aside := filepath.Join(folder, fmt.Sprint("before-revision-", s.Reopening().N))
			if _, missing := os.Lstat(filepath.Join(folder, name)); missing != nil || folder == "" || (delivery{Folder: folder}).fit(s.ID) != nil {
				continue
			}
			if err := errors.Join(os.MkdirAll(aside, 0o700), os.Rename(filepath.Join(folder, name), filepath.Join(aside, name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewritePrompt puts the best prompt in the user's file, saved as that was, unless there is a reason not to.
func (a *app) rewritePrompt(ctx context.Context, r *annals.Result, to delivery) error {
	var why string
	switch {
	case r.Kept == 0:
		why = "nothing was kept"
	case r.Stop.V == study.Cancelled:
		why = "the run was cancelled"
	case !r.Audit.Passed:
		why = "the audit failed"
	case r.Gain.Fell():
		why = "in the last sweeps the best prompt did worse than the original"
	}
	if why != "" {
		a.tell(to.Prompt + " is left as it is: " + why)
		return nil
	}
	original, err := a.store.Get(ctx, to.Saved)
	if err != nil {
		return err
	}
	saved, err := os.ReadFile(to.Prompt)
	if now, _ := contract.Prose(saved); now == r.Prompt { // by a command that was killed just after
		r.Written = to.Prompt
		return nil
	} else if ours := slices.ContainsFunc(r.Rounds, func(round annals.Round) bool { return round.Keeps() && round.After == now }); err != nil || !ours && !bytes.Equal(saved, original) {
		return fmt.Errorf("%s has changed since the run began, and is left as it is: the best prompt is with the run's other files", to.Prompt)
	}
	if err := renameio.WriteFile(to.Prompt, contract.SavedLike(r.Prompt, saved), 0o644); err != nil {
		return fmt.Errorf("the best prompt is with the run's other files, but %s cannot be written: %w", to.Prompt, err)
	}
	if r.Written = to.Prompt; r.Gain == nil {
		a.tell("warning: " + to.Prompt + " now has a prompt that was kept, but whose gain the last sweeps have not measured")
	}
	return nil
}

func (a *app) writeFolder(ctx context.Context, r *annals.Result, wish *delivery) error {
	to := *wish
	if err := to.fit(r.RunID); err != nil || to.Folder == "" {
		if to.Folder = a.home.Run(r.RunID, "result"); err != nil {
			a.tell("the files go in the home instead: " + err.Error())
		}
	}
	r.Folder = to.Folder
	var table bytes.Buffer
	result, resultErr := json.MarshalIndent(r, "", "  ")
	page, pageErr := rounds.Page(r)
	patch, patchErr := a.promptPatch(ctx, r, to)
	err := errors.Join(resultErr, pageErr, patchErr, rounds.CSV(&table, r), os.MkdirAll(to.Folder, 0o700))
	for _, file := range []struct {
		name    string
		content []byte
	}{
		{resultFile, append(result, '\n')}, {"prompt.md", []byte(r.Prompt)}, {"prompt.diff", patch},
		{"rounds.csv", table.Bytes()}, {"report.html", page},
	} {
		// One that is there may have been edited since.
		if _, missing := os.Lstat(filepath.Join(to.Folder, file.name)); err == nil && (missing != nil || file.name == resultFile) {
			err = renameio.WriteFile(filepath.Join(to.Folder, file.name), file.content, 0o644)
		}
	}
	lineage := filepath.Join(to.Folder, "lineage")
	if _, missing := os.Lstat(lineage); err == nil && missing != nil {
		err = rounds.Lineage(ctx, r, lineage)
	}
	if err != nil {
		return fmt.Errorf("the result is safe, and `proofloop watch %s` writes its files again: %w", r.RunID, err)
	}
	wish.Filed = true
	return nil
}

// promptPatch applies to the user's file as it was saved, unless that is UTF-16, which no patch can be.
func (a *app) promptPatch(ctx context.Context, r *annals.Result, to delivery) ([]byte, error) {
	saved, err := a.store.Get(ctx, to.Saved)
	if !utf8.Valid(saved) || r.Kept == 0 {
		saved = []byte(r.Original)
	}
	return rounds.Diff(filepath.Base(to.Prompt), saved, contract.SavedLike(r.Prompt, saved)), err
}
