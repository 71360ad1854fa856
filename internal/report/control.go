package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Limits words those that a revision can raise.
func Limits(s *run.Status) string {
	if s.Batch != nil || s.Study != nil {
		return "a budget of " + s.Limits.Budget.String()
	}
	return Terms(s)
}

func signature(s run.Signature) string {
	return fmt.Sprintf("by %s at %s", text.Line(s.By, 100), s.At.UTC().Format(time.RFC3339))
}

// Reply says what became of a request that is no longer open.
func Reply(r run.Request) string {
	if r.Reply == nil {
		return text.Line(r.Lapsed, 400)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %s: %s", r.Reply.Decision, signature(r.Reply.Signature), text.Line(r.Reply.Text, 400)), ": ")
}

// Revision says who changed what.
func Revision(r run.Revision) string {
	var changes []string
	note := func(what string, from, to any) {
		if from != to {
			changes = append(changes, fmt.Sprintf("%s from %v to %v", what, from, to))
		}
	}
	was, now := r.Was.Limits, r.Limits
	note("budget", was.Budget, now.Budget)
	note("attempts", was.Attempts, now.Attempts)
	note("tokens", was.Tokens, now.Tokens)
	note("time", text.Duration(was.RunTimeout.Duration), text.Duration(now.RunTimeout.Duration))
	if r.Voids {
		changes = append(changes, "other checks, so the evidence so far is void")
	} else if r.Plan != r.Was.Plan {
		changes = append(changes, "another contract, with the same checks")
	}
	if r.Reopens != nil {
		changes = append(changes, "reopened after "+Outcome(&run.Status{Ending: *r.Reopens}))
	}
	return fmt.Sprintf("revision %d, %s: %s", r.N, signature(r.Signature), strings.Join(changes, "; "))
}

// between is what people were asked, and have changed, after the attempts of one round.
func between(s *run.Status, first, last int) []Line {
	among := func(n int) bool { return first <= n && n <= last }
	return interlude(s, func(r run.Request) bool {
		return (r.Topic == run.OnRung || r.Topic == run.OnAssumptions) && r.Attempt == last+1 || (r.Topic == run.Question || r.Topic == run.Delivery) && among(r.Attempt)
	}, func(r run.Revision) bool { return among(r.Attempts) })
}

// during is what they were asked in attempt n.
func during(s *run.Status, n int) []Line {
	return interlude(s, func(r run.Request) bool { return r.Topic == run.Host && r.Attempt == n }, func(run.Revision) bool { return false })
}

// interlude tells of some requests and revisions, in the order in which they came.
func interlude(s *run.Status, asked func(run.Request) bool, revised func(run.Revision) bool) (lines []Line) {
	revisions := s.Revisions
	tell := func(before int) {
		for ; len(revisions) > 0 && revisions[0].Requests < before; revisions = revisions[1:] {
			if revised(revisions[0]) {
				lines = append(lines, Line{Text: Revision(revisions[0])})
			}
		}
	}
	for _, r := range s.Requests {
		if tell(r.N); !asked(r) {
			continue
		}
		if lines = append(lines, Line{Text: fmt.Sprintf("request %d: %s", r.N, r.Message)}); !r.Open() {
			lines = append(lines, Line{Text: "  " + Reply(r)})
		}
	}
	tell(len(s.Requests) + 1)
	return lines
}
