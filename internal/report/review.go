package report

import (
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// summarizeReview gives a verdict, and under it each gate that applied with its findings.
func summarizeReview(s *run.Status) Summary {
	meaning, decided := map[run.Outcome]string{
		run.Verified:        "the change passed every gate",
		run.NeedsReview:     "no gate refused the change, but a person should look",
		run.Blocked:         "a gate refused the change",
		run.BudgetExhausted: "the run's time ran out before a verdict: raise limits.run_timeout",
	}[s.Outcome.V]
	if !decided {
		meaning, _ = explain(s)
	}
	summary := Summary{Headline: Line{Text: Outcome(s) + ": " + meaning, Tone: Bad}}
	if s.Outcome.V == run.Verified {
		summary.Headline.Tone = Good
	}
	for _, a := range s.Attempts {
		for _, record := range a.Gates {
			if record.Applied {
				summary.Rows = append(summary.Rows, [2]string{record.Name, withFindings(record)})
			}
		}
	}
	if s.Tactics.Council != nil || s.Grill != nil || s.Estimator != "" {
		summary.Rows = append(summary.Rows, [2]string{"spent", Cost(s.Spend) + " of " + s.Limits.Budget.String()})
	}
	if s.Receipt.V != "" {
		summary.Rows = append(summary.Rows, [2]string{"receipt", text.Safe(s.Receipt.V)})
	}
	summary.Rows = append(summary.Rows, [2]string{"next", fmt.Sprintf("proofloop logs %s, or proofloop report %[1]s", s.ID)})
	return summary
}

func withFindings(record evidence.Record) string {
	lines := []string{resultOf(record)}
	for _, f := range record.Findings {
		line := fmt.Sprintf("%s %s: %s", f.Weight, f.ID, f.Message)
		if f.Line > 0 {
			line += " (" + Place(f) + ")"
		}
		lines = append(lines, text.Line(line, 600)+indented(f, "  "))
	}
	return strings.Join(lines, "\n")
}
