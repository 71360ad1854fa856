package corpus

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
)

// Manifest is to a benchmark what a plan is to a repair.
type Manifest struct {
	Version  int           `json:"version"`
	Facts    results.Facts `json:"facts"` // as the run begins
	Rungs    []plan.Rung   `json:"rungs"` // of all arms
	Problems []Problem     `json:"problems,omitempty"`
}

// LoadManifest reads a benchmark's.
func LoadManifest(ctx context.Context, s *store.Store, status *run.Status) (m Manifest, err error) {
	if err = s.GetJSON(ctx, status.Plan, &m); err == nil && m.Version > run.Version {
		err = fault.Permanent("the benchmark was planned by a later proofloop (format %d): upgrade to work on it", m.Version)
	}
	return m, err
}

// Landed reads the trial that was the nth, from 1, of a run to end.
func Landed(ctx context.Context, s *store.Store, id string, n int) (t trial.Trial, err error) {
	err = s.Load(ctx, run.LandingRecord(id, n), &t)
	return t, err
}

// Landings reads the trials of a run that have ended, in that order.
func Landings(ctx context.Context, s *store.Store, id string) ([]trial.Trial, error) {
	status, err := run.Load(ctx, s, id)
	if err != nil {
		return nil, err
	} else if status.Standing == nil {
		return nil, fault.Permanent("the run %s is no benchmark", id)
	}
	return landings(ctx, s, status)
}

func landings(ctx context.Context, s *store.Store, status *run.Status) (trials []trial.Trial, err error) {
	trials = make([]trial.Trial, status.Standing.Landed())
	for n := 0; n < len(trials) && err == nil; n++ {
		trials[n], err = Landed(ctx, s, status.ID, n+1)
	}
	return trials, err
}

// Gather gives a run's results as they stand: what it began with, and each trial that has ended since.
func Gather(ctx context.Context, s *store.Store, status *run.Status) (*results.File, error) {
	m, err := LoadManifest(ctx, s, status)
	if err != nil {
		return nil, err
	}
	facts, at := m.Facts, map[trial.Slot]int{}
	for i, t := range facts.Trials {
		at[t.Slot] = i
	}
	if facts.Trials = slices.Clone(facts.Trials); len(status.Revisions) > 0 && facts.Budget != nil {
		facts.Budget = &status.Limits.Budget
	}
	landed, err := landings(ctx, s, status)
	if err != nil {
		return nil, err
	}
	for _, t := range landed {
		switch i, again := at[t.Slot]; {
		case t.Status == trial.Cut:
			facts.Discarded = append(facts.Discarded, t)
		case again:
			facts.Discarded, facts.Trials[i] = append(facts.Discarded, facts.Trials[i]), t
		default:
			facts.Trials = append(facts.Trials, t)
		}
	}
	if facts.Stop = stop(status); status.State == run.Ended {
		facts.EndedAt = status.StartedAt.Add(status.Elapsed.Duration)
	}
	return results.Seal(facts), nil
}

func stop(s *run.Status) results.Stop {
	if s.State != run.Ended {
		return results.Unfinished
	}
	return map[run.Outcome]results.Stop{
		run.Finished: results.Finished, run.BudgetExhausted: results.OutOfMoney, run.Failed: results.TooManyInfra, run.Cancelled: results.Cancelled,
	}[s.Outcome.V]
}
