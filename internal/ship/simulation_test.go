package ship

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/trial"
)

// world is the truth behind a simulated pair of benchmarks. Tasks differ in size by a factor of e.
// Cost and time each have 30% log-normal noise, and attempts are 1 to 4 at random.
type world struct {
	tasks, trials int
	saving        float64 // of the candidate's cost
	passesVary    bool    // false: both sides pass the same trials
	drop          float64 // of the candidate's chance to pass, which is 50% to 100% for the baseline
	tags          int     // each task has one
	Options
}

func (w world) sides(seed int) (baseline, candidate Side) {
	r := rand.New(rand.NewPCG(uint64(seed), 5))
	noise := func() float64 { return math.Exp(0.3 * r.NormFloat64()) }
	for task := range w.tasks {
		size, chance := math.Exp(r.NormFloat64()), 0.5+r.Float64()/2
		for n := range w.trials {
			try := func(saving float64, passed bool) trial.Trial {
				t := trial.Trial{
					Slot: trial.Slot{Task: fmt.Sprint(task), Trial: n + 1}, Status: trial.Fail, Attempts: new(1 + r.IntN(4)),
					Cost: new(money.FromDollars(size * (1 - saving) * noise())), Wall: new(60 * size * noise()),
				}
				if passed {
					t.Status = trial.Pass
				}
				if w.tags > 0 {
					t.Tags = []string{fmt.Sprint(task % w.tags)}
				}
				return t
			}
			luck := r.Float64()
			baseline.Trials = append(baseline.Trials, try(0, luck < chance))
			if w.passesVary {
				luck = r.Float64()
			}
			candidate.Trials = append(candidate.Trials, try(w.saving, luck < chance-w.drop))
		}
	}
	return baseline, candidate
}

// shares gives how often each verdict came, from the seeds 0 to runs-1.
func (w world) shares(runs int) map[Verdict]float64 {
	shares := map[Verdict]float64{}
	for seed := range runs {
		baseline, candidate := w.sides(seed)
		shares[Compare(baseline, candidate, w.Options).Verdict] += 1 / float64(runs)
	}
	return shares
}

func TestNoiseSeldomShips(t *testing.T) {
	t.Parallel()
	assert.LessOrEqual(t, world{tasks: 10, trials: 3}.shares(500)[Ship], 0.05)
}

func TestATrueSavingShips(t *testing.T) {
	t.Parallel()
	assert.GreaterOrEqual(t, world{tasks: 10, trials: 3, saving: 0.25}.shares(500)[Ship], 0.85)
}

func TestNoiseInPassesIsSeldomAVerdict(t *testing.T) {
	t.Parallel()
	shares := world{tasks: 10, trials: 3, passesVary: true, tags: 3}.shares(200)
	assert.LessOrEqual(t, shares[Ship], 0.05)
	assert.LessOrEqual(t, shares[Regression], 0.05)
}

func TestTheTrialsAskedForSettleADrop(t *testing.T) {
	t.Parallel()
	before, after := side(1, "PPF PFF"), side(1, "PFF PFF PPF PPF")
	needed, settled := *Compare(before, after, Options{}).TrialsNeeded, 0
	r := rand.New(rand.NewPCG(3, 3))
	again := func(s Side) (more Side) { // each task passes as often as it did
		for i := 0; i < len(s.Trials); i += 3 {
			for range needed {
				more.Trials = append(more.Trials, trial.Trial{Slot: s.Trials[i].Slot, Status: s.Trials[i+r.IntN(3)].Status})
			}
		}
		return more
	}
	for range 200 {
		if Compare(again(before), again(after), Options{}).Verdict == Regression {
			settled++
		}
	}
	t.Logf("%d trials settled %d of 200", needed, settled)
	assert.InDelta(t, 0.87, float64(settled)/200, 0.1)
}

// BenchmarkVerdicts measures the table in docs/comparing.md, with a run for each iteration.
func BenchmarkVerdicts(b *testing.B) {
	for _, c := range []struct {
		name string
		world
	}{
		{"same_passes/noise", world{tasks: 10, trials: 3}},
		{"same_passes/saving", world{tasks: 10, trials: 3, saving: 0.25}},
		{"passes_vary/noise", world{tasks: 10, trials: 3, passesVary: true}},
		{"passes_vary/noise_5_tags", world{tasks: 10, trials: 3, passesVary: true, tags: 5}},
		{"passes_vary/saving", world{tasks: 10, trials: 3, passesVary: true, saving: 0.25}},
		{"passes_vary/saving_margin", world{tasks: 10, trials: 3, passesVary: true, saving: 0.25, Options: Options{Margin: 0.1}}},
		{"passes_vary/saving_drop", world{tasks: 10, trials: 3, passesVary: true, saving: 0.25, drop: 0.2}},
		{"passes_vary/saving_drop_margin", world{tasks: 10, trials: 3, passesVary: true, saving: 0.25, drop: 0.2, Options: Options{Margin: 0.1}}},
		{"passes_vary/saving_drop_10_trials", world{tasks: 10, trials: 10, passesVary: true, saving: 0.25, drop: 0.2}},
		{"passes_vary/noise_pass_rate", world{tasks: 10, trials: 3, passesVary: true, Options: Options{Metric: PassRate}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			shares := c.shares(b.N)
			for _, verdict := range []Verdict{Ship, NoEffect, Inconclusive, Regression} {
				b.ReportMetric(100*shares[verdict], "%"+string(verdict))
			}
		})
	}
}

func BenchmarkCompare10000Trials(b *testing.B) {
	for _, tasks := range []int{1, 100, 10_000} {
		b.Run(fmt.Sprint(tasks, "_tasks"), func(b *testing.B) {
			baseline, candidate := world{tasks: tasks, trials: 10_000 / tasks, passesVary: true, tags: 20}.sides(1)
			for b.Loop() {
				Compare(baseline, candidate, Options{})
			}
		})
	}
}
