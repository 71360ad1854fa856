package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Rounding is more than sums of floats are ever off by, and less than any real difference.
const Rounding = 1e-9

// Stratum is one task's samples on two sides, neither of them empty.
type Stratum struct{ Old, New []float64 }

// weight is how much a stratum's difference tells, if all samples are as noisy.
func weight(before, after int) float64 {
	return float64(before) * float64(after) / float64(before+after)
}

// Means gives each side's mean with the strata weighted alike, so that a side gains nothing from
// having more samples of an easy task.
func Means(strata []Stratum) (before, after float64) {
	var total float64
	for _, s := range strata {
		w := weight(len(s.Old), len(s.New))
		before, after, total = before+w*Mean(s.Old), after+w*Mean(s.New), total+w
	}
	return before / total, after / total
}

// Difference is new less old, and how often chance alone does as much.
type Difference struct {
	Estimate
	P float64 // one-sided, in the direction of the value
}

// Shift tests whether the new samples differ from the old by swapping sides at random within each
// stratum. Its interval holds the shifts that the same test does not refuse at alpha, so the two
// always agree. The swaps are seeded, and the order of a stratum's samples does not matter.
func Shift(strata []Stratum, alpha float64) Difference {
	before, after := Means(strata)
	d := Difference{Estimate: Estimate{Value: after - before}}
	if math.Abs(d.Value) < Rounding {
		d.Value = 0
	}
	draws, shifts := swaps(strata)
	ties := draws - len(shifts) + 1 // the draws that swapped nothing, and the sides as they are
	slices.Sort(shifts)
	asExtreme, _ := slices.BinarySearch(shifts, Rounding)
	if d.Value < 0 {
		below, _ := slices.BinarySearch(shifts, -Rounding)
		asExtreme = len(shifts) - below
	}
	d.P = float64(asExtreme+ties) / float64(draws+1)
	if tail := int(alpha*float64(draws+1)+Rounding) - ties; tail >= 0 {
		d.Interval = &Interval{min(shifts[tail], d.Value), max(shifts[len(shifts)-1-tail], d.Value)}
	}
	return d
}

// swaps deals each stratum's samples to the sides again, many times. For each deal that moved a
// sample, it gives the shift of the new side at which that deal would tie with the real one.
func swaps(strata []Stratum) (draws int, shifts []float64) {
	type sample struct {
		value float64
		isNew int
	}
	pools, size, observed, news := make([][]sample, len(strata)), 0, 0.0, 0
	for i, s := range strata {
		centre := slices.Min(s.Old) // keeps the sums small, and equal samples equal
		for isNew, side := range [][]float64{s.Old, s.New} {
			for _, x := range slices.Sorted(slices.Values(side)) {
				pools[i] = append(pools[i], sample{x - centre, isNew})
				observed += float64(isNew) * (x - centre)
			}
		}
		size, news = size+len(pools[i]), news+len(s.New)
	}
	// One less than a round number, so that the usual alphas are met exactly. Fewer draws cost a
	// little power, and never make the test less strict.
	if draws = 9_999; size > 2_000 {
		draws = 1_999
	}
	random := rand.NewPCG(1, 2)
	for range draws {
		sum, moved := 0.0, news
		for i, pool := range pools {
			for j := range strata[i].New {
				k := j + int((random.Uint64()>>32)*uint64(len(pool)-j)>>32)
				pool[j], pool[k] = pool[k], pool[j]
				sum, moved = sum+pool[j].value, moved-pool[j].isNew
			}
		}
		if moved > 0 {
			shifts = append(shifts, (observed-sum)/float64(moved))
		}
	}
	return draws, shifts
}
