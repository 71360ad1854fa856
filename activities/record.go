package activities

import (
	"context"
	"errors"
	"time"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Record, Recall, Salvage and Release are local activities. They are quick, and a worker that takes no
// other activity can then end a cancelled run without any risk of starting an agent.

// freezeTimeout leaves Salvage the time to report the spend when the engine does not answer.
const freezeTimeout = 15 * time.Second

// Record keeps a run's status where it can be read with no worker and no server. The digest names
// this version of it.
func (a *Activities) Record(ctx context.Context, status run.Status, at store.Fence) (store.Digest, error) {
	digest, err := a.Store.PutJSON(ctx, status)
	if err == nil {
		err = status.Save(ctx, a.Store, at...)
	}
	return digest, a.failure(ctx, err)
}

// Recall reads a status by its digest.
func (a *Activities) Recall(ctx context.Context, digest store.Digest) (status run.Status, err error) {
	err = a.Store.GetJSON(ctx, digest, &status)
	return status, a.failure(ctx, err)
}

// Salvage gives what an attempt that never returned had spent, and the tree that it left.
func (a *Activities) Salvage(ctx context.Context, task run.Task) (run.Work, error) {
	saved, savedErr := agent.LoadCheckpoint(ctx, a.Store, task.Run, task.Attempt)
	progress, progressErr := run.LoadProgress(ctx, a.Store, task.Run, task.Attempt)
	written, journalErr := gateway.ReadJournal(a.journal(task))
	work := saved.Work
	if saved.Sandbox != "" && !saved.Done && !saved.Left {
		if frozen, err := a.freezeLeftover(ctx, task, saved); err == nil && frozen.Candidate.ID != "" {
			work = keep(work, frozen) // or else the tree that it last saved stands
		}
	}
	tally := written.Later(progress.Tally).Abandoned()
	work.Spend, work.Draw, work.Duration = tally.Spend, tally.Draw, progress.Elapsed
	return work, a.failure(ctx, errors.Join(savedErr, progressErr, journalErr))
}

func (a *Activities) freezeLeftover(ctx context.Context, task run.Task, saved agent.Checkpoint) (workspace.Frozen, error) {
	ctx, cancel := context.WithTimeout(ctx, freezeTimeout)
	defer cancel()
	site, err := a.site(ctx, task)
	if err != nil || site.Source == nil || site.Plan.Hand(saved.Place()).ReadOnly {
		return workspace.Frozen{}, err
	}
	w, err := site.Attach(ctx, saved.Sandbox)
	if err != nil {
		return workspace.Frozen{}, err
	}
	if err := w.StopAll(ctx); err != nil {
		return workspace.Frozen{}, err
	}
	return w.Freeze(ctx)
}

// Release removes what is left of a run's sandboxes.
func (a *Activities) Release(ctx context.Context, id string) error {
	a.Spares.Drop(id)
	return a.failure(ctx, a.Backend.RemoveAll(ctx, workspace.Labels(a.Home.ID(), id)))
}
