package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/boundary"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// How often the base is captured again to explain a difference: any, and one that looks like chance.
const (
	recaptures       = 2
	chanceRecaptures = 8
)

// How much of a difference a finding shows, and how much of one, or of a master, the log does.
const (
	shownBytes  = 800
	loggedBytes = 32 << 10
)

// holding weighs a candidate's captures of one boundary against the base's. It is pure.
type holding struct {
	plan.Boundary
	ignore          []contract.Pattern
	base, candidate []boundary.Capture
	recaptured      int

	master      *golden.Master
	unsteady    error                 // why the base's later captures leave no master
	differences []boundary.Difference // of those of the candidate's captures that have one
}

func (h *holding) wantsCandidate() bool { return len(h.candidate) < 2 }

func (h *holding) wantsBase() bool {
	if len(h.differences) == 0 || h.unsteady != nil || h.Intentional != "" {
		return false
	}
	first := h.differences[0]
	reordered := first.Failure == "" && !slices.ContainsFunc(first.Changes, func(c golden.Change) bool { return !c.Reordered() })
	return h.recaptured < recaptures || h.recaptured < chanceRecaptures && (reordered || h.wavers())
}

// wavers reports whether the candidate's captures disagree with one another.
func (h *holding) wavers() bool {
	return len(h.differences) < len(h.candidate) || !h.differences[0].Same(h.differences[len(h.differences)-1])
}

func (h *holding) addCandidate(c boundary.Capture) {
	if h.candidate = append(h.candidate, c); !h.wantsCandidate() {
		h.compare()
	}
}

func (h *holding) addBase(c boundary.Capture) {
	h.base, h.recaptured = append(h.base, c), h.recaptured+1
	h.compare()
}

func (h *holding) compare() {
	master, err := boundary.Learn(h.Boundary, h.ignore, h.base)
	if h.unsteady = err; err != nil {
		return
	}
	h.master, h.differences = master, nil
	for _, c := range h.candidate {
		if d := boundary.Compare(master, c); d.Any() {
			h.differences = append(h.differences, d)
		}
	}
}

func (h *holding) report(v *verdict) {
	name, d := theBoundary(h.Boundary), append(h.differences, boundary.Difference{})[0]
	show := func(weight evidence.Weight, format string, args ...any) {
		v.find(weight, fmt.Sprintf(format, args...)).Diff = d.Diff(shownBytes)
	}
	switch reason := text.Line(h.Intentional, 160); {
	case h.unsteady != nil:
		show(evidence.Doubt, "%s cannot be judged, since the base is not steady: %s", name, h.unsteady)
	case !d.Any() && reason != "":
		show(evidence.Note, "%s is listed as intentional (%s), but did not change", name, reason)
	case !d.Any() && h.recaptured > 0:
		show(evidence.Note, "%s differed only in what more captures showed to vary on the base too", name)
	case !d.Any():
	case reason != "" && d.Failure != "":
		show(evidence.Doubt, "%s is meant to change, but what it now gives is unknown: %s", name, d.Failure)
	case reason != "" && h.candidate[0].Crash() != "" && h.base[0].Crash() == "":
		show(evidence.Doubt, "%s is meant to change, but now %s", name, h.candidate[0].Crash())
	case reason != "":
		show(evidence.Note, "%s changed, as intended (%s): %s", name, reason, d.Brief())
	case len(h.differences) < len(h.candidate):
		show(evidence.Doubt, "%s is flaky with the change: it differed in 1 capture of %d, and in none of the base's %d: %s", name, len(h.candidate), len(h.base), d.Brief())
	default:
		h.refuse(v, d)
	}

	ending := "is as on the base"
	if d.Any() {
		ending = "differs: " + d.Brief()
	}
	v.log = fmt.Appendf(v.log, "[%s (%s), in %d captures against %d, %s]\n%s", name, boundary.Describe(h.Boundary), len(h.candidate), len(h.base), ending, d.Diff(loggedBytes))
	h.limits(v)
}

func (h *holding) refuse(v *verdict, d boundary.Difference) {
	how := "changed"
	if h.wavers() {
		how = "changed, and now varies from run to run"
	}
	v.find(evidence.Blocking, fmt.Sprintf("%s %s: %s", theBoundary(h.Boundary), how, d.Brief())).Diff = d.Diff(shownBytes)
	told := fmt.Sprintf("%s (%s) must give what it does on the original code, and has %s.", theBoundary(h.Boundary), text.Safe(boundary.Describe(h.Boundary)), how)
	if d.Failure != "" {
		told += " Now " + d.Failure + ".\n\n"
	} else {
		told += " Old lines are after -, and new ones after +. A word in ‹› stands for what varies anyway, or cannot be printed.\n" + d.Diff(excerptBytes/2) + "\n"
	}
	v.feedback.WriteString(told)
	v.distance, v.failure = v.distance.Plus(evidence.Distance{Failing: 1}), append(v.failure, told...)
}

// limits notes what the comparison left out.
func (h *holding) limits(v *verdict) {
	name := "T" + theBoundary(h.Boundary)[1:]
	if h.Intentional != "" {
		v.doesNotShow("%s is meant to change, so any output of it is accepted, short of a crash.", name)
	}
	if h.Intentional != "" || h.unsteady != nil {
		return
	}
	left := h.master.Masked()
	if patterns := slices.Concat(h.Ignore, h.ignore); len(patterns) > 0 {
		left = append(left, fmt.Sprintf("whatever matches %s", patterns))
	}
	if len(left) > 0 {
		v.doesNotShow("%s does not hold %s.", name, strings.Join(left, "; "))
	}
	if refusal := h.base[0].Refusal(); refusal != "" {
		v.doesNotShow("%s %s on the base, so it may hold only how the code fails.", name, refusal)
	}
}
