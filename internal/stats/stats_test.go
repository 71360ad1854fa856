package stats

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestALoneTaskHasWilsonsInterval(t *testing.T) {
	share := Share([]Cluster{{8, 10}})
	assert.InDelta(t, 0.4902, share.Interval.Low, 1e-4)
	assert.InDelta(t, 0.9433, share.Interval.High, 1e-4)
}

func TestTrialsThatAgreeAreWorthOne(t *testing.T) {
	once, often := Share([]Cluster{{1, 1}, {1, 1}, {0, 1}}), Share([]Cluster{{50, 50}, {50, 50}, {0, 50}})
	assert.InDelta(t, once.Interval.Low, often.Interval.Low, 1e-9)
	assert.InDelta(t, once.Interval.High, often.Interval.High, 1e-9)
}

func tally(r *rand.Rand, p float64, n int) Tally {
	tally := Tally{Of: n}
	for range n {
		if r.Float64() < p {
			tally.Hits++
		}
	}
	return tally
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	const runs = 1000
	for name, c := range map[string]struct {
		truth    float64
		interval func(*rand.Rand) *Interval
	}{
		"a pass rate over tasks that differ": {0.5, func(r *rand.Rand) *Interval {
			var tasks []Cluster
			for range 10 {
				tasks = append(tasks, Cluster{float64(tally(r, square(math.Sin(r.Float64()*math.Pi/2)), 3).Hits), 3})
			}
			return Share(tasks).Interval
		}},
		"a drop in the pass rate": {-0.2, func(r *rand.Rand) *Interval {
			var tables []Table
			for i := range 10 {
				p := 0.3 + 0.07*float64(i)
				tables = append(tables, Table{tally(r, p, 3), tally(r, p-0.2, 3)})
			}
			return RateShift(tables, 0.025).Interval
		}},
	} {
		r, held := rand.New(rand.NewPCG(1, 1)), 0
		for range runs {
			if i := c.interval(r); i.Low <= c.truth && c.truth <= i.High {
				held++
			}
		}
		t.Logf("%s: %d of %d", name, held, runs)
		assert.GreaterOrEqual(t, held, 940, name)
		assert.Less(t, held, runs, "%s: an interval that is never wrong is too wide", name)
	}
}

func TestDescribe(t *testing.T) {
	assert.Nil(t, Describe([][]float64{{}}))
	assert.Equal(t, &Spread{N: 1, Mean: 4, Min: 4, Median: 4, Max: 4}, Describe([][]float64{{4}}))
	s := Describe([][]float64{{14, 11, 12, 13}})
	assert.InDeltaSlice(t, []float64{12.5, 12.5, 1.2910, 10.4457, 14.5543}, []float64{s.Mean, s.Median, *s.SD, s.Interval.Low, s.Interval.High}, 1e-4)
	assert.Nil(t, Describe([][]float64{{-1e308, 1e308}}).SD)
}

func TestRatio(t *testing.T) {
	assert.Nil(t, Ratio([]Cluster{{3, 0}, {1, 0}}))
	assert.Equal(t, &Estimate{Value: 1.5}, Ratio([]Cluster{{3, 2}}))
	assert.Equal(t, &Estimate{2, &Interval{2, 2}}, Ratio([]Cluster{{2, 1}, {6, 3}}))
}

func TestRateShiftIsExact(t *testing.T) {
	assert.InDelta(t, 17.0/70, RateShift([]Table{{Tally{3, 4}, Tally{1, 4}}}, 0.025).P, 1e-12, "Fisher's tea")
	oneLess := slices.Repeat([]Table{{Tally{3, 3}, Tally{2, 3}}}, 6)
	assert.InDelta(t, 1.0/64, RateShift(oneLess, 0.025).P, 1e-12)
	assert.InDelta(t, 1.0/64, LeastP(oneLess), 1e-12)

	same := RateShift(slices.Repeat([]Table{{Tally{3, 3}, Tally{3, 3}}}, 10), 0.025)
	assert.InDelta(t, 1, same.P, 1e-12)
	assert.Less(t, same.Interval.Low, -0.1, "30 passes do not prove two rates equal")
	assert.InDelta(t, -same.Interval.Low, same.Interval.High, 1e-6)
}

func TestLikeliestRatesMaximiseTheLikelihood(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000")
	rapid.Check(t, func(t *rapid.T) {
		m, n := rapid.IntRange(1, 9).Draw(t, "m"), rapid.IntRange(1, 9).Draw(t, "n")
		table := Table{Tally{rapid.IntRange(0, m).Draw(t, "old"), m}, Tally{rapid.IntRange(0, n).Draw(t, "new"), n}}
		gap := float64(rapid.IntRange(-99, 99).Draw(t, "gap")) / 100
		of := func(t Tally, p float64) float64 {
			return math.Pow(p, float64(t.Hits)) * math.Pow(1-p, float64(t.Of-t.Hits))
		}
		before, after := table.likeliest(gap)
		require.InDelta(t, gap, after-before, 1e-4)
		for p := max(-gap, 0); p <= min(1-gap, 1); p += 0.01 {
			require.LessOrEqual(t, of(table.Old, p)*of(table.New, p+gap), of(table.Old, before)*of(table.New, after)+1e-4)
		}
	})
}

// everyDeal lists the new side's sum under each way to deal the strata.
func everyDeal(strata []Stratum) []float64 {
	if len(strata) == 0 {
		return []float64{0}
	}
	var sums []float64
	pool, rest := slices.Concat(strata[0].Old, strata[0].New), everyDeal(strata[1:])
	for set := range 1 << len(pool) {
		sum, size := 0.0, 0
		for i, x := range pool {
			if set>>i&1 == 1 {
				sum, size = sum+x, size+1
			}
		}
		for i := 0; size == len(strata[0].New) && i < len(rest); i++ {
			sums = append(sums, sum+rest[i])
		}
	}
	return sums
}

func TestShiftAgreesWithCountingEveryDeal(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	side := func(shift int) (values []float64) {
		for range 1 + r.IntN(4) {
			values = append(values, float64(r.IntN(6)+shift))
		}
		return values
	}
	for range 50 {
		strata, observed, shift := []Stratum{}, 0.0, r.IntN(7)-3
		for range 3 {
			s := Stratum{side(0), side(shift)}
			strata, observed = append(strata, s), observed+math.Round(Mean(s.New)*float64(len(s.New)))
		}
		d, deals := Shift(strata, 0.025), everyDeal(strata)
		all := len(deals)
		extreme := len(slices.DeleteFunc(deals, func(sum float64) bool { return sum != observed && (sum < observed) != (d.Value < 0) }))
		exact := float64(extreme) / float64(all)
		require.InDelta(t, exact, d.P, 0.0002+4*math.Sqrt(exact*(1-exact)/1e4), "%v", strata)
		excludesZero := d.Interval != nil && (d.Interval.Low > Rounding || d.Interval.High < -Rounding)
		require.Equal(t, d.P <= 0.025, excludesZero, "%v", strata)
	}
}
