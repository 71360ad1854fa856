package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

// folder is new, and is given no link, so nothing that is written in it can land elsewhere.
type folder struct {
	dir string
	log strings.Builder
}

func newFolder(dir string) (*folder, error) { return &folder{dir: dir}, os.Mkdir(dir, 0o755) }

// write never replaces a file, so that what a sandbox left cannot pass for what proofloop recorded.
func (f *folder) write(name string, content []byte) error {
	name = filepath.Join(f.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (f *folder) writeJSON(name string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return f.write(name, append(content, '\n'))
}

func (f *folder) note(format string, args ...any) {
	f.log.WriteString(text.Line(fmt.Sprintf(format, args...), 1000) + "\n")
}

// unlessGone makes a note of what the store lacks, as it does for results from another machine.
func (f *folder) unlessGone(what string, err error) error {
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	f.note("left out %s: not in the store", what)
	return nil
}

func (j job) writeTrial(ctx context.Context, dir string, t trial.Trial, result trialResult, s *store.Store) error {
	f, err := newFolder(dir)
	if err != nil {
		return err
	}
	f.note("%s", strings.TrimSuffix(string(t.Status)+": "+t.Reason, ": "))
	for _, step := range t.Steps {
		if err := f.writeStep(ctx, t, step, s); err != nil {
			return err
		}
	}
	if t.Log != "" && j.tasks[t.Task].Kind != results.Harbor { // a verifier's output is among its step's files
		output, err := s.Get(ctx, t.Log)
		if err == nil {
			err = f.write(path.Join(j.graderDir(t), "verifier/test-stdout.txt"), output)
		}
		if err := f.unlessGone("the grader's output", err); err != nil {
			return err
		}
	}
	errs := []error{
		f.writeJSON("config.json", result.Config), f.writeJSON("lock.json", j.lock(t)), f.writeJSON("result.json", result),
		f.write("trial.log", []byte(f.log.String())),
	}
	if e := result.Exception; e.Type != "" {
		errs = append(errs, f.write("exception.txt", []byte(e.Type+": "+text.Safe(e.Message)+"\n")))
	}
	for _, step := range result.Steps { // to the viewer, a step with no folder is an error
		errs = append(errs, os.MkdirAll(filepath.Join(dir, "steps", step.Name), 0o755))
	}
	return errors.Join(errs...)
}

func (f *folder) writeStep(ctx context.Context, t trial.Trial, step trial.Step, s *store.Store) error {
	for _, note := range step.Notes {
		f.note("step %d: %s", step.N, note)
	}
	var trajectory json.RawMessage // the oracle has none
	err := s.LoadIfSaved(ctx, run.TrajectoryRecord(t.RunID, step.N), &trajectory)
	if trajectory != nil {
		err = f.write(path.Join(stepDir(t, step), "agent/trajectory.json"), trajectory)
	}
	if err != nil {
		return err
	}
	files, err := tree.Load(ctx, s, step.Files)
	if err != nil {
		return f.unlessGone(fmt.Sprintf("the files of step %d", step.N), err)
	}
	for _, file := range files {
		if err := f.copy(stepDir(t, step), file); err != nil {
			return err
		}
	}
	return nil
}

// What the host says of a name that only a sandbox could have, or that is taken.
var badNames = []syscall.Errno{syscall.EEXIST, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EILSEQ, syscall.EINVAL}

// copy writes a file that came from a sandbox. It makes no link, which the viewer would follow on the host.
func (f *folder) copy(dir string, file tree.File) error {
	top, _, nested := strings.Cut(path.Clean(file.Path), "/")
	switch {
	case file.Mode.IsFolder():
	case !nested || !slices.Contains([]string{"agent", "verifier", "artifacts"}, top):
		f.note("left out %q: it is outside a step's folders", file.Path)
	case file.Mode != tree.Regular && file.Mode != tree.Executable:
		f.note("left out %q: it is a link or a device", file.Path)
	default:
		err := f.write(path.Join(dir, file.Path), file.Content)
		errno, _ := errors.AsType[syscall.Errno](err)
		if !slices.Contains(badNames, errno) {
			return err
		}
		f.note("left out %q: %v", file.Path, errno)
	}
	return nil
}
