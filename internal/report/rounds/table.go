// Package rounds shows an optimisation's result: as a table, a spreadsheet, a page and a git repository.
package rounds

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

// Table has a row for each decision.
func Table(r *annals.Result) string {
	if len(r.Rounds) == 0 {
		return ""
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROUND\tDECISION\tREASON\tHELD-IN\tHELD-OUT\tCOST\tTHE PROPOSER'S FIX")
	for _, round := range r.Rounds {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", round.N, round.Decision, round.Reason,
			report.Measure(round.In), report.Measure(round.Out), roundCost(r, round), cmp.Or(text.Line(rationale(round).Fix, 60), "-"))
	}
	table.Flush()
	return out.String() + "\n"
}

func rationale(round annals.Round) brief.Rationale {
	return *cmp.Or(round.Rationale, &brief.Rationale{})
}

func roundCost(r *annals.Result, round annals.Round) string {
	if r.Cost == nil {
		return scoreboard.Unknown
	}
	return round.Cost.String()
}

// Summary is what follows the table.
func Summary(r *annals.Result) report.Summary {
	rows := [][2]string{{"gain", report.Gain(r.Gain, r.Kept)}}
	if len(r.Dropped) > 0 {
		rows = append(rows, [2]string{"dropped", asides(r.Dropped, false)})
	}
	if len(r.Unaddressable) > 0 {
		rows = append(rows, [2]string{"unaddressable", asides(r.Unaddressable, true)})
	}
	rows = append(rows, [2]string{"spent", spent(r)}, [2]string{"audit", audit(r.Audit)})
	if r.Folder != "" {
		rows = append(rows, [2]string{"files", text.Inert(r.Folder)})
	}
	if r.Written != "" {
		rows = append(rows, [2]string{"written", text.Inert(r.Written)})
	}
	return report.Summary{Headline: report.Stopped(r.Stop.V, r.Why, r.Kept, len(r.Rounds)), Rows: rows}
}

func asides(tasks []annals.Aside, why bool) string {
	var names []string
	for _, t := range tasks {
		if names = append(names, t.Task); why {
			names[len(names)-1] += " (" + t.Why + ")"
		}
	}
	return text.List(names, 8)
}

func spent(r *annals.Result) string {
	if r.Cost == nil {
		return scoreboard.Unknown
	}
	cost := report.Cost(run.Spend{Cost: *r.Cost, UpperBound: r.UpperBound})
	if r.Budget != nil {
		cost += " of " + r.Budget.String()
	}
	return cost
}

func audit(a annals.Audit) string {
	if !a.Passed {
		return "FAILED: " + strings.Join(a.Problems[:min(len(a.Problems), 5)], "\n")
	}
	return fmt.Sprintf("passed: %s, each with its trials, scan and attribution; %s in all", text.Count(a.Decisions, "decision"), text.Count(a.Trials, "trial"))
}

// Diff is from one prompt to another, for `git apply` or `patch -p1`.
func Diff(name string, before, after []byte) []byte {
	if strings.Contains(name, " ") { // at which patch would end it
		name += "\t"
	}
	patch := diff.Diff("a/"+name, before, "b/"+name, after)
	_, rest, _ := bytes.Cut(patch, []byte("\n")) // a line that only names the command
	return rest
}

// CSV has a row for each decision. A figure that was not measured is an empty cell.
func CSV(w io.Writer, r *annals.Result) error {
	header := []string{"round", "decision", "reason"}
	for _, p := range study.Partitions {
		for _, figure := range []string{"rate", "reference", "noise", "z", "tasks", "sweeps"} {
			header = append(header, string(p)+"_"+figure)
		}
	}
	rows := [][]string{append(header, "control_rate", "cost_usd", "hypothesis", "fix", "detail", "prompt_sha256")}
	for _, round := range r.Rounds {
		var control, cost *float64
		if round.In != nil {
			control = round.In.Control
		}
		if r.Cost != nil {
			cost = new(round.Cost.Dollars())
		}
		rows = append(rows, slices.Concat([]string{strconv.Itoa(round.N), round.Decision, string(round.Reason)}, figures(round.In), figures(round.Out), []string{
			number(control), number(cost), text.Cell(rationale(round).Hypothesis), text.Cell(rationale(round).Fix), text.Cell(round.Detail), string(round.Digest),
		}))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func figures(m *study.Measure) []string {
	if m == nil {
		return make([]string, 6)
	}
	return []string{number(&m.Rate), number(&m.Reference), number(&m.Noise), number(m.Z), strconv.Itoa(m.Tasks), strconv.Itoa(m.Sweeps)}
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(math.Round(*x*1e9)/1e9, 'f', -1, 64)
}
