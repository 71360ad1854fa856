package board

import (
	"fmt"
	"math"
	"strings"

	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/ship"
)

// mostTags bounds a comparison's rows. Its tags come with the largest drop first.
const mostTags = 30

// effect is a row of a comparison.
type effect struct {
	ship.Effect
	Name, Hint string
	Minor      bool // it is part of the row above
	Bar        *bar
}

// bar is a change and its interval, in hundredths of a strip that has no change in its middle.
type bar struct{ Low, At, High float64 }

func effects(c ship.Comparison) []effect {
	rows := []effect{{Effect: c.PassRate, Name: "Pass rate"}}
	if lost := c.PassRateWithLost; lost != nil {
		rows = append(rows, effect{Effect: *lost, Name: "infra and missing as failed", Minor: true})
	}
	for _, e := range c.Metrics {
		rows = append(rows, effect{Effect: e, Name: capital(e.Metric.Words())})
	}
	for _, e := range c.Tags[:min(len(c.Tags), mostTags)] {
		rows = append(rows, effect{Effect: e, Name: name(e.Tag), Hint: "pass rate of this tag"})
	}
	reach := map[string]float64{} // rows in one unit share a scale
	for _, e := range rows {
		if e.Change != nil {
			low, _, high := e.span()
			reach[e.unit()] = max(reach[e.unit()], -low, high, 0.05)
		}
	}
	for i, e := range rows {
		if e.Change != nil {
			strip := axis{low: -reach[e.unit()], high: reach[e.unit()]}.between(4, 96)
			low, at, high := e.span()
			rows[i].Bar = &bar{strip.at(low), strip.at(at), strip.at(high)}
		}
	}
	return rows
}

func (e effect) unit() string {
	if e.Relative {
		return "ratio"
	}
	return string(e.Metric)
}

// span takes ratios by their logs, so that a half is as far from the middle as a double.
func (e effect) span() (low, at, high float64) {
	scale := func(x float64) float64 {
		if e.Relative {
			return math.Log1p(max(x, -0.999))
		}
		return x
	}
	at = scale(e.Change.Value)
	if i := e.Change.Interval; i != nil {
		return scale(i.Low), at, scale(i.High)
	}
	return at, at, at
}

// Sides words the old mean and the new.
func (e effect) Sides() []figure {
	unit := scoreboard.UnitOf(e.Metric)
	return []figure{{Value: scoreboard.Value(e.Old, unit)}, {Value: scoreboard.Value(e.New, unit)}}
}

// Changed words the change. The gate corrects for testing several, so each interval has its own level.
func (e effect) Changed() figure {
	value, bounds, bounded := strings.Cut(scoreboard.Effect(e.Effect), " (")
	if !bounded {
		return figure{Value: value}
	}
	return figure{Value: value, Range: fmt.Sprintf("%s at %.3g%%", strings.TrimSuffix(bounds, ")"), 100*e.Level)}
}

// Test words the p-value beside what it had to reach.
func (e effect) Test() string {
	if e.P == nil {
		return ""
	}
	return fmt.Sprintf("p %.2g, limit %.2g", *e.P, e.Alpha)
}

func verdict(v ship.Verdict) string { return capital(words(v)) }

func tone(v ship.Verdict) string {
	switch v {
	case ship.Ship:
		return "pass"
	case ship.Regression:
		return "fail"
	case ship.NoEffect:
		return "plain"
	default:
		return "doubt"
	}
}

func findingTone(f ship.Finding) string {
	switch f {
	case ship.Better:
		return "pass"
	case ship.Worse:
		return "fail"
	default:
		return "plain"
	}
}
