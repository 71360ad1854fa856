package ladder

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// put records a request as the workflow does, with a reply or, for no decision, none.
func put(s *run.Status, request run.Request, decision run.Decision) {
	request.N = len(s.Requests) + 1
	if s.Requests = append(s.Requests, request); decision == "" {
		s.Requests[request.N-1].Lapsed = "nobody replied"
	} else {
		s.Take(run.Reply{Request: request.N, Decision: decision})
	}
}

func TestAnAgentCannotAskForEver(t *testing.T) {
	s := begin(run.Rung{})
	s.Limits.Attempts = 1
	step, ending := Decide(s)
	for ; step != nil; step, ending = Decide(s) {
		play(s, step, run.Work{Tree: run.Known("base"), Claim: run.Claim{Kind: "needs_input", Reason: "Which?"}})
		if request := Ask(s); request != nil {
			put(s, *request, run.Answer)
		}
	}
	assert.Equal(t, blockedOnInput, ending)
	assert.Len(t, s.Requests, maxQuestions)
}

func TestATrialAsksNobody(t *testing.T) {
	s := begin(run.Rung{})
	play(s, &run.Step{N: 1, Rung: 1}, run.Work{Tree: run.Known("base"), Claim: run.Claim{Kind: "needs_input", Reason: "Which?"}})
	require.NotNil(t, Ask(s))
	s.Of = "benchmark"
	assert.Nil(t, Ask(s))
}

// Whatever people reply and revise, nothing is begun or delivered without its approval, no limit is passed or
// moves by itself, and what is verified has passed the checks that are in force.
func TestAnyRunWithPeople(t *testing.T) {
	const dime = money.Dollar / 10
	rung := rapid.Custom(func(t *rapid.T) run.Rung {
		return run.Rung{Attempts: rapid.IntRange(0, 2).Draw(t, "attempts"), Continues: rapid.Bool().Draw(t, "continues"), Priced: true,
			Budget: rapid.SampledFrom([]money.USD{0, 0, 3 * dime}).Draw(t, "budget")}
	})
	claim := rapid.SampledFrom([]run.Claim{{}, {}, {}, {}, {Kind: "needs_input", Reason: "Which?"}, {Kind: "cannot_satisfy", Reason: "no"}})
	endings := map[run.Outcome]int{}

	rapid.Check(t, func(t *rapid.T) {
		s := begin(rapid.SliceOfN(rung, 1, 3).Draw(t, "ladder")...)
		s.Limits.Attempts = rapid.IntRange(1, 3).Draw(t, "attempts")
		s.Approvals = run.Approvals{Delivery: rapid.Bool().Draw(t, "delivery"), Rungs: rapid.SliceOfN(rapid.IntRange(1, 3), 0, 2).Draw(t, "rungs")}
		checks := 0 // only the tree of this number passes them
		record := func(tree string) evidence.Record {
			if tree == strconv.Itoa(checks) {
				return passing(tree)
			}
			return failing(tree, tree, 1)
		}
		approved := func(topic run.Topic, subject string) bool {
			return slices.ContainsFunc(s.Requests, func(r run.Request) bool {
				return r.Topic == topic && r.Subject == subject && r.Reply != nil && !r.Denied()
			})
		}

		for range 4 {
			limits := s.Limits
			for turns := 0; s.Outcome.V == ""; turns++ {
				require.Less(t, turns, 200, "a run ends")
				switch step, ending := Decide(s); {
				case Ask(s) != nil && Ask(s).Topic == run.Question:
					put(s, *Ask(s), rapid.SampledFrom([]run.Decision{run.Answer, ""}).Draw(t, "answer"))
				case Ask(s) != nil:
					put(s, *Ask(s), rapid.SampledFrom([]run.Decision{run.Approve, run.Approve, run.Deny, ""}).Draw(t, "decision"))
				case step == nil:
					s.Ending = ending
				case step.Carries > 0:
					a := Carry(s, *step)
					a.Gates = []evidence.Record{record(a.Tree.V)}
					a.Result = Judge(a.Tree.V, a.Gates, 1)
					s.Attempts = append(s.Attempts, a)
				default:
					require.True(t, !slices.Contains(s.Approvals.Rungs, step.Rung) || approved(run.OnRung, strconv.Itoa(step.Rung)), "rung %d", step.Rung)
					require.Positive(t, Allowance(s, step.Rung))
					require.Less(t, len(filter(s.Attempts, func(a run.Attempt) bool { return !a.Uncounted })), s.Limits.Attempts)
					work := run.Work{Tree: run.Known(fmt.Sprint(rapid.IntRange(0, 6).Draw(t, "tree"))), Claim: claim.Draw(t, "claim")}
					work.Cost = min(Allowance(s, step.Rung), money.USD(rapid.IntRange(0, 6).Draw(t, "dimes"))*dime)
					play(s, step, work, record(work.Tree.V))
				}
			}
			require.Equal(t, limits, s.Limits)
			require.LessOrEqual(t, s.Cost, s.Limits.Budget)
			if endings[s.Outcome.V] += len(s.Revisions); s.Outcome.V == run.Verified {
				best, _ := Best(s)
				require.Equal(t, strconv.Itoa(checks), best.Tree.V)
				require.False(t, best.Void)
				require.True(t, !s.Approvals.Delivery || approved(run.Delivery, best.Tree.V))
				return
			}

			r, reopened := run.Revision{Limits: s.Limits, Voids: rapid.IntRange(0, 2).Draw(t, "voids") == 0}, *s
			r.Limits.Attempts += rapid.IntRange(0, 2).Draw(t, "more attempts")
			r.Limits.Budget += money.USD(rapid.IntRange(0, 1).Draw(t, "more money")) * money.Dollar
			if Reopen(&reopened, r, rapid.SliceOfN(rung, 0, 1).Draw(t, "more rungs")) == nil {
				if *s = reopened; r.Voids {
					checks++
				}
			}
		}
	})
	assert.Positive(t, endings[run.Verified], "some runs are verified after a revision")
}
