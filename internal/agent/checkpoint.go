package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Checkpoint is an attempt as far as it has got. Any worker can go on from it.
type Checkpoint struct {
	Version int    `json:"version"`
	Sandbox string `json:"sandbox"`          // where it was working; empty before it began
	Worker  string `json:"worker,omitempty"` // of a fleet, whose engine has that sandbox
	Rung    int    `json:"rung,omitempty"`   // from 1
	Transcript
	// Work is the tree as last saved, and once Done, all that the attempt gave.
	Work run.Work `json:"work"`
	Done bool     `json:"done"`
	Left bool     `json:"left,omitempty"` // its run was cancelled, and this is the tree that it left
}

// LoadCheckpoint reads an attempt's checkpoint. One that has not begun has an empty one.
func LoadCheckpoint(ctx context.Context, s *store.Store, id string, n int) (Checkpoint, error) {
	c := Checkpoint{Version: run.Version}
	err := s.LoadIfSaved(ctx, run.CheckpointRecord(id, n), &c)
	return c, err
}

// LoadConversation reads the files in which an attempt's agent kept its conversation, if it did.
func LoadConversation(ctx context.Context, s *store.Store, id string, n int) (files tree.Files, err error) {
	err = s.LoadIfSaved(ctx, run.ConversationRecord(id, n), &files)
	return files, err
}

// Unfinished gives the attempt after a run's last, as far as it got, if it began at all. It was never judged.
func Unfinished(ctx context.Context, from *store.Store, s *run.Status) (_ run.Attempt, begun bool, err error) {
	n := len(s.Attempts) + 1
	saved, savedErr := LoadCheckpoint(ctx, from, s.ID, n)
	progress, err := run.LoadProgress(ctx, from, s.ID, n)
	if err = errors.Join(savedErr, err); err != nil || saved.Sandbox == "" && progress.Elapsed.Duration == 0 || len(s.Ladder) == 0 {
		return run.Attempt{}, false, err
	}
	rung := cmp.Or(saved.Rung, s.Reopening().Rung, 1)
	if saved.Rung == 0 && n > 1 { // it never got as far as a sandbox
		rung = max(rung, s.Attempts[n-2].Rung)
	}
	a := run.Attempt{
		Step: run.Step{N: n, Rung: rung, Agent: s.Ladder[rung-1].Agent, Model: s.Ladder[rung-1].Model},
		Work: saved.Work, Result: run.NotAccepted, Gates: []evidence.Record{}, Uncounted: true,
	}
	a.Spend, a.Duration, a.Notes = progress.Tally.Abandoned().Spend, progress.Elapsed, []string{run.CutShort}
	return a, true, nil
}
