// Package council reads what reviewers say of a tree, and makes one gate's record of it. It is pure.
//
// That record can refuse a tree or put it in doubt. It is the last, so it can never make up for another.
package council

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
)

// Gate is the council's place among a run's gates.
var Gate = run.GateStep{Name: run.ReviewGate, Title: "review", Criterion: "no reviewer has a critical or high finding", Applies: true}

var (
	severities = []string{"critical", "high", "medium", "low"}
	// penalties are what a finding that does not block takes from its reviewer's score of 1.
	penalties = map[string]float64{"medium": 0.2, "low": 0.05}
)

func gravity(o run.Objection) int { return slices.Index(severities, o.Severity) }

// Seats gives the steps of the reviewers of an attempt.
func Seats(c *run.Council, attempt int) (steps []run.Step) {
	for i, r := range c.Reviewers {
		steps = append(steps, run.Step{N: run.Seat(attempt, i+1), Agent: r.Agent, Model: r.Model, Round: attempt, Reviewer: i + 1})
	}
	return steps
}

// Weigh takes an opinion from each reviewer, in their order.
func Weigh(c *run.Council, tree string, opinions []run.Opinion) evidence.Record {
	record := evidence.Record{
		Name: Gate.Name, Tree: tree, Applied: true, Criterion: Gate.Criterion, Result: evidence.Pass, Findings: []evidence.Finding{},
		NotShown: []string{"A review is an opinion. That a reviewer found nothing does not show that there is nothing to find."},
	}
	var blockers, doubts, notes []evidence.Finding
	var sum, weights float64
	for i, opinion := range opinions {
		record.Cost, record.Tokens, record.Seconds = record.Cost+opinion.Cost, record.Tokens+opinion.TokensUsed(), max(record.Seconds, opinion.Duration.Seconds())
		score := 1.0
		for _, o := range opinion.Objections {
			finding := evidence.Finding{ID: o.ID, Weight: evidence.Note, Message: fmt.Sprintf("%s (%s): %s", opinion.Reviewer, o.Severity, o.Message), Path: o.Path, Line: o.Line}
			switch score -= penalties[o.Severity]; {
			case o.Grave():
				finding.Weight = evidence.Blocking
				blockers = append(blockers, finding)
			case c.Reviewers[i].Confirms:
				finding.Weight = evidence.Doubt
				doubts = append(doubts, finding)
			default:
				notes = append(notes, finding)
			}
		}
		if opinion.Unread != "" {
			doubts = append(doubts, evidence.Finding{
				ID: opinion.Reviewer + "-unread", Weight: evidence.Doubt, Message: fmt.Sprintf("the review of %s is inconclusive: %s", opinion.Reviewer, opinion.Unread),
			})
		}
		sum, weights = sum+c.Reviewers[i].Weight*max(0, score), weights+c.Reviewers[i].Weight
	}
	switch record.Findings = append(record.Findings, slices.Concat(blockers, doubts, notes)...); {
	case len(blockers) > 0:
		record.Result, record.ChangedOutcome, record.Score = evidence.Fail, true, new(0.0)
	case len(doubts) > 0:
		record.Result, record.ChangedOutcome = evidence.Inconclusive, true
	default:
		record.Score = new(math.Round(sum/weights*1000) / 1000)
	}
	return record
}

// Feedback is what the next attempt is told of a record that blocks.
func Feedback(record evidence.Record) string {
	lines := []string{"The checks pass, but reviewers object:"}
	for _, f := range record.Findings {
		if f.Weight == evidence.Blocking {
			lines = append(lines, Bullet(f.ID, f.Path, f.Line, f.Message))
		}
	}
	return strings.Join(lines, "\n")
}

// Bullet is a finding on one line.
func Bullet(id, path string, line int, message string) string {
	switch {
	case line > 0:
		message += fmt.Sprintf(" (%q, line %d)", path, line)
	case path != "":
		message += fmt.Sprintf(" (%q)", path)
	}
	return fmt.Sprintf("- [%s] %s", id, message)
}

// Earlier gives what one reviewer has blocked a run's trees for, so that it can say when it finds the same again.
func Earlier(s *run.Status, reviewer string) (objections []run.Objection) {
	for _, a := range s.Attempts {
		for _, opinion := range a.Opinions {
			for _, o := range opinion.Objections {
				if opinion.Reviewer == reviewer && !a.Void && o.Grave() && !slices.ContainsFunc(objections, func(e run.Objection) bool { return e.ID == o.ID }) {
					objections = append(objections, o)
				}
			}
		}
	}
	return objections[max(0, len(objections)-2*mostFindings):]
}
