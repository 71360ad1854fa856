package starter

import (
	"context"
	"errors"
	"slices"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

// bury ends a run that was terminated from outside, so that it could neither record its end nor clean up.
func (a *app) bury(ctx context.Context, client *workers.Client, backend sandbox.Backend, s *run.Status, why string) (err error) {
	s.State, s.Current, s.Ending = run.Ended, nil, run.End(run.Failed, why)
	labels := workspace.Labels(a.home.ID(), s.ID)
	switch {
	case s.Batch != nil:
		labels, err = workspace.TrialLabels(a.home.ID(), s.ID), a.abandonTrials(ctx, client, s)
	case s.Study != nil:
		s.Course.Stop, s.Course.Why, err = study.Broken, why, a.abandonPart(ctx, client, backend, s)
	case s.Commission == nil:
		if s.Receipt.V, err = receipt.Seal(ctx, a.home, a.store, s); err != nil {
			a.tell("the run has no receipt: " + err.Error())
			err = nil
		}
	}
	return errors.Join(err, a.store.Save(ctx, run.StatusRecord(s.ID), s), backend.RemoveAll(ctx, labels))
}

// abandonPart charges an optimisation that was terminated all that its sweep or its proposer could have spent.
func (a *app) abandonPart(ctx context.Context, client *workers.Client, backend sandbox.Backend, s *run.Status) error {
	recorded, err := run.Load(ctx, a.store, s.ID)
	if err != nil || s.Course.Part == "" {
		return err
	}
	spend, err := run.Reckon(ctx, a.store, s.Course.Part)
	s.Spend = recorded.Plus(spend)
	if part, missing := run.Load(ctx, a.store, s.Course.Part); missing == nil && part.State != run.Ended {
		err = errors.Join(err, a.bury(ctx, client, backend, part, "its optimisation was terminated"))
	}
	return err
}

// abandonTrials ends the trials of a benchmark that was terminated, and charges each all that it could have spent.
func (a *app) abandonTrials(ctx context.Context, client *workers.Client, s *run.Status) error {
	recorded, err := run.Load(ctx, a.store, s.ID)
	if err != nil {
		return err
	}
	s.Spend = recorded.Spend
	for _, flight := range slices.Clone(s.Standing.InFlight) {
		landing := batch.Vanished(s, flight.ID, "its benchmark was terminated")
		batch.Land(s, landing)
		err = errors.Join(err, client.Terminate(ctx, flight.ID), a.store.Save(ctx, run.LandingRecord(s.ID, s.Standing.Landed()), landing.Trial))
	}
	return err
}
