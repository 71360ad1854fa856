// Package ship decides whether a change beat noise. It is pure: the same trials, in any order, give
// the same verdict, and "cannot tell yet" is one of the verdicts.
package ship

import (
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/trial"
)

// Verdict is the gate's answer.
type Verdict string

// The verdicts.
const (
	Ship         Verdict = "ship"
	NoEffect     Verdict = "no_measurable_effect"
	Inconclusive Verdict = "inconclusive"
	Regression   Verdict = "regression"
)

// Metric is something that a change may improve.
type Metric string

// The metrics.
const (
	PassRate Metric = "pass_rate"
	Cost     Metric = "cost"
	Attempts Metric = "attempts"
	WallTime Metric = "wall_time"
)

// Finding is what the test of one metric showed.
type Finding string

// The findings.
const (
	Better      Finding = "better"
	Worse       Finding = "worse"
	WithinNoise Finding = "within_noise"
	Unknown     Finding = "unknown"
)

// Side is one set-up's trials of a corpus.
type Side struct {
	Name    string
	Trials  []trial.Trial
	Missing []trial.Slot // planned, and never finished
}

// Options say what is asked. The zero value asks for any saving, and tolerates no drop.
type Options struct {
	// Margin is the observed drop in the pass rate that is tolerated: 0.05 is five points.
	Margin float64 `json:"margin"`
	// Metric alone must improve. Empty: any of cost, attempts and wall time.
	Metric Metric `json:"metric,omitempty"`
}

// Comparison is a verdict with its evidence. Its words are safe for a terminal, but for the names of
// sides and tags, which are as given.
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	Old     Sample  `json:"old"`
	New     Sample  `json:"new"`
	Options
	Tasks    int      `json:"tasks"`          // those with a scored trial on both sides
	LeftOut  []string `json:"tasks_left_out"` // the others
	PassRate Effect   `json:"pass_rate"`
	// PassRateWithLost counts infra and missing trials as failures. Nil: there are none.
	PassRateWithLost *Effect  `json:"pass_rate_lost_as_fail"`
	Metrics          []Effect `json:"metrics"` // cost, attempts and wall time
	Tags             []Effect `json:"tags"`    // the pass rate of each, the largest drop first
	// TrialsNeeded, of each task on each side, would settle a pass rate that is lower within noise.
	TrialsNeeded *int     `json:"trials_needed"`
	Notes        []string `json:"notes"`
}

// Sample counts the trials of one side.
type Sample struct {
	Name    string `json:"name"`
	Scored  int    `json:"scored"`
	Passed  int    `json:"passed"`
	Infra   int    `json:"infra"`
	Missing int    `json:"missing"`
}

// Effect is how one metric differs between the sides, compared within each task.
type Effect struct {
	Metric  Metric  `json:"metric"`
	Tag     string  `json:"tag,omitempty"`
	Finding Finding `json:"finding"`
	// Old and New are a trial's mean, with the tasks weighted alike on both sides. Nil is unknown.
	Old *float64 `json:"old"`
	New *float64 `json:"new"`
	// Change is new less old; or, if Relative, the ratio of the geometric means less one, so that
	// -0.25 saves a quarter. Nil: unknown, or a ratio with zero.
	Change   *stats.Estimate `json:"change"`
	Relative bool            `json:"relative"`
	Level    float64         `json:"level"` // the confidence of Change's interval
	// P is one-sided, in the direction of the change, and is beyond noise at Alpha or below.
	P     *float64 `json:"p"`
	Alpha float64  `json:"alpha"`
	Note  string   `json:"note,omitempty"`
}
