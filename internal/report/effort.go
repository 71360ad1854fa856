package report

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"text/tabwriter"

	"github.com/proofloop/proofloop/internal/census"
	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/text"
)

// Effort is an estimate in words: the figure, and what to make of it.
type Effort struct{ Figure, Basis, Note string }

// Estimate words an estimate, which never appears without its label.
func Estimate(e *effort.Estimate) Effort {
	switch {
	case e == nil:
		return Effort{Figure: unknown, Basis: "none was recorded"}
	case !e.Known():
		return Effort{Figure: unknown, Basis: text.Line(e.Note, sentence)}
	}
	basis := fmt.Sprintf("%s · %s to %s h, by %s", text.Line(string(e.Label), 20), hours(e.Low), hours(e.High), estimator(e.Estimator))
	return Effort{hours(e.Hours) + " h", basis, text.Line(e.Note, sentence)}
}

func estimator(e effort.Estimator) string {
	name := text.Line(e.Model.V, 80)
	if name == "" {
		name = "the heuristic"
	}
	if e.Revision != effort.Revision {
		name += fmt.Sprintf(" (revision %d)", e.Revision)
	}
	return name
}

func hours(h *float64) string {
	if h == nil {
		return unknown
	}
	return strconv.FormatFloat(*h, 'f', -1, 64)
}

// ROI writes hours and spend by month as a table.
func ROI(w io.Writer, roi census.ROI) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "MONTH\tRUNS\tCOUNTED\tHOURS\tRANGE\tFROM VERIFY\tLABEL\tSPEND")
	if roi.Rate != nil {
		fmt.Fprintf(table, "\tHOURS AT %s", roi.Rate)
	}
	row := func(name string, s *census.Sum) {
		span, value := unknown, unknown
		if s.Hours != nil {
			span = hours(s.Low) + " to " + hours(s.High)
		}
		if s.Value != nil {
			value = fmt.Sprintf("$%.2f", *s.Value)
		}
		fmt.Fprintf(table, "\n%s\t%d\t%d\t%s\t%s\t%s\t%s\t%s", name, s.Runs, s.Counted, hours(s.Hours), span, hours(s.Judged), s.Label, dollars(&s.Cost, s.UpperBound))
		if roi.Rate != nil {
			fmt.Fprint(table, "\t", value)
		}
	}
	for _, month := range roi.Months {
		row(month.Month, month)
	}
	row("total", roi.Total)
	fmt.Fprintf(table, "\n\n%s\n", roi.Caveat)
	remark := func(n int, noun, format string) {
		if n > 0 {
			fmt.Fprintf(table, format+"\n", text.Count(n, noun))
		}
	}
	remark(roi.Total.Repeated, "run", "In the spend but not the hours: %s on work that is counted under another.")
	remark(roi.Total.Unestimated, "run", "In the spend but not the hours: %s with no accepted change, or no estimate.")
	remark(roi.Trials, "trial", "In neither: %s of benchmarks.")
	if roi.Other > 0 {
		fmt.Fprintf(table, "Spent besides: %s, by benchmarks, optimisations and runs that have no receipt.\n", roi.Other)
	}
	return table.Flush()
}

// Calibration writes how each estimator has fared, and the rule that it was held to.
func Calibration(w io.Writer, c effort.Calibration) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ESTIMATOR\tROWS\tLOG ERROR\tTYPICALLY OFF BY\tESTIMATED / RECORDED\tLABEL")
	for _, f := range c.Fits {
		label := string(f.Label)
		if f.Rows < c.LeastRows {
			label += ": it needs " + text.Count(c.LeastRows-f.Rows, "more row")
		} else if f.Label != effort.Calibrated {
			label += ": its error is too large"
		}
		fmt.Fprintf(table, "%s\t%d\t%.3f\t×%.2f\t%.2f\t%s\n", estimator(f.Estimator), f.Rows, f.Error, math.Exp(f.Error), math.Exp(f.Bias), label)
	}
	fmt.Fprintf(table, "\nThe log error is the root mean square of ln(estimated / recorded). It must be under %.3f, a factor of %.0f, on at least %d rows.\n",
		c.Threshold, math.Exp(c.Threshold), c.LeastRows)
	return table.Flush()
}
