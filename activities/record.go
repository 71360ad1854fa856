package activities

import (
	"context"
	"errors"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/workspace"
)

// These three are local activities. They are quick, and a worker that takes no other activity can
// then end a cancelled run without any risk of starting an agent.

// Record keeps a run's status where it can be read with no worker and no server. The digest names
// this version of it.
func (a *Activities) Record(ctx context.Context, status run.Status) (store.Digest, error) {
	digest, err := a.Store.PutJSON(ctx, status)
	if err == nil {
		err = a.Store.Save(ctx, run.StatusRecord(status.ID), status)
	}
	return digest, failure(ctx, err)
}

// Salvage gives what an attempt that never returned had spent, and the tree that it last saved.
func (a *Activities) Salvage(ctx context.Context, task run.Task) (run.Work, error) {
	saved, savedErr := agent.LoadCheckpoint(ctx, a.Store, task.Run, task.Attempt)
	progress, progressErr := run.LoadProgress(ctx, a.Store, task.Run, task.Attempt)
	written, journalErr := gateway.ReadJournal(a.journal(task))
	work := saved.Work
	work.Spend, work.Duration = written.Later(progress.Tally).Abandoned().Spend, progress.Elapsed
	return work, failure(ctx, errors.Join(savedErr, progressErr, journalErr))
}

// Release removes what is left of a run's sandboxes.
func (a *Activities) Release(ctx context.Context, id string) error {
	a.Spares.Drop(id)
	return failure(ctx, a.Backend.RemoveAll(ctx, workspace.Labels(a.Home.ID(), id)))
}
