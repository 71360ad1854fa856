package board

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/stats"
)

// costing is an arm whose intervals reach a tenth to each side. A negative cost is unknown.
func costing(name string, dollars, passed float64) *arm {
	s := score.Summary{PassRate: score.Rate{Of: 10, Value: &passed, Interval: &stats.Interval{Low: max(passed-0.1, 0), High: min(passed+0.1, 1)}}}
	if dollars >= 0 {
		s.Cost = &stats.Spread{N: 10, Mean: dollars, Interval: &stats.Interval{Low: 0.9 * dollars, High: 1.1 * dollars}}
	}
	return &arm{Arm: score.Arm{Name: name, Overall: s}}
}

func at(t *testing.T, ticks []tick, label string) float64 {
	for _, one := range ticks {
		if one.Label == label {
			return one.At
		}
	}
	require.FailNow(t, "no such tick", "%s in %v", label, ticks)
	return 0
}

func TestAMarkIsWhereItsTicksSay(t *testing.T) {
	partly := costing("partly known", 0.1, 0.5)
	partly.Overall.Cost.N--
	p := draw("wide", 960, 360, 8, []*arm{costing("paid", 0.4, 0.6), costing("free", 0, 1), costing("unknown", -1, 0.2), partly}, nil)
	paid, free := p.Marks[0], p.Marks[1]
	assert.Equal(t, []float64{at(t, p.Costs, "$0.40"), at(t, p.Rates, "60%")}, []float64{paid.X, paid.Y})
	assert.Equal(t, []float64{at(t, p.Costs, "$0.00"), at(t, p.Rates, "100%")}, []float64{free.X, free.Y})
	assert.InDelta(t, (paid.X-free.X)/10, paid.Right-paid.X, 0.02)
	assert.InDelta(t, (at(t, p.Rates, "60%")+at(t, p.Rates, "80%"))/2, paid.Top, 0.02)
	for _, m := range p.Marks[2:] {
		assert.True(t, m.Unpriced)
		assert.Greater(t, m.X, p.Costs[len(p.Costs)-1].At, "off the cost axis")
	}

	p = draw("wide", 960, 360, 8, []*arm{costing("cheap", 0.01, 0.6), costing("dear", 10, 1)}, nil)
	assert.True(t, p.Log)
	assert.Equal(t, []float64{at(t, p.Costs, "$0.01"), at(t, p.Costs, "$10.00")}, []float64{p.Marks[0].X, p.Marks[1].X})
}

func TestAnyCostsMakeAPlotThatCanBeRead(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 8))
	for range 300 {
		var arms []*arm
		for i := range 1 + random.IntN(6) {
			dollars := []float64{-1, 0, 0.25, math.Pow(10, 14*random.Float64()-9), math.Pow(10, 3*random.Float64()-2)}[random.IntN(5)]
			arms = append(arms, costing(fmt.Sprint("arm ", i), dollars, float64(random.IntN(3))/2))
		}
		for _, p := range (&page{Arms: arms}).Plots() {
			for i, one := range p.Costs[min(1, len(p.Costs)):] {
				require.NotEqual(t, p.Costs[i].Label, one.Label, "%v", p.Costs)
				require.Greater(t, one.At-p.Costs[i].At, 40.0, "%v", p.Costs)
			}
			var labels []box
			for _, m := range p.Marks {
				require.True(t, box{m.Left, m.Top, m.Right, m.Bottom}.within(box{p.Left, p.Top, p.Right, p.Bottom}), "%+v", m)
				require.NotNil(t, m.Label)
				own := around(m.Label.X, m.Label.Y, letterWidth*float64(len(m.Label.Text))/2, labelHeight/2)
				require.Zero(t, met(own, labels))
				labels = append(labels, own)
			}
		}
	}
}
