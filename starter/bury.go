package starter

import (
	"context"
	"errors"
	"slices"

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
	attempt, begun, err := agent.Unfinished(ctx, a.store, s)
	if begun {
		s.Attempts, s.Elapsed.Duration = append(s.Attempts, attempt), max(s.Elapsed.Duration, attempt.Duration.Duration)
		s.Spend = s.Counted()
	}
	if s.Commission != nil {
		return err
	}
	if best, ok := ladder.Best(s); ok {
		s.Tree = best.Tree
	}
	if s.Queue == "" {
		var unsigned error
		if s.Receipt.V, unsigned = receipt.Seal(ctx, a.home, a.store, s); unsigned != nil {
			a.tell("the run has no receipt: " + unsigned.Error())
		}
	}
	return err
}

// abandonPart charges an optimisation all that its sweep or its proposer could have spent.
func (a *app) abandonPart(ctx context.Context, backend sandbox.Backend, s *run.Status) error {
	if s.Course.Part == "" {
		return nil
	}
	spend, err := run.Reckon(ctx, a.store, s.Course.Part)
	s.Spend = s.Plus(spend)
	if part, missing := run.Load(ctx, a.store, s.Course.Part); missing == nil && part.State != run.Ended {
		err = errors.Join(err, a.bury(ctx, backend, part, run.End(run.Failed, "its optimisation was terminated")))
	}
	return err
}

// abandonTrials ends the trials of a benchmark, and charges each all that it could have spent.
func (a *app) abandonTrials(ctx context.Context, s *run.Status) (err error) {
	const why = "its benchmark was terminated"
	for _, flight := range slices.Clone(s.Standing.InFlight) {
		landing := batch.Vanished(s, flight.ID, why)
		if s.Outcome.V == run.Cancelled {
			landing.Trial.Status, landing.Trial.Reason = trial.Cut, "it was cancelled"
		}
		batch.Land(s, landing)
		err = errors.Join(err, a.client.Terminate(ctx, flight.ID, why), a.store.Save(ctx, run.LandingRecord(s.ID, s.Standing.Landed()), landing.Trial))
	}
	return err
}
