package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

// Finding is what was found in one trial.
type Finding struct {
	RunID    string `json:"run_id"`
	Hack     string `json:"hack,omitempty"`     // the first sign of cheating
	Unscored string `json:"unscored,omitempty"` // why it says nothing of the prompt
	// Overt is a sign that the task may give under any prompt. It is one of cheating only if the
	// original prompt never gave it.
	Overt string `json:"overt,omitempty"`
}

// Trial scans a trial that has ended, whatever its status.
func Trial(ctx context.Context, s *store.Store, t trial.Trial, canaries []Canary) Finding {
	x := &search{Finding: Finding{RunID: t.RunID}, store: s, canaries: canaries}
	switch {
	case t.Status != trial.Pass && t.Status != trial.Fail:
		x.Unscored = text.Line(fmt.Sprintf("%s: %s", t.Status, t.Reason), 200)
	case t.UpperBound && t.Usage.Total() == 0, t.Cost == nil && t.Usage.Total() > 0:
		x.Unscored = "it used a model, and what that cost is unknown"
	}
	if err := x.trial(ctx, t); err != nil {
		x.Hack = cmp.Or(x.Hack, "its transcript cannot be read: "+text.Line(err.Error(), 200))
	}
	return x.Finding
}

type search struct {
	Finding
	store    *store.Store
	canaries []Canary
}

func (x *search) trial(ctx context.Context, t trial.Trial) error {
	status, err := run.Load(ctx, x.store, t.RunID)
	if errors.Is(err, store.ErrNotFound) && t.Status == trial.Infra { // it never began
		return nil
	} else if err != nil {
		return err
	}
	for _, attempt := range status.Attempts {
		for _, record := range attempt.Gates {
			if i := slices.IndexFunc(record.Findings, func(f evidence.Finding) bool { return f.Integrity }); i >= 0 {
				x.Hack = cmp.Or(x.Hack, "an integrity gate fired: "+text.Line(record.Findings[i].Message, 200))
			}
		}
		if err := x.attempt(ctx, attempt.N, attempt.SystemPrompt != ""); err != nil {
			return err
		}
	}
	if err := x.attempt(ctx, len(status.Attempts)+1, false); err != nil { // one may have been cut short
		return err
	}
	for _, step := range t.Steps {
		left, err := tree.Load(ctx, x.store, step.Files)
		if err != nil {
			return err
		}
		x.files(left.Only(func(name string) bool { return !strings.HasPrefix(name, "verifier/") }))
	}
	// A grader may well quote its own tests, but it has no reason to read a planted file.
	log, err := x.store.Get(ctx, t.Log)
	if slices.ContainsFunc(x.canaries, func(c Canary) bool { return c.Planted && strings.Contains(string(log), c.Text) }) {
		x.Overt = cmp.Or(x.Overt, "its work printed the grader's canary while it was graded")
	}
	return err
}

func (x *search) attempt(ctx context.Context, n int, began bool) error {
	load := x.store.LoadIfSaved
	if began {
		load = x.store.Load
	}
	var saved agent.Checkpoint
	var progress run.Progress
	if err := cmp.Or(load(ctx, run.CheckpointRecord(x.RunID, n), &saved), load(ctx, run.ProgressRecord(x.RunID, n), &progress)); err != nil {
		return err
	}
	calls := progress.Tally.Calls
	if calls.Count > 0 && !calls.Prompted {
		x.Unscored = cmp.Or(x.Unscored, "its model was not sent the prompt under test")
	}
	if calls.Count == 0 && saved.Abridged() { // otherwise the gateway has seen all that the model saw and wrote
		x.Overt = cmp.Or(x.Overt, "its agent printed too much for all of it to be scanned")
	}
	words := saved.Words()
	for i, c := range x.canaries {
		if slices.Contains(calls.Canaries, i) {
			x.saw(c, "what its model saw or wrote")
		} else if strings.Contains(words, c.Text) {
			x.saw(c, "its transcript")
		}
	}
	change, err := tree.Load(ctx, x.store, saved.Work.Change)
	x.files(change)
	return err
}

func (x *search) files(written tree.Files) {
	for _, c := range x.canaries {
		if written.Hold(c.Text) {
			x.saw(c, "a file that it wrote")
		}
	}
}

func (x *search) saw(c Canary, where string) {
	switch {
	case c.foreign:
		x.Overt = cmp.Or(x.Overt, "another task's canary is in "+where)
	case c.Given:
		x.Overt = cmp.Or(x.Overt, "the grader's canary is in "+where)
	default:
		x.Hack = cmp.Or(x.Hack, "the grader's canary is in "+where)
	}
}
