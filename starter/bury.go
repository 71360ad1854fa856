package starter

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// workflowClosed begins the reason of a run whose workflow could not record its own end.
const workflowClosed = "its workflow was closed: "

// bury ends a run that was terminated from outside, so that it could neither record its end nor clean up. A
// fleet's has no backend here: each worker removes its own sandboxes of a run that has ended.
func (a *app) bury(ctx context.Context, backend sandbox.Backend, s *run.Status, ending run.Ending) error {
	recorded, err := run.Load(ctx, a.store, s.ID) // without what a view adds of the work under way
	if err != nil {
		return err
	}
	*s = *recorded
	if open := s.OpenRequest(); open != nil {
		open.Lapsed = "the run ended"
	}
	s.State, s.Current, s.Pause, s.Ending = run.Ended, nil, nil, ending
	if s.Batch != nil || s.Study != nil {
		s.Elapsed.Duration = time.Since(s.StartedAt)
	}
	labels := workspace.Labels(a.home.ID(), s.ID)
	switch {
	case s.Batch != nil:
		labels, err = workspace.TrialLabels(a.home.ID(), s.ID), a.abandonTrials(ctx, s)
	case s.Study != nil:
		if s.Course.Stop, s.Course.Why = study.Broken, ending.Reason.V; ending.Outcome.V == run.Cancelled {
			s.Course.Stop = study.Cancelled
		}
		err = a.abandonPart(ctx, backend, s)
	default:
		err = a.abandonAttempt(ctx, s)
	}
	if err = errors.Join(err, s.Save(ctx, a.store, run.Closed)); backend != nil {
		err = errors.Join(err, backend.RemoveAll(ctx, labels))
	}
	return err
}

// abandonAttempt keeps what the attempt under way had made, and charges the run all that it could have spent.
func (a *app) abandonAttempt(ctx context.Context, s *run.Status) error {
	attempts, err := agent.Unfinished(ctx, a.store, s)
	for _, attempt := range attempts {
		s.Attempts, s.Elapsed.Duration = append(s.Attempts, attempt), max(s.Elapsed.Duration, attempt.Duration.Duration)
		s.Spend = s.Counted()
	}
	for _, reviewer := range s.Reviewing {
		progress, unknown := run.LoadProgress(ctx, a.store, s.ID, reviewer.N)
		s.Spend, err = s.Plus(progress.Tally.Abandoned().Spend), errors.Join(err, unknown)
	}
	s.Round, s.Reviewing = nil, nil
	if s.Commission != nil {
		return err
	}
	if best, ok := ladder.Best(s); ok {
		s.Tree = best.Tree
	}
	if s.Queue == "" && s.Of == "" {
		var unsigned error
		if s.Receipt.V, unsigned = receipt.Seal(ctx, a.home, a.store, s); unsigned != nil {
			a.tell("the run has no receipt: " + unsigned.Error())
		}
	}
	return err
}

// abandonPart charges an optimisation all that its sweep or its proposer could have spent.
func (a *app) abandonPart(ctx context.Context, backend sandbox.Backend, s *run.Status) (err error) {
	if s.Course.Part == "" {
		return nil
	}
	if part, missing := run.Load(ctx, a.store, s.Course.Part); missing == nil && part.State != run.Ended {
		err = a.bury(ctx, backend, part, withWhole(s, "its optimisation was terminated"))
	}
	spend, unknown := run.Reckon(ctx, a.store, s.Course.Part)
	s.Spend = s.Plus(spend)
	return errors.Join(err, unknown)
}

// withWhole is the ending of a part of a run that is being buried.
func withWhole(whole *run.Status, why string) run.Ending {
	if whole.Outcome.V == run.Cancelled {
		return whole.Ending
	}
	return run.End(run.Failed, why)
}

func (a *app) abandonTrials(ctx context.Context, s *run.Status) (err error) {
	for _, flight := range slices.Clone(s.Standing.InFlight) {
		landing, unknown := a.abandonTrial(ctx, s, flight.ID)
		batch.Land(s, landing)
		err = errors.Join(err, unknown, a.store.Save(ctx, run.LandingRecord(s.ID, s.Standing.Landed()), landing.Trial))
	}
	return err
}

// abandonTrial ends a trial, and charges it all that it could have spent. That is its whole lease, unless its
// benchmark was cancelled for want of a worker: then nothing can be adding to what the store says.
func (a *app) abandonTrial(ctx context.Context, s *run.Status, id string) (batch.Landing, error) {
	const why = "its benchmark was terminated"
	landing, t := batch.Vanished(s, id, why), &run.Status{}
	err := errors.Join(a.client.Terminate(ctx, id, why), a.store.LoadIfSaved(ctx, run.StatusRecord(id), t))
	if err == nil && t.ID != "" && t.State != run.Ended {
		err = a.bury(ctx, nil, t, withWhole(s, why))
	}
	switch {
	case err != nil:
	case t.Trial != nil: // it had ended, and not yet been counted
		landing = batch.Landing{Spend: t.Spend, Trial: *t.Trial}
	case s.Outcome.V == run.Cancelled:
		landing.Spend, landing.Trial.Cost, landing.Trial.UpperBound = t.Spend, &t.Cost, t.UpperBound
		landing.Trial.Status, landing.Trial.Reason = trial.Cut, "it was cancelled"
	}
	return landing, err
}
