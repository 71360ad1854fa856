package batch

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trial"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")
	m.Run()
}

const cent = money.Dollar / 100

func benchmark(budget money.USD) *run.Status {
	return run.Begin(run.Submission{Limits: run.Limits{Budget: budget}, Batch: &run.Batch{Tickets: "more", Concurrency: 4, MaxInfraRate: 0.5}})
}

func ticket(id any, budget money.USD) Ticket {
	return Ticket{Run: run.Submission{ID: fmt.Sprint(id), Limits: run.Limits{Budget: budget}, Ladder: []run.Rung{{Priced: budget > 0}}}}
}

func landing(id any, status trial.Status, cost money.USD) Landing {
	return Landing{Trial: trial.Trial{RunID: fmt.Sprint(id), Status: status, Reason: "why"}, Spend: run.Spend{Cost: cost}, Draw: run.Draw{Peak: cost}}
}

// In any order of starts, requests and ends, all that was spent and all that could still be stay within the budget.
func TestLeasesNeverPassTheBudget(t *testing.T) {
	cents := rapid.Map(rapid.IntRange(0, 300), func(n int) money.USD { return money.USD(n) * cent })
	rapid.Check(t, func(t *rapid.T) {
		s, started := benchmark(3*cents.Draw(t, "budget")), 0
		s.Batch.Prior = min(s.Limits.Budget, cents.Draw(t, "prior"))
		flight := func(t *rapid.T) run.Flight {
			if len(s.Standing.InFlight) == 0 {
				t.Skip("none is in flight")
			}
			return rapid.SampledFrom(s.Standing.InFlight).Draw(t, "flight")
		}
		t.Repeat(map[string]func(*rapid.T){
			"start": func(t *rapid.T) {
				if started++; Open(s) {
					Admit(s, ticket(started, cents.Draw(t, "limit")))
				}
			},
			"ask": func(t *rapid.T) {
				f, need := flight(t), cents.Draw(t, "need")
				lease := Extend(s, run.LeaseRequest{ID: f.ID, Need: need})
				require.GreaterOrEqual(t, lease, f.Lease, "what was granted may have been spent")
				require.Equal(t, lease, Extend(s, run.LeaseRequest{ID: f.ID, Need: need}), "a request is safe to repeat")
				if lease < need {
					require.Zero(t, unleased(s), "a trial is refused only what nobody has")
				}
			},
			"end": func(t *rapid.T) {
				f := flight(t)
				Land(s, landing(f.ID, trial.Pass, min(f.Lease, cents.Draw(t, "cost"))))
			},
			"vanish": func(t *rapid.T) { Land(s, Vanished(s, flight(t).ID, "terminated")) },
			"": func(t *rapid.T) {
				most := s.Batch.Prior + s.Cost
				for _, f := range s.Standing.InFlight {
					most += f.Lease
				}
				require.LessOrEqual(t, most, s.Limits.Budget)
				require.LessOrEqual(t, len(s.Standing.InFlight), s.Batch.Concurrency)
			},
		})
	})
}

func TestATrialWaitsForWhatItsArmHasNeeded(t *testing.T) {
	s := benchmark(6 * money.Dollar)
	admit := func(id int) any {
		if lease, admitted := Admit(s, ticket(id, 5*money.Dollar)); admitted {
			return lease.String()
		}
		return "waits"
	}
	assert.Equal(t, []any{"$5.00", "waits"}, []any{admit(1), admit(2)})
	Land(s, landing(1, trial.Pass, money.Dollar))
	assert.Equal(t, []any{"$1.50", "$1.50", "$1.50", "waits"}, []any{admit(2), admit(3), admit(4), admit(5)})
	for id := 2; id <= 4; id++ {
		Land(s, landing(id, trial.Pass, 150*cent))
	}
	assert.Equal(t, "$0.50", admit(5), "with nothing to wait for, it takes what is left")
	assert.Zero(t, Extend(s, run.LeaseRequest{ID: "4", Need: cent}), "a trial that has landed gets nothing")
}

func TestTooManyRecentFaultsStopARun(t *testing.T) {
	for name, c := range map[string]struct{ healthy, faults int }{"from the start": {0, 5}, "after a long healthy start": {500, 11}} {
		s := benchmark(0)
		for range c.healthy {
			Land(s, landing("", trial.Fail, 0))
		}
		for range c.faults {
			require.True(t, Open(s), name)
			Land(s, landing("", trial.Infra, 0))
		}
		assert.False(t, Open(s), name)
		assert.Equal(t, run.Failed, Ending(s).Outcome.V, name)
	}
}

func TestOnlyTheGraderPassesATrial(t *testing.T) {
	starved := []run.Attempt{{Work: run.Work{Draw: run.Draw{Starved: true}}}}
	for name, c := range map[string]struct {
		ending   run.Ending
		attempts []run.Attempt
		passed   bool
		want     trial.Status
	}{
		"verified, and wrong":         {run.End(run.Verified, ""), nil, false, trial.Fail},
		"blocked, and right":          {run.End(run.Blocked, run.Unsatisfiable), nil, true, trial.Pass},
		"out of its own money":        {run.End(run.BudgetExhausted, run.OutOfMoney), nil, false, trial.Fail},
		"out of the benchmark's":      {run.End(run.Verified, ""), starved, true, trial.Cut},
		"cancelled":                   {run.End(run.Cancelled, ""), nil, true, trial.Cut},
		"broken":                      {run.End(run.Failed, "no engine"), nil, true, trial.Infra},
		"with no failure to be fixed": {run.End(run.NotReproduced, run.PassesOnBase), nil, true, trial.Infra},
	} {
		s := &run.Status{Ending: c.ending, Attempts: c.attempts, Base: &run.Baseline{}}
		assert.Equal(t, c.want, Sample(Ticket{Form: Repair}, s, Play{Grade: run.Grade{Passed: c.passed}}).Trial.Status, name)
	}
}

func TestACostThatTheGatewayCannotSeeIsUnknown(t *testing.T) {
	s := &run.Status{Ending: run.End(run.Finished, "")}
	assert.Nil(t, Sample(Ticket{Unmetered: true}, s, Play{}).Trial.Cost)
	assert.Equal(t, new(money.USD(0)), Sample(Ticket{}, s, Play{}).Trial.Cost)
}

// However agents that share a trial's lease ask, and ask again, what they hold together stays within it.
func TestSharesNeverPassTheirLease(t *testing.T) {
	cents := rapid.Map(rapid.IntRange(0, 100), func(n int) money.USD { return money.USD(n) * cent })
	rapid.Check(t, func(t *rapid.T) {
		s, spent := benchmark(3*cents.Draw(t, "budget")+cent), money.USD(0)
		Admit(s, ticket("trial", cent))
		for fanout := 1; fanout <= 3; fanout++ {
			held := make([]money.USD, 3)
			for range 6 {
				n := rapid.IntRange(0, 2).Draw(t, "agent")
				request := run.LeaseRequest{ID: "trial", Need: spent + cents.Draw(t, "need"), Attempt: n, Fanout: fanout, Spent: spent}
				held[n] = max(held[n], Extend(s, request)-spent)
				require.LessOrEqual(t, spent+held[0]+held[1]+held[2], s.Standing.InFlight[0].Lease)
				require.LessOrEqual(t, s.Standing.InFlight[0].Lease, s.Limits.Budget)
				if request.Fanout--; request.Fanout > 0 {
					require.Zero(t, Extend(s, request), "a replaced worker gets nothing")
				}
			}
			spent += held[0] + held[1]
		}
	})
}
