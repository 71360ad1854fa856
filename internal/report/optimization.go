package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

// Study gives on one line what an optimisation is asked to do.
func Study(t study.Terms) string {
	return fmt.Sprintf("%s by the %s policy, on %d held-in and %s", text.Count(t.Rounds, "round"), t.Policy, t.Tasks.In, text.Count(t.Tasks.Out, "held-out task"))
}

func optimizationActivity(s *run.Status, action string) string {
	c := s.Course
	parts := []string{c.Doing, action, fmt.Sprintf("%d of %s decided, %d kept", c.Decided, text.Count(c.Rounds, "round"), len(c.Lineage)-1)}
	if s.Limits.Budget > 0 {
		parts = append(parts, Cost(s.Spend)+" of "+s.Limits.Budget.String())
	}
	if s.State == run.Paused {
		parts = slices.Insert(parts, 0, string(run.Paused))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// Entry is the lines for one step of an optimisation.
func Entry(e study.Entry) []Line {
	switch {
	case e.Sweep != nil:
		return sweepLines(*e.Sweep)
	case e.Proposal != nil:
		return []Line{proposalLine(*e.Proposal)}
	}
	r := e.Round
	line := Line{Text: fmt.Sprintf("round %d: %s (%s)", r.N, r.Decision(), r.Reason), Tone: Bad}
	if r.Reason == study.Improved {
		line.Tone = Good
	}
	if detail := r.Detail(); detail != "" {
		line.Text += ": " + text.Line(detail, 400)
		return []Line{line}
	}
	for _, p := range study.Partitions {
		if m := *r.Measures.Of(p); m != nil {
			line.Text += fmt.Sprintf(" · %s %s", p.Title(), Measure(m))
		}
	}
	return []Line{line}
}

// Measure is "70% against 50% ± 12". It names the control where that has done away with a seeming gain.
func Measure(m *study.Measure) string {
	if m == nil {
		return "-"
	}
	words := fmt.Sprintf("%s against %s ± %.0f", scoreboard.Percent(m.Rate), scoreboard.Percent(max(0, min(m.Reference, 1))), 100*min(m.Noise, 1))
	if m.Control != nil && *m.Control >= m.Rate && m.Rate > m.Reference {
		words += ", control " + scoreboard.Percent(*m.Control)
	}
	return words
}

func part(title, outcome, id string, cost money.USD) string {
	if cost > 0 {
		outcome += " · " + cost.String()
	}
	return fmt.Sprintf("%s: %s (%s)", title, outcome, id)
}

func sweepLines(s study.Sweep) []Line {
	tally := s.Marks.Tally()
	outcome := fmt.Sprintf("%d of %d passed", tally.Hits, tally.Of)
	if s.Marks == "" {
		outcome = "cut short"
	} else if n := s.Marks.Count(study.Unscored); n > 0 {
		outcome += fmt.Sprintf(", %d not scored", n)
	}
	lines := []Line{{Text: part(s.Title(), outcome, s.ID, s.Cost)}}
	for _, drop := range s.Unfit {
		lines = append(lines, Line{Text: "  " + text.Line(fmt.Sprintf("dropped %s: %s", drop.Task, drop.Why), 400), Tone: Bad})
	}
	if s.Hack != "" && s.Purpose != study.Candidate {
		lines = append(lines, Line{Text: "  warning: this would quarantine a candidate: " + text.Line(s.Hack, 400), Tone: Bad})
	}
	return lines
}

func proposalLine(p study.Proposal) Line {
	outcome := "a candidate"
	switch {
	case p.Fault != "":
		outcome = text.Line(p.Fault, 300)
	case p.Malformed != "":
		outcome = "nothing of use"
	}
	if p.Tries > 1 {
		outcome += fmt.Sprintf(", in %d tries", p.Tries)
	}
	return Line{Text: part(fmt.Sprintf("round %d · proposer", p.Round), outcome, p.ID, p.Cost)}
}

// Stopped says why an optimisation ended, and what it kept.
func Stopped(stop study.Stop, why string, kept, decided int) Line {
	line := Line{Text: fmt.Sprintf("%s: kept %d of %s", cmp.Or(stop, "running"), kept, text.Count(decided, "candidate")), Tone: Bad}
	if why != "" {
		line.Text += "; " + text.Line(why, 600)
	}
	if stop == study.RoundsComplete {
		line.Tone = Good
	}
	return line
}

// Gain is an optimisation's result in a sentence.
func Gain(g *study.Gain, kept int) string {
	switch {
	case kept == 0:
		return "none: the original prompt stands"
	case g == nil:
		return scoreboard.Unknown + ": the last sweeps of held-out were not finished"
	}
	return fmt.Sprintf("%s points on held-out (95%%: %s), from %s to %s, in %s of %s with each prompt", Points(g.Gain), scoreboard.Range(g.Interval, Points),
		scoreboard.Percent(g.Original), scoreboard.Percent(g.Best), text.Count(g.Sweeps, "fresh sweep"), text.Count(g.Tasks, "task"))
}

// Points is a change in a rate: "+12".
func Points(share float64) string {
	return strings.NewReplacer("-0", "0", "+0", "0").Replace(fmt.Sprintf("%+.0f", 100*share))
}

func summarizeOptimization(s *run.Status) Summary {
	c := s.Course
	return Summary{Headline: Stopped(c.Stop, c.Why, len(c.Lineage)-1, c.Decided), Rows: [][2]string{
		{"gain", Gain(c.Gain, len(c.Lineage)-1)},
		{"spent", fmt.Sprintf("%s, %s", Cost(s.Spend), text.Duration(s.Elapsed.Duration))},
		{"next", fmt.Sprintf("proofloop watch %s prints its rounds, and writes its files", s.ID)},
	}}
}

func summarizeProposer(s *run.Status) Summary {
	summary := Summary{Headline: Line{Text: strings.TrimSuffix(Outcome(s)+": "+text.Safe(s.Reason.V), ": ")}, Rows: [][2]string{
		{"proposer of", s.Of}, {"spent", fmt.Sprintf("%s, %s", Cost(s.Spend), text.Duration(s.Elapsed.Duration))},
	}}
	if n := len(s.Attempts); n > 0 {
		summary.Rows = append(summary.Rows, [2]string{"last try", Verdict(s, s.Attempts[n-1])})
	}
	return summary
}
