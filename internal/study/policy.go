package study

// Policy names a rule that tells a real change from noise.
type Policy string

// The policies.
const (
	Paired Policy = "paired"
	Band   Policy = "band"
)

type outcome int

const (
	undecided outcome = iota // another sweep of the candidate may tell
	narrow                   // another of the incumbent may
	better
	level
	worse
)

// rule is a Policy's arithmetic.
type rule interface {
	// measure sets a candidate's sweeps of a partition, which are whole, against the noise.
	measure(c *Course, r Round, p Partition, on scope) Measure
	// controls is how many fresh sweeps of the incumbent it needs on held-in, and can use; and looks the
	// most that it takes of a candidate on one partition.
	controls(Terms) (least, most int)
	looks() int
	// detectable is the true gain that it keeps four times in five.
	detectable(Terms) float64
}

func (p Policy) rule() rule {
	if p == Band {
		return band{}
	}
	return paired{}
}

const (
	// typicalVariance is that of one trial of a task, before any has run: the mean of p(1-p) where pass
	// probabilities are Beta(0.4, 0.4), so that most tasks nearly always pass or nearly always fail.
	typicalVariance = 1.0 / 9
	// fourInFive is the normal quantile of 0.8.
	fourInFive = 0.8416
)

// Detectable is the smallest gain in the held-in pass rate that the policy would keep four times in
// five, on typical tasks. Above 1, it could keep none.
func (t Terms) Detectable() float64 { return t.Policy.rule().detectable(t) }

// MostSweeps is how many there are if every candidate takes as many as it can, and is kept.
func (t Terms) MostSweeps() Both[int] {
	r := t.Policy.rule()
	_, controls := r.controls(t)
	return Both[int]{
		In:  max(t.BaselineRuns+1, controls) + (t.Rounds-1)*controls + t.Rounds*r.looks(),
		Out: 3*t.BaselineRuns + t.Rounds*r.looks(),
	}
}

// MostTrials is the trials of MostSweeps.
func (t Terms) MostTrials() int {
	sweeps := t.MostSweeps()
	return (sweeps.In*t.Tasks.In + sweeps.Out*t.Tasks.Out) * t.Trials
}
