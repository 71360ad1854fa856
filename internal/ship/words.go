package ship

import (
	"fmt"
	"math"
	"strings"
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
	amount, bounds := e.signed(e.Change.Value), e.Change.Interval
	if e.Metric == PassRate {
		amount += " points"
	}
	if bounds == nil || e.signed(bounds.Low) == e.signed(bounds.High) {
		return amount
	}
	return fmt.Sprintf("%s (%s to %s)", amount, e.signed(bounds.Low), e.signed(bounds.High))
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
	if math.Abs(x) < rounding {
		return "0" + unit
	}
	return fmt.Sprintf("%+.*f%s", decimals, scale*x, unit)
}

// rounding is more than sums of floats are ever off by, and less than any real difference.
const rounding = 1e-9
