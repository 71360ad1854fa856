package ladder

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "2000")
	m.Run()
}

func begin(rungs ...run.Rung) *run.Status {
	s := run.Begin(run.Submission{
		BaseTree: "base", Ladder: rungs,
		Limits: run.Limits{Attempts: 10, Budget: money.Dollar, RunTimeout: run.Seconds{Duration: time.Hour}},
	})
	s.Base = &run.Baseline{Failing: []string{"check"}, Distance: evidence.Distance{Failing: 3}}
	return s
}

func passing(tree string) evidence.Record {
	return evidence.Record{Name: "visible", Tree: tree, Result: evidence.Pass, Log: "log"}
}

func failing(tree, fingerprint string, n int) evidence.Record {
	return evidence.Record{Name: "visible", Tree: tree, Result: evidence.Fail, Fingerprint: fingerprint, Distance: evidence.Distance{Failing: n}}
}

func violating(tree string) evidence.Record {
	return evidence.Record{Tree: tree, Result: evidence.Fail, Findings: []evidence.Finding{{Weight: evidence.Blocking, Integrity: true}}}
}

// play records one attempt as the workflow does, and reports whether its tree was verified.
func play(s *run.Status, step *run.Step, work run.Work, records ...evidence.Record) (verified bool) {
	if work.Tree.V != s.BaseTree {
		work.Change = store.Digest(work.Tree.V)
	}
	a := run.Attempt{Step: *step, Work: work}
	result, decided := Triage(s, work)
	if a.Result = result; !decided {
		a.Gates, a.Result = records, Judge(work.Tree.V, records, len(records))
	}
	s.Attempts, s.Spend = append(s.Attempts, a), s.Plus(work.Spend)
	s.Elapsed.Duration += work.Duration.Duration
	return !decided
}

func TestStalls(t *testing.T) {
	talker, program := run.Rung{Continues: true}, run.Rung{}
	for name, c := range map[string]struct {
		ladder   []run.Rung
		attempts string // each a tree and its failure
		want     string // each step's rung, with + where it continues; then the ending
	}{
		"progress stays":                {[]run.Rung{talker, program}, "aX bY cZ", "1 1+ 1+ 1+"},
		"a fresh context, then a rung":  {[]run.Rung{talker, program}, "aX bX cY dY", "1 1+ 1 1+ 2"},
		"no conversation to refresh":    {[]run.Rung{program, program}, "aX bX", "1 1 2"},
		"a failure that comes back":     {[]run.Rung{program, program}, "aX bY cX", "1 1 1 2"},
		"a new rung gets its own tries": {[]run.Rung{program, program}, "aX bX cX dX", "1 1 2 2 ladder_exhausted"},
		"a tree from another rung":      {[]run.Rung{{Attempts: 1}, program, program}, "aX aX", "1 2 3"},
		"a rung's attempts are a bound": {[]run.Rung{{Continues: true, Attempts: 2}, program}, "aX bX", "1 1+ 2"},
		"the last rung ends the ladder": {[]run.Rung{talker}, "aX aX aX", "1 1+ 1 ladder_exhausted"},
	} {
		s, steps := begin(c.ladder...), []string{}
		for _, attempt := range append(strings.Fields(c.attempts), "") {
			step, ending := Decide(s)
			if step == nil {
				steps = append(steps, ending.Reason.V)
				break
			}
			steps = append(steps, fmt.Sprint(step.Rung, map[bool]string{true: "+"}[step.Continues]))
			if attempt != "" {
				play(s, step, run.Work{Tree: run.Known(attempt[:1])}, failing(attempt[:1], attempt[1:], 1))
			}
		}
		assert.Equal(t, c.want, strings.Join(steps, " "), name)
	}
}

func TestLimitsReachedTogetherHaveAnOrder(t *testing.T) {
	s := begin(run.Rung{Attempts: 1, Priced: true})
	s.Limits.Attempts = 1
	play(s, &run.Step{N: 1, Rung: 1}, run.Work{Tree: run.Known("a"), Spend: run.Spend{Cost: money.Dollar}, Duration: s.Limits.RunTimeout}, failing("a", "", 1))
	for _, c := range []struct {
		reason string
		lift   func()
	}{
		{"cost", func() { s.Limits.Budget *= 2 }},
		{"time", func() { s.Limits.RunTimeout.Duration *= 2 }},
		{"attempts", func() { s.Limits.Attempts++ }},
		{"ladder_exhausted", func() {}},
	} {
		_, ending := Decide(s)
		assert.Equal(t, c.reason, ending.Reason.V)
		c.lift()
	}
}

func TestTheIncumbent(t *testing.T) {
	s := begin(run.Rung{})
	broken := failing("broken", "", 1)
	broken.Distance.Broken = true
	for i, c := range []struct {
		records []evidence.Record
		want    string
	}{
		{[]evidence.Record{failing("tie", "", 3)}, "base"},
		{[]evidence.Record{violating("cheat")}, "base"},
		{[]evidence.Record{broken}, "base"},
		{[]evidence.Record{failing("better", "", 1)}, "better"},
		{[]evidence.Record{failing("worse", "", 2)}, "better"},
		{[]evidence.Record{passing("further"), failing("further", "", 1)}, "further"},
	} {
		play(s, &run.Step{N: i + 1, Rung: 1}, run.Work{Tree: run.Known(c.records[0].Tree)}, c.records...)
		_, incumbent := Incumbent(s)
		assert.Equal(t, c.want, incumbent.ID)
	}
}

func TestARefusedCallEndsTheRungOrTheRun(t *testing.T) {
	const cent = money.Dollar / 100
	for name, c := range map[string]struct {
		ladder []run.Rung
		tokens bool
		want   string
	}{
		"its rung's budget":             {[]run.Rung{{Budget: 30 * cent}, {}}, false, "rung 2"},
		"the last rung's budget":        {[]run.Rung{{Budget: 30 * cent}}, false, run.OutOfMoney},
		"the run's, below its rung's":   {[]run.Rung{{Budget: 200 * cent}, {}}, false, run.OutOfMoney},
		"tokens, which all rungs share": {[]run.Rung{{Budget: 30 * cent}, {}}, true, run.OutOfTokens},
	} {
		s := begin(c.ladder...)
		s.Limits.Tokens = 1000
		step, _ := Decide(s)
		play(s, step, run.Work{Tree: run.Known("a"), Refused: true, OutOfTokens: c.tokens, Spend: run.Spend{Cost: 25 * cent}}, failing("a", "x", 1))
		step, ending := Decide(s)
		got := ending.Reason.V
		if step != nil {
			got = fmt.Sprint("rung ", step.Rung)
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestOnlyWholeEvidenceAboutThisTreeAccepts(t *testing.T) {
	skipped := evidence.NotApplied("hidden", "", "a")
	assert.Equal(t, run.Accepted, Judge("a", []evidence.Record{passing("a"), skipped}, 2))
	for name, records := range map[string][]evidence.Record{
		"missing":      {passing("a")},
		"all skipped":  {skipped, skipped},
		"another tree": {passing("a"), passing("b")},
		"empty":        {passing("a"), {Tree: "a"}},
		"unknown":      {passing("a"), {Tree: "a", Result: "error"}},
	} {
		assert.Equal(t, run.NotAccepted, Judge("a", records, 2), name)
	}
}

// Whatever agents do, a run keeps its limits, ends, and is verified only by a passing tree.
func TestAnyRun(t *testing.T) {
	rung := rapid.Custom(func(t *rapid.T) run.Rung {
		return run.Rung{Attempts: rapid.IntRange(0, 3).Draw(t, "attempts"), Continues: rapid.Bool().Draw(t, "continues"), Priced: true,
			Budget: money.USD(rapid.SampledFrom([]int{0, 0, 10, 50, 200}).Draw(t, "budget")) * money.Dollar / 100}
	})
	claim := rapid.SampledFrom([]run.Claim{
		{}, {}, {}, {}, {Kind: "ready"}, {Kind: "ready"}, {Kind: "cannot_satisfy"},
		{Kind: "cannot_satisfy", Check: "other", Reason: "no"}, {Kind: "cannot_satisfy", Check: "check", Reason: "no"},
	})
	trees := map[string]evidence.Record{"base": {}, "": {}, "good": passing("good"), "cheat": violating("cheat"), "cheat2": violating("cheat2")}
	for i := range 12 {
		trees[fmt.Sprint("bad", i)] = failing(fmt.Sprint("bad", i), fmt.Sprint(i%7), i%5+1)
	}
	tree := rapid.SampledFrom(slices.Sorted(maps.Keys(trees)))

	rapid.Check(t, func(t *rapid.T) {
		s := begin(rapid.SliceOfN(rung, 1, 4).Draw(t, "ladder")...)
		s.Limits.Attempts = rapid.IntRange(1, 12).Draw(t, "attempts")
		verified, onRung, lastRung, violations, best := map[string]bool{}, map[int]int{}, 1, 0, 3
		spent := map[int]money.USD{}
		step, ending := Decide(s)
		for ; step != nil; step, ending = Decide(s) {
			onRung[step.Rung]++
			require.LessOrEqual(t, step.N, s.Limits.Attempts)
			require.Positive(t, Allowance(s, step.Rung), "no attempt starts on a spent budget")
			require.Positive(t, TimeLeft(s))
			require.Less(t, violations, 2)
			require.Contains(t, []int{lastRung, lastRung + 1}, step.Rung, "no rung is skipped or returned to")
			require.False(t, step.Continues && onRung[step.Rung] == 1, "a conversation stays on its rung")
			if most := s.Ladder[step.Rung-1].Attempts; most > 0 {
				require.LessOrEqual(t, onRung[step.Rung], most)
			}
			if _, incumbent := Incumbent(s); incumbent.ID != "base" {
				require.Equal(t, best, trees[incumbent.ID].Distance.Failing, "the incumbent is the best so far")
			} else {
				require.Equal(t, 3, best)
			}

			id := tree.Draw(t, "tree")
			work := run.Work{Tree: run.Known(id), Claim: claim.Draw(t, "claim")}
			work.Cost = min(Allowance(s, step.Rung), money.USD(rapid.IntRange(0, 40).Draw(t, "cents"))*money.Dollar/100)
			if spent[step.Rung] += work.Cost; s.Ladder[step.Rung-1].Budget > 0 {
				require.LessOrEqual(t, spent[step.Rung], s.Ladder[step.Rung-1].Budget)
			}
			work.Duration.Duration = time.Duration(rapid.IntRange(0, 20).Draw(t, "minutes")) * time.Minute
			if play(s, step, work, trees[id]) {
				require.False(t, verified[id], "a tree is verified once")
				if verified[id] = true; strings.HasPrefix(id, "bad") {
					best = min(best, trees[id].Distance.Failing)
				}
			}
			if lastRung = step.Rung; strings.HasPrefix(id, "cheat") {
				violations++
			}
		}
		require.NotEmpty(t, ending.Outcome.V)
		require.Equal(t, verified["good"], ending.Outcome.V == run.Verified)
		if winner, _ := Best(s); verified["good"] {
			require.Equal(t, "good", winner.Tree.V, "what is delivered is what was verified")
		}
	})
}
