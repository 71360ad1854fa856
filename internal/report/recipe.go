package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// grilled is what the grill has found, and what becomes of each finding.
func grilled(o *run.Opinion) (lines []Line) {
	if o == nil {
		return nil
	}
	lines = []Line{{Text: fmt.Sprintf("grill: %s, for %s", text.Count(len(o.Objections), "finding"), Cost(o.Spend))}}
	if o.Unread != "" {
		lines = append(lines, Line{Text: "  inconclusive: " + o.Unread, Tone: Bad})
	}
	for _, f := range o.Objections {
		kind := f.Severity
		if f.Grave() && f.Check != "" {
			kind = "must pass `" + text.Line(f.Check, 200) + "`"
		} else if f.Grave() {
			kind = "an assumption"
		}
		lines = append(lines, Line{Text: fmt.Sprintf("  %s, %s: %s", f.ID, kind, f.Message)})
	}
	return lines
}

// phases gives on one line how far Heal has got.
func phases(stages []run.Stage) string {
	var each []string
	for _, stage := range stages {
		each = append(each, fmt.Sprintf("%s %s", stage.Phase, stage.State))
	}
	return strings.Join(each, ", ")
}

// foundNothingToDo reports whether an attempt ended its phase by changing nothing.
func foundNothingToDo(s *run.Status, a run.Attempt) bool {
	return a.Phase != "" && slices.Contains(ladder.Stages(s), run.Stage{Phase: a.Phase, State: run.Unchanged, Attempt: a.N})
}

// reverted reports whether Heal has thrown an attempt's work away.
func reverted(a run.Attempt) bool {
	blocker, refused := a.Blocker()
	return a.Phase.Edits() && refused && blocker.Name != run.ReviewGate && a.Result == run.NotAccepted && !a.Void
}
