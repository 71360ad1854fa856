package study

import (
	"math"

	"github.com/proofloop/proofloop/internal/stats"
)

// band compares one sweep's pass rate with a reference. It takes the differences between tasks for
// noise, so it hears only large gains.
type band struct{}

func (band) controls(Terms) (least, most int) { return 1, 1 }
func (band) looks() int                       { return 1 }

// measure works out the band and the reference from the sweeps each time, so they follow the addressable set.
func (band) measure(c *Course, r Round, p Partition, on scope) Measure {
	mean := on.rate(c.baseline(p)...)
	m := Measure{Reference: mean, Noise: sampling(c.Terms, len(on.tasks), mean)}
	for _, sweep := range c.baseline(p) {
		m.Noise = max(m.Noise, math.Abs(on.rate(sweep)-mean))
	}
	if p == HeldIn {
		for _, kept := range c.Lineage[1:] {
			m.Reference = max(m.Reference, on.rate(kept.Won.In...)-m.Noise)
		}
	}
	switch gain := on.rate(r.marks(p)...) - m.Reference; {
	case gain > m.Noise+stats.Rounding:
		m.outcome = better
	case gain < -m.Noise-stats.Rounding:
		m.outcome = worse
	default:
		m.outcome = level
	}
	return m
}

// sampling is the half-width of Wilson's interval, widened because the mean is itself a sample.
func sampling(t Terms, tasks int, rate float64) float64 {
	n, z := float64(tasks), t.Z
	return z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n)) / (1 + z*z/n) * math.Sqrt(1+1/float64(t.BaselineRuns))
}

func (band) detectable(t Terms) float64 {
	tasks := t.Tasks.In - t.Tasks.In/9 // so many are typically flaky
	spread := math.Sqrt(typicalVariance * (1 + 1/float64(t.BaselineRuns)) / float64(tasks*t.Trials))
	return sampling(t, tasks, 0.5) + fourInFive*spread
}
