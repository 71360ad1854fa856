package ladder

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// Whatever agents do side by side, the run ends within its limits, and on a tree that has passed if any has.
func TestAnyRunOfRounds(t *testing.T) {
	const dime = money.Dollar / 10
	rung := rapid.Custom(func(t *rapid.T) run.Rung {
		r := run.Rung{Priced: true, Budget: rapid.SampledFrom([]money.USD{0, 0, 4 * dime}).Draw(t, "budget")}
		r.Candidates = slices.Repeat([]run.Rung{{Priced: true}}, rapid.SampledFrom([]int{0, 2, 3}).Draw(t, "candidates"))
		r.Attempts, r.Continues = rapid.SampledFrom([]int{0, 3, 4}).Draw(t, "attempts"), len(r.Candidates) == 0
		return r
	})
	claim := rapid.SampledFrom([]run.Claim{{}, {}, {}, {}, {Confidence: new(0.1)}, {Kind: "needs_input", Reason: "Which?"}, {Kind: "cannot_satisfy", Reason: "no"}})
	rapid.Check(t, func(t *rapid.T) {
		s := begin(rapid.SliceOfN(rung, 1, 3).Draw(t, "ladder")...)
		s.Limits.Attempts, s.Tactics.StallAfter = rapid.IntRange(1, 9).Draw(t, "limit"), rapid.IntRange(0, 3).Draw(t, "patience")
		s.Partition = &run.Partition{Clusters: make([]run.Cluster, rapid.SampledFrom([]int{0, 2, 3}).Draw(t, "clusters"))}
		step, ending := Decide(s)
		for ; step != nil || Ask(s) != nil; step, ending = Decide(s) {
			if request := Ask(s); request != nil {
				put(s, *request, run.Answer)
				continue
			}
			require.False(t, step.Continues && s.Attempts[step.N-2].Round > 0, "no conversation goes on from a round")
			steps := Spread(s, *step)
			if len(steps) == 0 {
				steps = []run.Step{*step}
			}
			began := *s
			for i, share := range Shares(s, steps, Allowance(s, step.Rung)) {
				n := rapid.IntRange(0, 9).Draw(t, "tree")
				work, alone := run.Work{Tree: run.Known(fmt.Sprint(n)), Claim: claim.Draw(t, "claim")}, began
				wanted := money.USD(rapid.IntRange(0, 3).Draw(t, "dimes")) * dime
				work.Cost, work.Refused = min(share.Money, wanted), wanted > share.Money
				record := failing(work.Tree.V, fmt.Sprint(n%3), n%5)
				if n == 0 {
					record = passing(work.Tree.V)
				}
				alone.Attempts = slices.Clone(alone.Attempts)
				play(&alone, &steps[i], work, record)
				s.Attempts, s.Spend = append(s.Attempts, alone.Attempts[len(alone.Attempts)-1]), s.Plus(work.Spend)
			}
			if n, chosen := Chosen(s); chosen {
				require.True(t, Gains(s, s.Attempts[n-1]))
			}
		}
		require.LessOrEqual(t, s.Cost, s.Limits.Budget)
		counted := filter(s.Attempts, func(a run.Attempt) bool { return !a.Uncounted })
		require.LessOrEqual(t, len(counted), s.Limits.Attempts)
		for i, on := range s.Ladder {
			require.True(t, on.Attempts == 0 || len(filter(counted, func(a run.Attempt) bool { return a.Rung == i+1 })) <= on.Attempts, "rung %d", i+1)
		}
		best, _ := Best(s)
		passed := slices.ContainsFunc(s.Attempts, func(a run.Attempt) bool { return a.Result == run.Accepted })
		require.Equal(t, passed, ending.Outcome.V == run.Verified)
		require.Equal(t, passed, best.Result == run.Accepted && best.N == Latest(s).N)
		require.Len(t, Progress(s), len(s.Attempts))
	})
}

func TestEveryTreeOfARoundThatWasCutIsJudgedBeforeMoreIsBought(t *testing.T) {
	s := begin(run.Rung{Candidates: make([]run.Rung, 3)})
	step, _ := Decide(s)
	for i, step := range Spread(s, *step) {
		tree := []string{"wrong", "right", "spare"}[i]
		s.Attempts = append(s.Attempts, run.Attempt{Step: step, Work: run.Work{Tree: run.Known(tree), Change: "change"}, Result: run.NotAccepted})
	}
	_, decided := Triage(s, s.Attempts[1].Work)
	require.False(t, decided, "a tree that no gate has seen is no repeat")

	s.Ending = run.End(run.Failed, "the engine is down")
	require.NoError(t, Reopen(s, run.Revision{Limits: s.Limits}, nil))
	for _, record := range []evidence.Record{failing("wrong", "", 1), passing("right")} {
		step, _ := Decide(s)
		a := Carry(s, *step)
		a.Gates, a.Result = []evidence.Record{record}, Judge(a.Tree.V, []evidence.Record{record}, 1)
		s.Attempts = append(s.Attempts, a)
	}
	_, ending := Decide(s)
	require.Equal(t, run.Verified, ending.Outcome.V)
}
