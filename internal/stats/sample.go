package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// z95 leaves 2.5% of a normal distribution above it.
const z95 = 1.959963984540054

func t95(degrees int) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: float64(degrees)}.Quantile(0.975)
}

// Cluster is one task's part in a ratio of sums, such as its passes over its trials.
type Cluster struct{ Sum, Of float64 }

// ratio gives the ratio of the sums, and its variance if the clusters are drawn at random.
func ratio(clusters []Cluster) (value, variance float64) {
	var sum, of float64
	for _, c := range clusters {
		sum, of = sum+c.Sum, of+c.Of
	}
	value = sum / of
	for _, c := range clusters {
		variance += square((c.Sum - value*c.Of) / of)
	}
	n := float64(len(clusters))
	return value, variance * n / (n - 1)
}

// Share estimates a proportion from clusters that each have trials. The interval is Wilson's, for as
// many independent trials as these are worth: no more than there are, and no fewer than if all of a
// task's trials agreed. A lone cluster's interval is about that task.
func Share(clusters []Cluster) Estimate {
	p, variance := ratio(clusters)
	var trials, squares float64
	for _, c := range clusters {
		trials, squares = trials+c.Of, squares+square(c.Of)
	}
	worth := square(trials) / squares
	if len(clusters) == 1 {
		worth = trials
	} else if p > 0 && p < 1 {
		worth = min(max(p*(1-p)/variance*square(z95/t95(len(clusters)-1)), worth), trials)
	}
	pull := square(z95) / worth
	centre, half := (p+pull/2)/(1+pull), math.Sqrt(pull*p*(1-p)+square(pull)/4)/(1+pull)
	return Estimate{p, &Interval{within(centre-half, 0, p), within(centre+half, p, 1)}}
}

// Ratio estimates a ratio of sums that are not negative, and is nil if it would divide by zero. The
// interval is taken on logs, since such a ratio errs by a factor.
func Ratio(clusters []Cluster) *Estimate {
	value, variance := ratio(clusters)
	if !finite(value) {
		return nil
	}
	estimate := &Estimate{Value: value}
	if len(clusters) > 1 {
		factor := 1.0
		if value > 0 {
			factor = math.Exp(t95(len(clusters)-1) * math.Sqrt(variance) / value)
		}
		estimate.Interval = &Interval{value / factor, value * factor}
	}
	return estimate
}

// Describe sums up the samples of some tasks, and is nil if there are none. The mean's interval
// takes tasks for the units, or the samples if there is one task.
func Describe(tasks [][]float64) *Spread {
	all := slices.Concat(tasks...)
	if len(all) == 0 {
		return nil
	}
	slices.Sort(all)
	n := len(all)
	s := &Spread{N: n, Mean: Mean(all), Min: all[0], Median: all[(n-1)/2]/2 + all[n/2]/2, Max: all[n-1]}
	var squares float64
	for _, x := range all {
		squares += square(x - s.Mean)
	}
	sd := math.Sqrt(squares / float64(n-1))
	if !finite(sd) { // one sample, or a grader's absurd reward
		return s
	}
	var clusters []Cluster
	for _, samples := range tasks {
		if size := float64(len(samples)); size > 0 {
			clusters = append(clusters, Cluster{(Mean(samples) - s.Mean) * size, size})
		}
	}
	half := t95(n-1) * sd / math.Sqrt(float64(n))
	if len(clusters) > 1 { // tasks that agree by chance must not make the trials worth more than they are
		_, variance := ratio(clusters)
		half = max(half, t95(len(clusters)-1)*math.Sqrt(variance))
	}
	s.SD, s.Interval = &sd, &Interval{s.Mean - half, s.Mean + half}
	if s.Min >= 0 {
		s.Interval.Low = max(s.Interval.Low, 0)
	}
	return s
}

// Mean is exact for equal samples, and never overflows.
func Mean(samples []float64) (mean float64) {
	for i, x := range samples {
		mean += x/float64(i+1) - mean/float64(i+1)
	}
	return mean
}

// AllOf is the chance that k of n trials, drawn without replacement, are all among some hits. It is
// an unbiased estimate of the chance of k hits in a row.
func AllOf(k, hits, n int) float64 {
	chance := 1.0
	for i := range k {
		chance *= float64(max(hits-i, 0)) / float64(n-i)
	}
	return chance
}

func square(x float64) float64 { return x * x }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func within(x, low, high float64) float64 { return min(max(x, low), high) }
