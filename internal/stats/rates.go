package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"
)

// Tally counts hits among trials.
type Tally struct{ Hits, Of int }

func (t Tally) share() float64 { return float64(t.Hits) / float64(t.Of) }

// Table is one task's tallies on two sides, neither of them empty.
type Table struct{ Old, New Tally }

func (t Table) weight() float64 { return weight(t.Old.Of, t.New.Of) }

// Rates is Means for tallies.
func Rates(tables []Table) (before, after float64) {
	var total float64
	for _, t := range tables {
		before, after, total = before+t.weight()*t.Old.share(), after+t.weight()*t.New.share(), total+t.weight()
	}
	return before / total, after / total
}

// RateShift is Shift for hits and misses, where every way to swap sides can be counted, so P is
// exact. The interval is Miettinen and Nurminen's for strata, with a correction for continuity. It
// is approximate, so where it and P disagree on zero, it gives way.
func RateShift(tables []Table, alpha float64) Difference {
	before, after := Rates(tables)
	d := Difference{Estimate: Estimate{Value: after - before}}
	if math.Abs(d.Value) < Rounding {
		d.Value = 0
	}
	d.P = exactTail(tables, d.Value < 0)
	z, alike := distuv.UnitNormal.Quantile(1-alpha), group(tables)
	low, high := alike.bound(d.Value, -1, z), alike.bound(d.Value, 1, z)
	switch {
	case d.P > alpha+Rounding:
		low, high = min(low, 0), max(high, 0)
	case d.Value < 0:
		high = min(high, 0)
	default:
		low = max(low, 0)
	}
	d.Interval = &Interval{low, high}
	return d
}

// exactTail is the chance that dealing each table's hits at random leaves the new side with as few
// as it has, or else as many.
func exactTail(tables []Table, few bool) float64 {
	sum, observed := chances{p: []float64{1}}, 0
	for _, t := range tables {
		sum, observed = sum.plus(t.deals()), observed+t.New.Hits
	}
	var tail float64
	for i, p := range sum.p {
		if hits := sum.first + i; hits == observed || few == (hits < observed) {
			tail += p
		}
	}
	return min(tail, 1)
}

// LeastP is the smallest P that any deal of these tables' hits would give to a drop.
func LeastP(tables []Table) float64 {
	least := 1.0
	for _, t := range tables {
		least *= t.deals().p[0]
	}
	return least
}

// chances is the distribution of a count, from its first value up.
type chances struct {
	first int
	p     []float64
}

// deals is hypergeometric: the new side's hits, if sides made no difference.
func (t Table) deals() chances {
	ways := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	hits := t.Old.Hits + t.New.Hits
	c := chances{first: max(hits-t.Old.Of, 0)}
	for k := c.first; k <= min(hits, t.New.Of); k++ {
		c.p = append(c.p, math.Exp(ways(t.New.Of, k)+ways(t.Old.Of, hits-k)-ways(t.Old.Of+t.New.Of, hits)))
	}
	return c.trimmed()
}

func (c chances) plus(d chances) chances {
	if len(d.p) == 1 {
		return chances{c.first + d.first, c.p}
	}
	sum := chances{c.first + d.first, make([]float64, len(c.p)+len(d.p)-1)}
	for i, p := range d.p {
		for j, q := range c.p {
			sum.p[i+j] += p * q
		}
	}
	return sum.trimmed()
}

// trimmed drops the ends that can never matter, without which a sum would take quadratic time.
func (c chances) trimmed() chances {
	const negligible = 1e-20
	for c.p[0] < negligible {
		c.first, c.p = c.first+1, c.p[1:]
	}
	for c.p[len(c.p)-1] < negligible {
		c.p = c.p[:len(c.p)-1]
	}
	return c
}

// TrialsToShow is how many trials of each task, on each side, would show these tables' difference
// at alpha four times in five, if it is the true one. The difference must not be zero.
func TrialsToShow(tables []Table, alpha float64) int {
	before, after := Rates(tables)
	gap, tasks := math.Abs(after-before), float64(len(tables))
	var variance float64 // of the difference, with one trial of each task on each side
	for _, t := range tables {
		p := Tally{t.Old.Hits + t.New.Hits, t.Old.Of + t.New.Of}.share()
		variance += 2 * p * (1 - p) / square(tasks)
	}
	n := variance * square((distuv.UnitNormal.Quantile(1-alpha)+distuv.UnitNormal.Quantile(0.8))/gap)
	return int(math.Ceil(min(n+2/(gap*tasks), math.MaxInt32))) // Fleiss's allowance for a test of whole counts
}
