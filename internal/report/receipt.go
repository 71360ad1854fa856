package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// sentence bounds, in characters, a line that a repo, an agent or a waiver's author wrote.
const sentence = 500

// Conclusion is what a receipt records: a word, and what it means.
type Conclusion struct {
	Word, Meaning string
	Tone          Tone
}

// Conclude words a receipt's outcome, or for a change under review its verdict. Waivers change neither.
func Conclude(r *receipt.Receipt) Conclusion {
	c := Conclusion{Word: text.Line(cmp.Or(r.Verdict.V, string(r.Outcome.V), "not ended"), 40), Tone: Bad}
	reason := text.Line(r.Reason.V, sentence)
	switch r.Outcome.V {
	case run.Verified:
		c.Meaning, c.Tone = "every gate that applied passed on this tree", Good
	case run.NeedsReview:
		c.Meaning, c.Tone = "no gate refused this tree, but a person should look", Plain
	case run.Failed:
		c.Meaning = "the run broke, and nothing was verified: " + reason
	case run.Cancelled:
		c.Meaning = "the run was stopped, and nothing was verified"
	case "":
		c.Meaning, c.Tone = "nothing has been verified yet", Plain
	default:
		if c.Meaning = "nothing was verified (" + reason + ")"; r.Reason.V == run.Refused {
			c.Meaning = "a gate refused this tree"
		}
	}
	return c
}

// Line is the conclusion as a headline.
func (c Conclusion) Line() Line { return Line{Text: c.Word + ": " + c.Meaning, Tone: c.Tone} }

// Receipt is a receipt for the terminal.
func Receipt(r *receipt.Receipt) Summary {
	s := Summary{Headline: Conclude(r).Line()}
	s.add("run", r.RunID+" · "+r.Objective)
	s.Rows = append(s.Rows, Bindings(r).Rows...)
	s.add("expected", few(20, r.Expected, func(e receipt.Expectation) string {
		return fmt.Sprintf("%s: %s before, %s after (%s)", e.Subject, e.Before, e.After, e.Source)
	})...)
	s.add("recipe", string(r.Recipe), phases(r.Stages))
	s.add("grill", few(12, grilled(r.Grilling), func(l Line) string { return l.Text })...)
	for _, a := range r.Attempts {
		s.add(fmt.Sprint("attempt ", a.N), slices.Concat([]string{attemptLine(a)}, Calls(a), []string{gateResults(a.Gates)})...)
	}
	for _, request := range r.Requests {
		s.add(fmt.Sprint("request ", request.N), request.Message, Reply(request))
	}
	for _, revision := range r.Revisions {
		s.add("revised", Revision(revision))
	}
	s.add("spent", fmt.Sprintf("%s, %s, %s", Cost(r.Spend), Tokens(r.Spend), text.Duration(r.Elapsed.Duration)))
	estimate := Estimate(r.Effort)
	s.add("effort", estimate.Figure+" · "+estimate.Basis, estimate.Note)
	for _, f := range r.Findings() {
		lines := []string{fmt.Sprintf("%s (%s) %s %s", f.ID, Weight(f), Place(f.Finding), f.Message)}
		for _, w := range f.Waivers {
			lines = append(lines, Waiver(w))
		}
		s.add("finding", lines...)
		s.Rows[len(s.Rows)-1][1] += indented(f.Finding, "  ")
	}
	s.add("not shown", r.NotShown...)
	return s
}

// Bindings lists the trees, rules and images that a receipt binds.
func Bindings(r *receipt.Receipt) (s Summary) {
	s.add("tree", cmp.Or(r.Tree.V, "none: there is no candidate"))
	s.add("base", r.BaseTree)
	s.add("contract", cmp.Or(sha256(r.Contract.V), "none recorded"))
	s.add("plan", sha256(r.Plan))
	s.add("image", r.Image.Name, r.Image.ID)
	for _, service := range r.Services {
		s.add("service", service.Name, service.ID)
	}
	for _, check := range r.Checks {
		if check.Dir != "." {
			check.Kind += ", in " + check.Dir
		}
		s.add("check", fmt.Sprintf("%s (%s): %s", check.Name, check.Kind, check.Run), labelled("overlay", sha256(check.Overlay)))
	}
	s.add("inputs", sha256(r.Inputs.V))
	s.add("expectations", sha256(r.Expectations.V))
	s.add("gates off", strings.Join(r.GatesOff, ", "))
	return s
}

// Calls says what an attempt was told, and what its gateway really sent.
func Calls(a receipt.Attempt) []string {
	lines := []string{labelled("prompt", sha256(a.Prompt)), labelled("system prompt", sha256(a.SystemPrompt))}
	if c := a.Calls; c.Count > 0 {
		lines = append(lines,
			fmt.Sprintf("%s to %s, served by %s", text.Count(c.Count, "call"), text.List(c.Requested, 9), cmp.Or(text.List(c.Served, 9), "unknown")),
			labelled("requests", sha256(c.Requests)))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// Tokens gives a spend's tokens, and says so if they are only a bound.
func Tokens(spend run.Spend) string {
	if spend.Unreported > 0 {
		return fmt.Sprintf("at most %d tokens", spend.TokensUsed())
	}
	return fmt.Sprintf("%d tokens", spend.TokensUsed())
}

// Weight is a finding's weight, which a waiver qualifies and never replaces.
func Weight(f receipt.Finding) string {
	if len(f.Waivers) > 0 {
		return string(f.Weight) + ", waived"
	}
	return string(f.Weight)
}

// Place is where a finding is, as path:line, if it is anywhere.
func Place(f evidence.Finding) string {
	if f.Path != "" && f.Line > 0 {
		return fmt.Sprintf("%s:%d", text.Line(f.Path, sentence), f.Line)
	}
	return text.Line(f.Path, sentence)
}

// Waiver says who waived a finding, when and why.
func Waiver(w receipt.Waiver) string {
	return fmt.Sprintf("waived by %s on %s: %s", text.Line(w.Name, 100), w.At.UTC().Format(time.DateOnly), text.Line(w.Reason, sentence))
}

func attemptLine(a receipt.Attempt) string {
	if a.Void {
		a.Result = "void, was " + a.Result
	}
	if a.Agent == "" {
		return string(a.Result)
	}
	return fmt.Sprintf("%s · %s %s · %s, %s", a.Result, a.Agent, a.Model, Cost(a.Spend), Tokens(a.Spend))
}

func gateResults(records []evidence.Record) string {
	var results []string
	for _, record := range records {
		results = append(results, record.Name+" "+string(record.Result))
	}
	return labelled("gates:", strings.Join(results, ", "))
}

// add makes a row of the lines that are not empty. Each stays one line, so that none can forge the next.
func (s *Summary) add(label string, lines ...string) {
	var kept []string
	for _, line := range lines {
		if line = text.Line(line, 2*sentence); line != "" {
			kept = append(kept, line)
		}
	}
	if len(kept) > 0 {
		s.Rows = append(s.Rows, [2]string{label, strings.Join(kept, "\n")})
	}
}

// few words the first n of items, and counts the rest.
func few[T any](n int, items []T, word func(T) string) (lines []string) {
	for _, item := range items[:min(n, len(items))] {
		lines = append(lines, word(item))
	}
	if len(items) > n {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-n))
	}
	return lines
}

func sha256[T ~string](digest T) string {
	if digest == "" {
		return ""
	}
	return "sha256:" + string(digest)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}
