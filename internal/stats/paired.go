package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Chosen is a table that is in a test because of what its old side showed.
type Chosen struct {
	Table
	// By is how many of the old side's trials it was chosen by, and Chance how likely that was, had they had so many hits.
	By     int
	Chance func(hits int) float64
}

// chance is Chance, had the whole of the old side had so many hits.
func (t Chosen) chance(hits int) (chance float64) {
	deals := Table{Old: Tally{hits, t.Old.Of - t.By}, New: Tally{Of: t.By}}.deals()
	for i, p := range deals.p {
		chance += p * t.Chance(deals.first+i)
	}
	return chance
}

// Test is what Paired finds. With no tables it is zero.
type Test struct {
	Z float64
	// Excess is how far the new side's rate is above what chance would deal it, and Spread the standard error of that.
	Excess, Spread float64
}

// Paired is the Cochran–Mantel–Haenszel test of whether the new side hits more often, given how its tables
// were chosen. Z comes from the exact mid-P, since the usual approximation takes one lucky hit in a small table for proof.
func Paired(tables []Chosen) (test Test) {
	const most = 8 // beyond which a tail is lost in rounding
	sum, observed, total := chances{p: []float64{1}}, 0, 0.0
	for _, t := range tables {
		deals := t.deals()
		for i := range deals.p {
			deals.p[i] *= t.chance(t.Old.Hits + t.New.Hits - deals.first - i)
		}
		if all := floats.Sum(deals.p); all > 0 && t.Old.Of > 0 {
			floats.Scale(1/all, deals.p)
			sum, observed, total = sum.plus(deals.trimmed()), observed+t.New.Hits, total+t.weight()
		}
	}
	var below, mean, variance float64
	for i, p := range sum.p {
		gap := float64(observed - sum.first - i)
		below, mean, variance = below+p*within(gap+0.5, 0, 1), mean+p*gap, variance+p*gap*gap
	}
	if total == 0 {
		return test
	}
	if test.Z = within(distuv.UnitNormal.Quantile(within(below, 0, 1)), -most, most); math.Abs(test.Z) < Rounding {
		test.Z = 0
	}
	test.Excess, test.Spread = mean/total, math.Sqrt(max(0, variance-mean*mean))/total
	return test
}
