package study

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/proofloop/proofloop/internal/stats"
)

// world is the truth that a simulated run does not know: each task's chance to pass.
type world Both[[]float64]

// setting is what a simulation draws its tasks from, and how a better prompt changes them.
type setting struct {
	policy      Policy
	tasks       int
	alpha, beta float64
	move        lift
	afterKeep   bool
}

var usual = setting{policy: Paired, tasks: 30, alpha: 0.4, beta: 0.4, move: even}

var simulated = flag.Int("runs", 2000, "how many runs each simulation has")

func TestPairedKeepsMostTrueGainsAndFewUselessPrompts(t *testing.T) {
	for name, afterKeep := range map[string]bool{"in the first round": false, "after a keep": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := usual
			w.afterKeep = afterKeep
			gains, dear := w.outcomes(*simulated, 0.1)
			useless, cheap := w.outcomes(*simulated, 0)
			t.Logf("kept %.1f%% of gains in %.1f sweeps, and %.1f%% of useless prompts in %.1f", 100*gains, dear, 100*useless, cheap)
			assert.GreaterOrEqual(t, gains, 0.60)
			assert.LessOrEqual(t, useless, 0.05)
			assert.Less(t, cheap, 3.0)
		})
	}
}

func TestBandIsNearlyDeaf(t *testing.T) {
	w := usual
	w.policy = Band
	gains, sweeps := w.outcomes(*simulated, 0.1)
	useless, _ := w.outcomes(*simulated, 0)
	t.Logf("kept %.1f%% of gains, and %.1f%% of useless prompts", 100*gains, 100*useless)
	assert.InDelta(t, 0.08, gains, 0.02)
	assert.Less(t, useless, 0.01)
	assert.InDelta(t, 1, sweeps, 0)
}

// Where most tasks are hard, those that pass by luck seem flaky and are left out. What is left then looks
// worse under the incumbent than it is.
func TestLeavingOutFlakyTasksDoesNotFlatterAUselessPrompt(t *testing.T) {
	t.Parallel()
	w := usual
	w.alpha, w.beta = 1, 4
	useless, _ := w.outcomes(*simulated, 0)
	t.Logf("kept %.1f%%", 100*useless)
	assert.Less(t, useless, 0.06)
}

func TestAGainThatMendsTheWorstTasksMostIsAlsoHeard(t *testing.T) {
	t.Parallel()
	for _, afterKeep := range []bool{false, true} {
		w := usual
		w.move, w.afterKeep = mending, afterKeep
		gains, _ := w.outcomes(*simulated/4, 0.1)
		t.Logf("kept %.1f%% (after a keep: %t)", 100*gains, afterKeep)
		assert.Greater(t, gains, 0.5)
	}
}

func TestTheDetectableGainIsKeptAboutFourTimesInFive(t *testing.T) {
	t.Parallel()
	for _, policy := range []Policy{Paired, Band} {
		for _, tasks := range []int{10, 30, 100} {
			w := usual
			w.policy, w.tasks = policy, tasks
			gain := simulate(0, policy, tasks, 1, 1).Detectable()
			kept, _ := w.outcomes(*simulated/10, gain)
			t.Logf("%s on %d tasks kept %.0f%% of gains of %.0f points", policy, tasks, 100*kept, 100*gain)
			assert.InDelta(t, 0.8, kept, 0.12, "%s on %d tasks", policy, tasks)
		}
	}
}

func TestNoRunTakesMoreSweepsThanItWasSaidTo(t *testing.T) {
	for seed := range uint64(40) {
		s := simulate(seed, []Policy{Paired, Band}[seed%2], 20, 0.4, 0.4)
		for s.Rounds = 1; s.Rounds <= 4 && s.CheckAddressable() == nil; s.Rounds++ {
			s.round(s.truth.better(0.08, even))
			require.LessOrEqual(t, s.swept.In, s.MostSweeps().In)
			require.LessOrEqual(t, s.swept.Out+2*s.BaselineRuns, s.MostSweeps().Out)
		}
	}
}

type simulation struct {
	*Course
	random *rand.Rand
	truth  world // of the incumbent
	sweeps int   // of held-in, in the last round
	swept  Both[int]
}

func simulate(seed uint64, policy Policy, tasks int, alpha, beta float64) *simulation {
	s := &simulation{random: rand.New(rand.NewPCG(seed, 1))}
	s.Course = Begin(Terms{Policy: policy, Z: 1.96, BaselineRuns: 3, Tasks: Both[int]{tasks, tasks}, Trials: 1})
	chance := distuv.Beta{Alpha: alpha, Beta: beta, Src: s.random}
	for range tasks {
		s.truth.In, s.truth.Out = append(s.truth.In, chance.Rand()), append(s.truth.Out, chance.Rand())
	}
	for range s.BaselineRuns {
		s.Observe(s.sweep(s.truth, HeldIn))
		s.Observe(s.sweep(s.truth, HeldOut))
	}
	return s
}

func (s *simulation) sweep(w world, p Partition) Sweep {
	var marks []byte
	for i, chance := range *(*Both[[]float64])(&w).Of(p) {
		if marks = append(marks, Failed); s.random.Float64() < chance {
			marks[i] = Passed
		}
	}
	*s.swept.Of(p)++
	return Sweep{Order: Order{Partition: p}, Marks: Marks(marks)}
}

// round plays one as the workflow does, and reports whether the candidate was kept.
func (s *simulation) round(candidate world) bool {
	var r Round
	for range s.Controls() {
		r.Controls = append(r.Controls, s.sweep(s.truth, HeldIn))
	}
	for r.Verdict = s.Judge(r); r.Reason == ""; r.Verdict = s.Judge(r) {
		sweep := s.sweep(map[Purpose]world{Control: s.truth, Candidate: candidate}[r.Wants.Purpose], r.Wants.Partition)
		sweep.Order = r.Wants
		r.Add(sweep)
	}
	s.sweeps = len(r.marks(HeldIn)) + len(r.Controls) - s.Controls()
	if s.Settle(r); r.Reason == Improved {
		s.truth = candidate
	}
	return r.Reason == Improved
}

// A lift moves a chance by some amount.
type lift func(chance, by float64) float64

func mending(chance, by float64) float64 { return chance + (1-chance)*min(by, 1) }
func even(chance, by float64) float64    { return min(1, chance+by) }

// better is a world whose pass rate is higher by gain, in each partition.
func (w world) better(gain float64, move lift) world {
	if gain == 0 {
		return w
	}
	raise := func(chances []float64) (raised []float64) {
		for low, high := 0.0, 1.0; high-low > 1e-4; {
			by := (low + high) / 2
			raised = slices.Clone(chances)
			for i := range raised {
				raised[i] = move(raised[i], by)
			}
			if stats.Mean(raised) < stats.Mean(chances)+gain {
				low = by
			} else {
				high = by
			}
		}
		return raised
	}
	return world{raise(w.In), raise(w.Out)}
}

// outcomes plays one round in each of many seeded runs. It gives the share that kept their candidate, and
// how many sweeps of held-in that took beyond the control.
func (w setting) outcomes(runs int, gain float64) (kept, sweeps float64) {
	for seed, n := uint64(0), 0; n < runs; seed++ {
		s := simulate(seed, w.policy, w.tasks, w.alpha, w.beta)
		if w.afterKeep && !s.round(s.truth.better(0.1, w.move)) {
			continue
		}
		if n++; s.round(s.truth.better(gain, w.move)) {
			kept++
		}
		sweeps += float64(s.sweeps)
	}
	return kept / float64(runs), sweeps / float64(runs)
}
