package report

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/proofloop/proofloop/internal/census"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

const unknown = "unknown"

// Census writes a census as tables.
func Census(w io.Writer, c census.Census) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "From %s.\n\nGATE\tAPPLIED\tPASS\tFAIL\tINCONCLUSIVE\tP50\tP95\tCOST\tCHANGED OUTCOME\tWAIVED\n", text.Count(c.Receipts, "receipt"))
	for _, g := range c.Gates {
		fmt.Fprintf(table, "%s\t%d of %d\t%d\t%d\t%d\t%s\t%s\t%s\t%d\t%d\n", text.Line(g.Name, 40), g.Applied, g.Reached,
			g.Verdicts[evidence.Pass], g.Verdicts[evidence.Fail], g.Verdicts[evidence.Inconclusive], seconds(g.P50), seconds(g.P95), dollars(&g.Cost, g.UpperBound), g.Changed, g.Waived)
	}
	if len(c.Models) == 0 {
		fmt.Fprintln(table, "\nNo agent has been tried in a repair that came to a verdict.")
		return table.Flush()
	}
	fmt.Fprintln(table, "\nMODEL\tAGENT\tRUNG\tATTEMPTS\tVERIFIED\tCOST\tPER VERIFIED FIX\tPROGRESS\tREWORK")
	for _, m := range c.Models {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d/%d %.0f%%\t%s\t%s\t%s\t%s\n", text.Line(cmp.Or(m.Model, "none"), 80), text.Line(m.Agent, 20), m.Rung, m.Attempts,
			m.Verified, m.Runs, 100*m.Rate, dollars(m.Cost, m.UpperBound), dollars(m.PerFix, m.UpperBound), dollars(m.Progress, m.UpperBound), dollars(m.Rework, m.UpperBound))
	}
	fmt.Fprintln(table, "\nThose rows are of different tasks. Models are compared only on a task that both have begun:")
	for _, pair := range c.Comparisons {
		finding := "within noise"
		if pair.Better != nil {
			finding = hand(map[string]census.Hand{"a": pair.A, "b": pair.B}[*pair.Better]) + " is better"
		}
		fmt.Fprintf(table, "  %s %.0f%%, against %s %.0f%%, on %s: %s (p = %.3f)\n",
			hand(pair.A), 100*pair.RateA, hand(pair.B), 100*pair.RateB, text.Count(pair.Tasks, "task"), finding, pair.P)
	}
	if len(c.Comparisons) == 0 {
		fmt.Fprintln(table, "  unknown, since no two have. A benchmark's arms or a rung's candidates would.")
	}
	return table.Flush()
}

func hand(h census.Hand) string {
	return text.Line(fmt.Sprintf("%s with %s", h.Agent, cmp.Or(h.Model, "no model")), 120)
}

func dollars(sum *money.USD, upperBound bool) string {
	if sum == nil {
		return unknown
	}
	return Cost(run.Spend{Cost: *sum, UpperBound: upperBound})
}

func seconds(s *float64) string {
	if s == nil {
		return unknown
	}
	return fmt.Sprintf("%.2fs", *s)
}
