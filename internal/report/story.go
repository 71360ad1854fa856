// Package report words a run for people. Everything that came from a repo or an agent is made safe
// for a terminal here, and what an agent says is always labelled as its claim.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Tone is whether a line is good news.
type Tone int

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
)

// Line is one event of a run.
type Line struct {
	Text   string
	Tone   Tone
	Begins int // the attempt, if the line is its heading
}

// Terms gives on one line what a run is bound by, or the change that it is to verify.
func Terms(s *run.Status) string {
	if r := s.Review; r != nil {
		return fmt.Sprintf("%s changed, from %.12s to %s", text.Count(r.Files, "file"), r.BaseCommit, cmp.Or(r.HeadCommit[:min(12, len(r.HeadCommit))], "the working tree"))
	}
	if s.Batch != nil {
		return benchmarkTerms(s)
	}
	if s.Study != nil {
		return Study(*s.Study)
	}
	l := s.Limits
	budget := l.Budget.String()
	if l.Tokens > 0 {
		budget += fmt.Sprintf(", %d tokens", l.Tokens)
	}
	return fmt.Sprintf("limits: %s, %s, %s an attempt, %s in all", budget, text.Count(l.Attempts, "attempt"),
		text.Duration(l.AttemptTimeout.Duration), text.Duration(l.RunTimeout.Duration))
}

// Story is what has happened in a run. The story of a later status begins with that of an earlier
// one, so a watcher that prints only the new lines misses nothing, however seldom it looks.
func Story(s *run.Status) (lines []Line) {
	if s.Base == nil || s.State == run.Preparing { // as it is again, once it has been reopened
		return interlude(s, func(run.Request) bool { return false }, func(run.Revision) bool { return s.Batch != nil || s.Study != nil })
	}
	for _, note := range s.Base.Setup {
		lines = append(lines, Line{Text: note})
	}
	if s.Base.Summary != "" { // a trial may have no check
		lines = append(lines, Line{Text: "on the base: " + s.Base.Summary})
	}
	for _, note := range s.Base.Notes {
		lines = append(lines, Line{Text: note})
	}
	if s.Review != nil { // whose findings are its result
		return lines
	}
	lines = slices.Concat(lines, opening(s), grilled(s.Grilling), between(s, 0, 0))
	for _, round := range run.Rounds(s.Attempts) {
		if len(s.Round) > 0 && s.Round[0].N == round[0].N { // whose verdicts the council may yet change
			break
		}
		if round[0].Round > 0 {
			lines = append(lines, abreast(round[0].Step, len(round)))
		}
		for _, a := range round {
			lines = slices.Concat(lines, []Line{heading(a.Step)}, during(s, a.N), judgement(s, a))
		}
		lines = slices.Concat(lines, aftermath(s, round), between(s, round[0].N, round[len(round)-1].N))
	}
	switch {
	case len(s.Round) > 0:
		return append(lines, abreast(s.Round[0], len(s.Round)))
	case s.Current != nil:
		lines = append(lines, heading(*s.Current))
	}
	return append(lines, during(s, len(s.Attempts)+1)...)
}

func judgement(s *run.Status, a run.Attempt) (lines []Line) {
	for _, note := range append(a.Findings(evidence.Note), a.Notes...) {
		lines = append(lines, Line{Text: "  " + note})
	}
	if said := review(a); said != "" {
		lines = append(lines, Line{Text: "  review: " + said})
	}
	verdict := Line{Text: "  " + Verdict(s, a), Tone: Bad}
	if a.Result == run.Accepted {
		verdict.Tone = Good
	} else if a.Result == run.Submitted || a.Outrun || a.Cluster > 0 || foundNothingToDo(s, a) {
		verdict.Tone = Plain
	}
	if a.Round > 0 {
		verdict.Text += " (" + Cost(a.Spend) + ")"
	}
	lines = append(lines, verdict)
	for _, record := range a.Gates {
		for _, f := range record.Findings {
			for _, line := range Diff(f) {
				lines = append(lines, Line{Text: "    " + line})
			}
		}
	}
	return lines
}

func heading(step run.Step) Line {
	if step.Model == "" {
		return Line{Text: step.Title(), Begins: step.N}
	}
	return Line{Text: step.Title() + " · " + text.Line(step.Model, 80), Begins: step.N}
}

// Verdict says what became of an attempt, and why.
func Verdict(s *run.Status, a run.Attempt) string {
	why := strings.Join(a.Findings(evidence.Blocking), "; ")
	switch {
	case s.Commission != nil && a.Result == run.Submitted:
		why = "it is for the sweeps to judge"
	case s.Commission != nil:
		why = text.Line(a.Notes[0], 400)
	case a.Result == run.Accepted:
		why = cmp.Or(strings.Join(a.Findings(evidence.Doubt), "; "), "every check passed")
	case a.Result == run.CannotSatisfy, a.Result == run.NeedsInput:
		why = "the agent claims: " + text.Line(a.Claim.Reason, 160)
	case a.Result == run.Submitted:
		why = "it is for the grader to judge"
	case why != "" && a.Cluster > 0 && ladder.Gains(s, a) && !a.Void:
		return "closer, with its part: " + why
	case reverted(a):
		return "failed, and reverted: " + why
	case foundNothingToDo(s, a):
		return "nothing to do in this phase"
	case why != "":
	case a.Outrun && len(a.Gates) == 0:
		why = "it was stopped, since another passed the checks first"
	case a.Outrun:
		why = "it was not judged in full, since another was accepted first"
	case s.Review != nil, len(a.Gates) > 0 && a.Result == run.NotAccepted:
		why = "it was never judged in full"
	case a.Claim.Kind == string(run.CannotSatisfy) && a.Claim.Reason == "":
		why = "its cannot_satisfy gave no reason"
	case a.Claim.Kind == string(run.CannotSatisfy):
		why = fmt.Sprintf("its cannot_satisfy cites %q, which is not a visible check that fails on the base", a.Claim.Check)
	case s.Ladder[a.Rung-1].ReadOnly:
		return "advised: " + cmp.Or(text.Line(a.Claim.Reason, 160), "nothing")
	case a.Tree.V == s.BaseTree:
		why = "it changed nothing"
	case a.Result == run.Repeated, a.Result == run.Rejected:
		why = "the same tree as an earlier attempt"
	default:
		why = "its tree was never judged"
	}
	if a.Void {
		return fmt.Sprintf("void, under checks since revised; it was %s: %s", a.Result, why)
	}
	return fmt.Sprintf("%s: %s", a.Result, why)
}

// Cost gives a spend, and says so if it is only a bound.
func Cost(spend run.Spend) string {
	if spend.UpperBound {
		return "at most " + spend.Cost.String()
	}
	return spend.Cost.String()
}

// Activity is what a run is doing now: phase, rung, attempt, spend and the agent's latest action.
func Activity(s *run.Status, action string) string {
	switch {
	case s.Idle():
		action = ""
	case s.Pause != nil:
		return "pausing · " + activity(s, action)
	}
	return activity(s, action)
}

func activity(s *run.Status, action string) string {
	parts := []string{string(s.State)}
	switch {
	case s.Review != nil:
		return parts[0]
	case s.Batch != nil:
		return strings.Join(append(counts(s), fmt.Sprintf("%d %s", len(s.Standing.InFlight), s.State)), " · ")
	case s.Study != nil:
		return optimizationActivity(s, action)
	}
	if s.Current != nil && s.Current.Phase != "" {
		parts = append(parts, string(s.Current.Phase))
	}
	if n := len(s.Reviewing); n > 0 && s.Reviewing[0].Grills {
		parts = append(parts, "grill")
	} else if n > 0 && s.Reviewing[0].Estimates {
		parts = append(parts, "estimator")
	} else if n > 0 {
		parts = append(parts, text.Count(n, "reviewer"))
	}
	if n := len(s.Round); n > 1 {
		parts = append(parts, fmt.Sprintf("attempts %d to %d of %d", s.Round[0].N, s.Round[n-1].N, s.MostAttempts()), fmt.Sprintf("rung %d", s.Round[0].Rung))
	} else if s.Current != nil {
		parts = append(parts, fmt.Sprintf("attempt %d of %d", s.Current.N, s.MostAttempts()), fmt.Sprintf("rung %d", s.Current.Rung))
	}
	if parts = append(parts, Cost(s.Spend)+" of "+s.Limits.Budget.String()); action != "" {
		parts = append(parts, action)
	}
	return strings.Join(parts, " · ")
}
