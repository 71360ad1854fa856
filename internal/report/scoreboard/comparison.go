package scoreboard

import (
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/text"
)

// shownTags are enough to show the largest drops.
const shownTags = 10

// Headline is a comparison's verdict with its reason.
func Headline(c ship.Comparison) string { return string(c.Verdict) + ": " + c.Reason }

// Evidence is the effects behind a verdict, for a terminal.
func Evidence(c ship.Comparison) string {
	var rows [][]string
	add := func(label string, e ship.Effect) {
		level, unit := "", UnitOf(e.Metric)
		if e.Change != nil && e.Change.Interval != nil {
			level = fmt.Sprintf("%.4g%%", 100*e.Level)
		}
		rows = append(rows, []string{label, Value(e.Old, unit), Value(e.New, unit), Effect(e), level, chance(e.P), Finding(e)})
	}
	add("pass rate", c.PassRate)
	if c.PassRateWithLost != nil {
		add("pass rate, lost trials as failures", *c.PassRateWithLost)
	}
	for _, e := range c.Metrics {
		add(e.Metric.Words(), e)
	}
	for _, e := range c.Tags[:min(len(c.Tags), shownTags)] {
		add("pass rate, tag "+e.Tag, e)
	}
	var notes strings.Builder
	if c.Old.Scored != c.New.Scored || c.PassRateWithLost != nil {
		fmt.Fprintln(&notes, "OLD and NEW give a task the same weight on both sides, so they may differ from plain means")
	}
	for _, e := range c.Metrics {
		if e.Note != "" {
			fmt.Fprintf(&notes, "%s: %s\n", e.Metric.Words(), e.Note)
		}
	}
	for _, note := range c.Notes {
		fmt.Fprintln(&notes, note)
	}
	if len(c.Tags) > shownTags {
		fmt.Fprintf(&notes, "--json has all %d tags\n", len(c.Tags))
	}
	return paragraphs(sample("old", c.Old)+sample("new", c.New),
		grid([]string{"", "OLD", "NEW", "CHANGE", "LEVEL", "P", "FINDING"}, rows), notes.String())
}

func sample(side string, s ship.Sample) string {
	line := fmt.Sprintf("%s  %s: %d of %s passed", side, text.Line(s.Name, 200), s.Passed, text.Count(s.Scored, "trial"))
	if s.Infra > 0 {
		line += fmt.Sprintf(", %d more infra", s.Infra)
	}
	if s.Missing > 0 {
		line += fmt.Sprintf(", %d missing", s.Missing)
	}
	return line + "\n"
}

func chance(p *float64) string {
	switch {
	case p == nil:
		return ""
	case *p < 0.001:
		return "<0.001"
	default:
		return fmt.Sprintf("%.3f", *p)
	}
}
