package study

import (
	"math"
	"slices"

	"github.com/proofloop/proofloop/internal/stats"
)

// paired compares within each task, by the Cochran–Mantel–Haenszel test in its exact form, so that a
// task's own difficulty is no noise. It sweeps a candidate again only while that could change its mind.
type paired struct{}

// The bars, as multiples of z. Each look is a chance for luck, so an early win must be clearer than a
// late one. They were set by simulation, which the tests repeat.
const (
	earlyWin  = 1.4
	lateWin   = 0.87
	earlyHarm = 1.0
	lateHarm  = 0.9
)

// collapse is a fall in the held-out pass rate that is harm even where there are too few trials to prove it.
const collapse = 0.5

// promise is what each look must show for the comparison to go on.
var promise = [...]float64{-0.3, 0.15, 0.5}

// closeCall is how many more sweeps of one incumbent may go to settle narrow results.
const closeCall = 3

func (paired) controls(t Terms) (least, most int) {
	return t.BaselineRuns + 1, t.BaselineRuns + 1 + closeCall
}

func (paired) looks() int { return len(promise) }

func (r paired) measure(c *Course, round Round, p Partition, on scope) Measure {
	earlier, controls := c.Incumbent().Fresh.In, round.controls()
	if p == HeldOut {
		earlier, controls = c.baseline(HeldOut), nil
	}
	sweeps := round.marks(p)
	var tables []stats.Chosen
	for _, task := range on.tasks {
		record, start, n := c.record(p, task), 0, on.of(task, earlier...).Tally().Of
		if p == HeldIn {
			start = len(record.seen) - n
		}
		table := stats.Table{Old: on.of(task, slices.Concat(earlier, controls)...).Tally(), New: on.of(task, sweeps...).Tally()}
		// The earlier results have made the task addressable. Unless the test knows that, hard tasks are
		// dropped for their lucky passes, and a useless prompt too often beats what is left.
		tables = append(tables, stats.Chosen{Table: table, By: n, Chance: func(passes int) float64 { return record.chance(start, n, passes) }})
	}
	test := stats.Paired(tables)
	m := Measure{Reference: on.rate(slices.Concat(earlier, controls)...), Z: &test.Z}
	// What the choice of tasks explains of a change is noise too.
	m.Noise = max(0, c.Z*test.Spread+math.Abs(on.rate(sweeps...)-m.Reference)-math.Abs(test.Excess))
	if _, most := r.controls(c.Terms); p == HeldIn {
		m.outcome = r.heldIn(test.Z/c.Z, len(sweeps), len(earlier)+len(controls) >= most)
	} else {
		m.outcome = r.heldOut(test.Z/c.Z, m.Reference-on.rate(sweeps...), len(sweeps))
	}
	return m
}

// heldIn settles a close call by sweeping the incumbent again, until that is known well. Those sweeps
// also serve the rounds to come.
func (r paired) heldIn(score float64, look int, known bool) outcome {
	last := look == r.looks()
	switch {
	case score >= earlyWin, last && known && score >= lateWin:
		return better
	case score <= -1:
		return worse
	case last && known, score <= promise[look-1]:
		return level
	case last:
		return narrow
	}
	return undecided
}

// heldOut asks less proof of harm than heldIn does of a gain: to keep a bad prompt is the worse mistake.
func (r paired) heldOut(score, fall float64, look int) outcome {
	last := look == r.looks()
	switch {
	case score <= -earlyHarm, last && (score <= -lateHarm || fall >= collapse-stats.Rounding):
		return worse
	case last || score >= 0:
		return level
	}
	return undecided
}

func (r paired) detectable(t Terms) float64 {
	_, controls := r.controls(t)
	sweeps := 1/float64(controls) + 1/float64(r.looks())
	spread := math.Sqrt(typicalVariance * sweeps / float64(t.Tasks.In*t.Trials))
	return max((t.Z+fourInFive)*spread, 1/float64(t.Tasks.In))
}
