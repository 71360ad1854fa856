// Package scoreboard words a benchmark's figures, for a terminal, a spreadsheet or a page. Every
// rate comes with its count, and what is unknown says so.
package scoreboard

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
)

// Unknown stands for a figure that was not measured.
const Unknown = "unknown"

// Unit words one number. Percent, Money, Duration, Tokens and Number are units.
type Unit func(float64) string

// Percent is "67%". Only none is 0% and only all is 100%.
func Percent(share float64) string {
	switch {
	case share > stats.Rounding && share <= 0.005:
		return "<1%"
	case share >= 0.995 && share < 1-stats.Rounding:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

// Money is "$0.41".
func Money(dollars float64) string {
	if dollars > money.Max.Dollars() {
		return fmt.Sprintf("$%.3g", dollars)
	}
	return money.FromDollars(dollars).String()
}

// Duration is "40ms", "12.5s" or "3m20s".
func Duration(seconds float64) string {
	if seconds > 1e9 {
		return fmt.Sprintf("%.3gs", seconds)
	}
	d := time.Duration(math.Round(seconds * float64(time.Second)))
	switch {
	case d > 0 && d < time.Millisecond:
		return "<1ms"
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	default:
		return text.Duration(d)
	}
}

// Tokens is "950", "12.3k" or "1.2M".
func Tokens(n float64) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", n/1e6)
	case n >= 999.5:
		return fmt.Sprintf("%.1fk", n/1e3)
	default:
		return fmt.Sprintf("%.0f", n)
	}
}

// Number is "1.33" or "2".
func Number(x float64) string {
	if size := math.Abs(x); size >= 1e6 || size > stats.Rounding && size < 0.005 {
		return fmt.Sprintf("%.2g", x)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.2f", x), ".00")
}

// Value words a number that may be unknown.
func Value(x *float64, unit Unit) string {
	if x == nil {
		return Unknown
	}
	return unit(*x)
}

// Range is "49% to 81%".
func Range(i *stats.Interval, unit Unit) string {
	if i == nil {
		return Unknown
	}
	return unit(i.Low) + " to " + unit(i.High)
}

// Estimate is "$0.41 ($0.30 to $0.56)".
func Estimate(e *stats.Estimate, unit Unit) string {
	switch {
	case e == nil:
		return Unknown
	case e.Interval == nil || e.Interval.Low == e.Interval.High:
		return unit(e.Value)
	default:
		return fmt.Sprintf("%s (%s)", unit(e.Value), Range(e.Interval, unit))
	}
}

// Rate is "20/30 67% (42% to 85%)".
func Rate(r score.Rate) string {
	if r.Value == nil {
		return Unknown
	}
	return fmt.Sprintf("%d/%d %s", r.Count, r.Of, Estimate(&stats.Estimate{Value: *r.Value, Interval: r.Interval}, Percent))
}

// Spread is a mean and a standard deviation: "12.5s ± 3.1s".
func Spread(s *stats.Spread, unit Unit) string {
	switch {
	case s == nil:
		return Unknown
	case s.SD == nil || s.Min == s.Max:
		return unit(s.Mean)
	default:
		return unit(s.Mean) + " ± " + unit(*s.SD)
	}
}

// Spend is "$4.10", "at most $4.10" or "unknown ($3.00 known)".
func Spend(s score.Spend) string {
	switch {
	case s.Total == nil && s.Known > 0:
		return fmt.Sprintf("%s (%s known)", Unknown, s.Known)
	case s.Total == nil:
		return Unknown
	case s.UpperBound:
		return "at most " + s.Total.String()
	default:
		return s.Total.String()
	}
}

// CostPerSolved also says why there is no such figure.
func CostPerSolved(s score.Summary) string {
	switch {
	case s.PassRate.Count == 0:
		return "none solved"
	case s.CostPerSolved != nil && s.Spend.UpperBound:
		return "at most " + Money(s.CostPerSolved.Value)
	default:
		return Estimate(s.CostPerSolved, Money)
	}
}

// UnitOf is the unit of an effect's Old and New.
func UnitOf(m ship.Metric) Unit {
	switch m {
	case ship.PassRate:
		return Percent
	case ship.Cost:
		return Money
	case ship.WallTime:
		return Duration
	default:
		return Number
	}
}

// Effect is a change with its interval: "-25% (-37% to -11%)", or "-3.3 points (-14.6 to +8.0)".
func Effect(e ship.Effect) string { return e.Amount() }

// Finding is "better", "worse", "within noise" or "unknown".
func Finding(e ship.Effect) string { return strings.ReplaceAll(string(e.Finding), "_", " ") }
