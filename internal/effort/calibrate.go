package effort

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/proofloop/proofloop/internal/run"
)

// An estimator is calibrated when, on at least LeastRows runs, the root mean square of ln(estimated / recorded) is
// under Threshold: that is, when it is typically off by less than a factor of 2.
const (
	LeastRows = 10
	Threshold = math.Ln2
)

// Calibration is how estimates have compared with one sheet of recorded hours.
type Calibration struct {
	Version   int     `json:"version"`
	Threshold float64 `json:"threshold"`
	LeastRows int     `json:"least_rows"`
	Fits      []Fit   `json:"estimators"`
	Skipped   []Skip  `json:"skipped"`
}

// Fit is how one estimator has fared.
type Fit struct {
	Estimator
	Rows  int     `json:"rows"`
	Error float64 `json:"log_error"`
	Bias  float64 `json:"log_bias"` // the mean; above zero, estimates are too high
	Label Label   `json:"label"`
}

// Skip is a row that shows nothing of any estimator.
type Skip struct {
	Line int    `json:"line"`
	Run  string `json:"run_id"`
	Why  string `json:"why"`
}

// Sample is a run's estimate. Work is the same for runs of the same piece of work.
type Sample struct {
	*Estimate
	Work string
}

// Calibrate compares recorded hours with the estimates of their runs. It fits no parameter to them, so the error
// is not flattered by being measured on the same rows.
func Calibrate(rows []Row, samples map[string]Sample) Calibration {
	c := Calibration{run.Version, Threshold, LeastRows, []Fit{}, []Skip{}}
	ratios, seen := map[Estimator][]float64{}, map[[2]string]string{}
	for _, row := range rows {
		why := ""
		switch e, found := samples[row.Run]; {
		case !found:
			why = "this home has no receipt of such a run"
		case row.Hours == nil:
			why = "the row has no hours"
		case !e.Known():
			why = "the run has no estimate"
		default:
			work := [2]string{e.Model.V, e.Work}
			if first, again := seen[work]; again { // one failure, fixed ten times, is not ten pieces of evidence
				why = "it is the same work as run " + first
				break
			}
			seen[work], ratios[e.Estimator] = row.Run, append(ratios[e.Estimator], math.Log(*e.Hours / *row.Hours))
			continue
		}
		c.Skipped = append(c.Skipped, Skip{row.Line, row.Run, why})
	}
	for estimator, logs := range ratios {
		c.Fits = append(c.Fits, fit(estimator, logs))
	}
	slices.SortFunc(c.Fits, func(a, b Fit) int { return cmp.Or(cmp.Compare(a.Model.V, b.Model.V), a.Revision-b.Revision) })
	return c
}

func fit(estimator Estimator, logs []float64) Fit {
	f := Fit{estimator, len(logs), math.Sqrt(stat.MomentAbout(2, logs, 0, nil)), stat.Mean(logs, nil), Uncalibrated}
	if f.Rows >= LeastRows && f.Error < Threshold {
		f.Label = Calibrated
	}
	return f
}

// Label is what the calibration says of an estimator.
func (c Calibration) Label(e Estimator) Label {
	if i := slices.IndexFunc(c.Fits, func(f Fit) bool { return f.Estimator == e }); i >= 0 {
		return c.Fits[i].Label
	}
	return Uncalibrated
}
