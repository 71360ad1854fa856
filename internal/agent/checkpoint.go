package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Checkpoint is an attempt as far as it has got. Any worker can go on from it.
type Checkpoint struct {
	Version int       `json:"version"`
	Sandbox string    `json:"sandbox"`          // where it was working; empty before it began
	Worker  string    `json:"worker,omitempty"` // of a fleet, whose engine has that sandbox
	Rung    int       `json:"rung,omitempty"`   // from 1
	Step    *run.Step `json:"step,omitempty"`   // of an agent that works beside others
	Transcript
	// Work is the tree as last saved, and once Done, all that the attempt gave.
	Work run.Work `json:"work"`
	Done bool     `json:"done"`
	Left bool     `json:"left,omitempty"` // its run was cancelled, and this is the tree that it left
}

// Place is as much of its step as says which agent it is.
func (c Checkpoint) Place() run.Step { return *cmp.Or(c.Step, &run.Step{Rung: c.Rung}) }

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

// Unfinished gives the attempts after a run's last, as far as they got: those of its round, or else the next if it
// began at all. None was judged.
func Unfinished(ctx context.Context, from *store.Store, s *run.Status) (attempts []run.Attempt, err error) {
	steps := []run.Step{{N: len(s.Attempts) + 1}}
	if len(s.Round) > 0 && s.Round[0].N == steps[0].N {
		steps = s.Round
	}
	for _, step := range steps {
		saved, savedErr := LoadCheckpoint(ctx, from, s.ID, step.N)
		progress, err := run.LoadProgress(ctx, from, s.ID, step.N)
		if err = errors.Join(savedErr, err); err != nil || step.Round == 0 && (saved.Sandbox == "" && progress.Elapsed.Duration == 0 || len(s.Ladder) == 0) {
			return nil, err
		}
		if step.Round == 0 {
			if step.Rung = cmp.Or(saved.Rung, s.Reopening().Rung, 1); saved.Rung == 0 && step.N > 1 { // it never got as far as a sandbox
				step.Rung = max(step.Rung, s.Attempts[step.N-2].Rung)
			}
			step.Agent, step.Model = s.Ladder[step.Rung-1].Agent, s.Ladder[step.Rung-1].Model
		}
		saved.Work.Spend, saved.Work.Duration = progress.Tally.Abandoned().Spend, progress.Elapsed
		attempts = append(attempts, run.Unjudged(step, saved.Work))
	}
	return attempts, nil
}
