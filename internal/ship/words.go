package ship

import (
	"fmt"
	"math"
	"strings"

	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
)

// Words is a metric as a sentence has it.
func (m Metric) Words() string { return strings.ReplaceAll(string(m), "_", " ") }

// Amount words the change, with its interval if it has one.
func (e Effect) Amount() string {
	switch {
	case e.Change == nil && (e.Old == nil || e.New == nil):
		return "unknown"
	case e.Change == nil && *e.New == 0:
		return "to zero"
	case e.Change == nil:
		return "from zero"
	}
	amount, bounds := e.bare(), e.Change.Interval
	if bounds == nil || e.signed(bounds.Low) == e.signed(bounds.High) {
		return amount
	}
	return fmt.Sprintf("%s (%s to %s)", amount, e.signed(bounds.Low), e.signed(bounds.High))
}

// bare is a known change without its interval.
func (e Effect) bare() string {
	if e.Metric == PassRate {
		return e.signed(e.Change.Value) + " points"
	}
	return e.signed(e.Change.Value)
}

func (e Effect) subject() string {
	switch {
	case e.Tag != "":
		return "the pass rate of the tag " + text.Line(e.Tag, 100)
	case e.Metric == PassRate:
		return "the pass rate"
	default:
		return e.Metric.Words()
	}
}

func (e Effect) signed(x float64) string {
	scale, decimals, unit := 1.0, 2, ""
	switch {
	case e.Metric == PassRate:
		scale, decimals = 100, 1
	case e.Relative && math.Abs(x) < 0.01:
		scale, decimals, unit = 100, 1, "%"
	case e.Relative:
		scale, decimals, unit = 100, 0, "%"
	}
	if math.Abs(x) < stats.Rounding {
		return "0" + unit
	}
	return fmt.Sprintf("%+.*f%s", decimals, scale*x, unit)
}
