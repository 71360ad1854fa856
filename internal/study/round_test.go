package study

import (
	"math/bits"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/money"
)

// first is a sweep of 20 tasks, of which the first n pass.
func first(n int) Marks { return Marks(strings.Repeat("P", n) + strings.Repeat("F", 20-n)) }

func calibrated(policy Policy, in, out []Marks) *Course {
	c := Begin(Terms{Policy: policy, Z: 1.96, BaselineRuns: len(in), Tasks: Both[int]{len(in[0]), len(out[0])}, Trials: 1})
	c.Lineage[0].Fresh = Both[[]Marks]{in, out}
	return c
}

func steady(policy Policy) *Course {
	return calibrated(policy, []Marks{first(10), first(10), first(10)}, []Marks{first(10), first(10), first(10)})
}

// script is what each kind of sweep in a round comes to, however often it is asked for.
type script struct {
	draft            Draft
	control, in, out Marks
	hack             Both[string]
}

func (s script) play(c *Course) (r Round) {
	r.Proposal.Draft = s.draft
	for range c.Controls() {
		r.Add(Sweep{Order: c.Control(r), Marks: s.control})
	}
	for r.Verdict = c.Judge(r); r.Reason == ""; r.Verdict = c.Judge(r) {
		sweep := Sweep{Order: r.Wants, Marks: s.control}
		if p := r.Wants.Partition; r.Wants.Purpose == Candidate {
			sweep.Marks, sweep.Hack = *(&Both[Marks]{s.in, s.out}).Of(p), *s.hack.Of(p)
		}
		r.Add(sweep)
	}
	c.Settle(r)
	return r
}

func TestReasonsAreTestedInOrder(t *testing.T) {
	gap := "?" + first(0)[1:]
	s := script{draft: Draft{Malformed: "empty", Hack: "an id"}, hack: Both[string]{"a canary", "a canary"}, control: "?" + first(20)[1:], in: gap, out: gap}
	// Each step mends only what the one before it was discarded for.
	for _, step := range []struct {
		mend    func()
		want    Reason
		heldOut bool
	}{
		{func() {}, InvalidProposal, false},
		{func() { s.draft.Malformed = "" }, Quarantined, false},
		{func() { s.draft.Hack = "" }, Quarantined, false},
		{func() { s.hack.In = "" }, CoverageRegressed, false},
		{func() { s.in = first(0) }, Regressed, false},
		{func() { s.in = first(11) }, WithinNoise, false},
		{func() { s.in = first(19) }, ControlIncomplete, false},
		{func() { s.control = first(19) }, ControlNotBeaten, false},
		{func() { s.control = first(10) }, Quarantined, true},
		{func() { s.hack.Out = "" }, CoverageRegressed, true},
		{func() { s.out = first(0) }, HeldOutRegressed, true},
		{func() { s.out = first(10) }, Improved, true},
	} {
		step.mend()
		for _, policy := range []Policy{Band, Paired} {
			c := steady(policy)
			r := s.play(c)
			require.Equal(t, step.want, r.Reason, "%s: %+v", policy, s)
			assert.Equal(t, step.heldOut, len(r.marks(HeldOut)) > 0, "%s swept held-out for %s", policy, r.Reason)
			assert.Equal(t, step.want == Improved, len(c.Lineage) == 2)
		}
	}
}

func TestBandMatchesCasesWorkedByHand(t *testing.T) {
	// Wilson's half-width for 20 tasks at 0.5 is 1.96 √(0.0125 + 0.002401) / 1.19208 = 0.200705. Times √(4/3), it is 0.231754.
	const band = 0.231754
	for passes, want := range map[int]Reason{15: Improved, 14: WithinNoise, 6: WithinNoise, 5: Regressed} {
		r := script{control: first(10), in: first(passes), out: first(10)}.play(steady(Band))
		assert.Equal(t, want, r.Reason, "%d of 20", passes)
		assert.InDelta(t, band, r.Measures.In.Noise, 1e-5)
		assert.InDelta(t, 0.5, r.Measures.In.Reference, 1e-9)
	}
	for passes, want := range map[int]Reason{6: Improved, 5: HeldOutRegressed} {
		assert.Equal(t, want, script{control: first(10), in: first(20), out: first(passes)}.play(steady(Band)).Reason, "%d of 20 held out", passes)
	}

	t.Run("a baseline's own spread may be wider", func(t *testing.T) {
		// The rates are 0.2, 0.5 and 0.8.
		for passes, want := range map[int]Reason{16: WithinNoise, 17: Improved} {
			c := calibrated(Band, []Marks{first(4), first(10), first(16)}, []Marks{first(10), first(10), first(10)})
			r := script{control: first(10), in: first(passes), out: first(10)}.play(c)
			assert.Equal(t, want, r.Reason)
			assert.InDelta(t, 0.3, r.Measures.In.Noise, 1e-9)
		}
	})

	t.Run("a keep raises the reference, and held-out is still set against the original", func(t *testing.T) {
		c := steady(Band)
		require.Equal(t, Improved, script{control: first(10), in: first(17), out: first(20)}.play(c).Reason)
		r := script{control: first(17), in: first(17)}.play(c)
		assert.Equal(t, WithinNoise, r.Reason)
		assert.InDelta(t, 0.85-band, r.Measures.In.Reference, 1e-5)
		r = script{control: first(17), in: first(18), out: first(6)}.play(c)
		assert.Equal(t, Improved, r.Reason)
		assert.InDelta(t, 0.5, r.Measures.Out.Reference, 1e-9)

		// The last two tasks have now never passed under two kept prompts. Of the 18 that are left, 10 passed
		// at first: 1.96 √(0.0137174 + 0.0029642) / 1.2134222 × √(4/3) = 0.240897.
		m := script{control: first(18), in: first(18)}.play(c).Measures.In
		assert.Equal(t, 18, m.Tasks)
		assert.InDelta(t, 0.240897, m.Noise, 1e-5)
		assert.InDelta(t, 1-0.240897, m.Reference, 1e-5)
	})
}

func TestPairedStopsEarlyOnAClearWinOrNoPromise(t *testing.T) {
	for passes, want := range map[int]struct {
		reason Reason
		sweeps int
	}{20: {Improved, 1}, 11: {Improved, 3}, 10: {WithinNoise, 2}, 9: {WithinNoise, 1}, 0: {Regressed, 1}} {
		r := script{control: first(10), in: first(passes), out: first(10)}.play(steady(Paired))
		assert.Equal(t, want.reason, r.Reason, "%d of 20", passes)
		assert.Len(t, r.marks(HeldIn), want.sweeps, "%d of 20", passes)
	}
}

func TestPairedKeepsNoCollapseOnHeldOutForWantOfTrials(t *testing.T) {
	for _, c := range []struct {
		before, after Marks
		want          Reason
	}{{"P", "F", HeldOutRegressed}, {"PP", "PF", HeldOutRegressed}, {"PPP", "PPF", Improved}, {"F", "F", Improved}} {
		course := calibrated(Paired, []Marks{first(10)}, []Marks{c.before})
		assert.Equal(t, c.want, script{control: first(10), in: first(20), out: c.after}.play(course).Reason, "%+v", c)
	}
}

func TestAProposerThatOnlyCrashesHaltsTheRun(t *testing.T) {
	c, crash := steady(Band), Draft{Malformed: "no such file", Crashed: true}
	for _, draft := range []Draft{crash, crash, {Malformed: "empty"}, crash, crash, {Crashed: true}, crash, crash, crash} {
		require.NoError(t, c.CheckProposer())
		script{draft: draft, control: first(10), in: first(10)}.play(c)
	}
	assert.Equal(t, Halt{TooManyFaults, "the proposer crashed, and left nothing of use, in 3 rounds running"}, c.CheckProposer())
}

func TestTheSweepsThatWonAKeepAreNotTheNextReference(t *testing.T) {
	c := steady(Paired)
	require.Equal(t, Improved, script{control: first(10), in: first(20), out: first(10)}.play(c).Reason)
	r := script{control: first(12), in: first(12)}.play(c)
	assert.Len(t, r.Controls, 4)
	assert.InDelta(t, 0.6, r.Measures.In.Reference, 1e-9)
	assert.Equal(t, 1, c.Controls())
}

func TestATaskThatCanTellNothingIsNotAddressable(t *testing.T) {
	for results, want := range map[string]Trouble{
		"PF": "", "PFP": Flaky, "PFF": "", "PFPP": Flaky, "PFPPP": "", "P?F?P": Flaky, "P??F": "", "PF|P": Flaky,
		"FFF": "", "FFF|F": "", "FFF|F|F": NeverPassed, "FFF|F|?": "", "PFF|F|F": "",
	} {
		c := Begin(Terms{Tasks: Both[int]{1, 1}, Trials: 1})
		c.Lineage = nil
		for prompt := range strings.SplitSeq(results, "|") {
			var kept Kept
			for _, letter := range prompt {
				kept.Fresh.Out = append(kept.Fresh.Out, Marks(letter))
			}
			c.Lineage = append(c.Lineage, kept)
		}
		assert.Equal(t, want, c.Trouble(HeldOut, 0), results)
		if err := c.CheckAddressable(); want == "" {
			assert.NoError(t, err, results)
		} else {
			assert.ErrorContains(t, err, "no held-out task is addressable", results)
		}
	}
}

func TestOnlyAddressableTasksDecide(t *testing.T) {
	// The first task is flaky and the second was dropped, so neither's gap is one of coverage.
	c := calibrated(Paired, []Marks{"P?FFFF", "F-FFFF", "P-FFFF"}, []Marks{"P", "P", "P"})
	c.Dropped.In = []int{1}
	r := script{control: "?-FFFF", in: "?-PPPP", out: "P"}.play(c)
	assert.Equal(t, Improved, r.Reason)
	assert.Equal(t, 4, r.Measures.In.Tasks)
	assert.Equal(t, Marks("--PPPP"), r.After)
}

func TestTheChanceToBeAddressableCountsEveryOrder(t *testing.T) {
	for _, around := range [][2]Marks{{"", ""}, {"FP", ""}, {"", "PPF"}, {"F", "F"}} {
		for n := 1; n <= 7; n++ {
			r := record{seen: around[0] + first(0)[:n] + around[1], keeps: 2}
			orders, addressable := make([]float64, n+1), make([]float64, n+1)
			for order := range uint(1) << n {
				seen := []byte(r.seen)
				for i := range n {
					seen[len(around[0])+i] = "FP"[order>>i&1]
				}
				if orders[bits.OnesCount(order)]++; r.trouble(Marks(seen).Count(Passed), Marks(seen).flips()) == "" {
					addressable[bits.OnesCount(order)]++
				}
			}
			for passes := range orders {
				assert.InDelta(t, addressable[passes]/orders[passes], r.chance(len(around[0]), n, passes), 1e-9, "%d of %d within %q", passes, n, around)
			}
		}
	}
}

func TestMoneyIsKeptForTheLastSweepsOnceThereIsAKeep(t *testing.T) {
	c := steady(Paired)
	c.Charge(Sweep{Order: Order{Partition: HeldOut}, Cost: money.FromDollars(2)})
	c.Charge(Sweep{Order: Order{Partition: HeldIn}, Cost: money.FromDollars(9)})
	assert.Zero(t, c.Reserve())
	script{control: first(10), in: first(20), out: first(10)}.play(c)
	assert.Equal(t, money.FromDollars(15), c.Reserve())
	assert.True(t, c.Affords(money.FromDollars(3)))
	assert.False(t, c.Affords(money.FromDollars(2.9)))
}

func TestTheGainIsOnTasksThatBothPromptsHaveScores(t *testing.T) {
	c := steady(Paired)
	gain := c.Measure([]Marks{"?" + first(10)[1:]}, []Marks{first(19)})
	assert.Equal(t, 19, gain.Tasks)
	assert.InDelta(t, 9.0/19, gain.Gain, 1e-9)
	assert.Positive(t, gain.Interval.Low)
	assert.False(t, gain.Worse() || gain.Fell())
	slight := c.Measure([]Marks{first(10)}, []Marks{first(9)})
	assert.True(t, slight.Fell() && !slight.Worse())
	assert.True(t, c.Measure([]Marks{first(19)}, []Marks{first(5)}).Worse())
	assert.Nil(t, c.Measure([]Marks{Marks(strings.Repeat("?", 20))}, []Marks{first(5)}))
}
