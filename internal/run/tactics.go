package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
)

// Tactics are a contract's, as far as decisions need them. The zero value is the plain ladder.
type Tactics struct {
	Route       bool        `json:"route,omitempty"`
	Clusters    *Clustering `json:"clusters,omitempty"`
	VerifyEvery Seconds     `json:"verify_every_s,omitzero"`
	StallAfter  int         `json:"stall_after,omitempty"` // zero: 2
	Council     *Council    `json:"review,omitempty"`
	Memory      bool        `json:"memory,omitempty"`
}

// Clustering bounds how failures are split.
type Clustering struct {
	Max      int `json:"max"`
	MinTests int `json:"min_tests"`
}

// Route is where a run has chosen to begin.
type Route struct {
	Rung int    `json:"rung"`
	Why  string `json:"why"`
}

// Partition is how a run has split its failures.
type Partition struct {
	Clusters []Cluster `json:"groups"`
	Why      string    `json:"why"`
	Conflict string    `json:"conflict,omitempty"` // the files in which their trees could not be merged
}

// Cluster is some failures with a likely root cause in common.
type Cluster struct {
	Where    string       `json:"where"`
	Failures int          `json:"failures"`
	Brief    store.Digest `json:"brief_sha256"` // their names and diagnostics, for its agent
}

// ReviewGate is the council's. It is the last, and the only one that costs money.
const ReviewGate = "review"

// Council is who reviews a change, and on what terms.
type Council struct {
	Reviewers []Reviewer `json:"reviewers"`
	Budget    money.USD  `json:"budget_usd,omitempty"` // for one review by all; zero: the default
	Timeout   Seconds    `json:"timeout_s"`
}

// Reviewer is one seat of a Council.
type Reviewer struct {
	// Confirms means that it has one question, so that any finding at all leaves its answer in doubt.
	Confirms bool    `json:"confirms,omitempty"`
	Name     string  `json:"name"`
	Agent    string  `json:"agent"`
	Model    string  `json:"model,omitempty"`
	Priced   bool    `json:"priced,omitempty"`
	Weight   float64 `json:"weight"`
}

// Priced reports whether a review can cost money. No council costs none.
func (c *Council) Priced() bool {
	return c != nil && slices.ContainsFunc(c.Reviewers, func(r Reviewer) bool { return r.Priced })
}

// Seat is the number under which a reviewer of an attempt keeps the records that any agent has. No attempt has it.
func Seat(attempt, reviewer int) int { return attempt*1000 + reviewer }

// Opinion is what one reviewer made of one tree, or the grill of an objective.
type Opinion struct {
	Reviewer   string      `json:"reviewer"`
	Model      string      `json:"model,omitempty"`
	Objections []Objection `json:"findings"`
	Unread     string      `json:"unread,omitempty"` // why there is no reply that could be read
	Spend
	Draw
	Duration Seconds `json:"duration_s"`
}

// Objection is a reviewer's finding.
type Objection struct {
	ID       string `json:"id"` // the same whenever its reviewer finds it again
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Path     string `json:"path,omitempty"`
	Line     int    `json:"line,omitempty"`
	Check    string `json:"check,omitempty"` // of the grill's: a command that passes once the finding is met
}

// Errand is the work of an agent that runs beside others, in a child workflow.
type Errand struct {
	AgentTask
	Gates []GateStep `json:"gates,omitempty"` // those that the child is to run
}

// Report is all that such a child returns. Its logs stay in the store.
type Report struct {
	Attempt Attempt `json:"attempt,omitzero"`
	Opinion Opinion `json:"opinion,omitzero"`
	Elapsed Seconds `json:"elapsed_s"`       // of the run, by the child's end
	Fault   string  `json:"fault,omitempty"` // what broke it off
}

// ErrandID names the workflow of the agent with this number. No run's id has a slash.
func ErrandID(id string, n int) string { return fmt.Sprintf("%s/%d", id, n) }

// OfWorkflow gives the run that a workflow is, or is an errand of.
func OfWorkflow(workflow string) (id string) {
	id, _, _ = strings.Cut(workflow, "/")
	return id
}

// Abreast gives the agents that are at work side by side: reviewers, candidates or those of clusters.
func (s *Status) Abreast() []Step {
	if len(s.Reviewing) > 0 || len(s.Round) == 0 || s.Round[0].N <= len(s.Attempts) {
		return s.Reviewing
	}
	return s.Round
}

// Rounds groups attempts that were made side by side. Any other is a round by itself.
func Rounds(attempts []Attempt) (rounds [][]Attempt) {
	for len(attempts) > 0 {
		n := 1
		for n < len(attempts) && attempts[n].Began() == attempts[0].Began() {
			n++
		}
		rounds, attempts = append(rounds, attempts[:n:n]), attempts[n:]
	}
	return rounds
}

// Began is the number of the first attempt of the step's round.
func (s Step) Began() int { return cmp.Or(s.Round, s.N) }

// Reviewed is the council's record of the attempt's tree, if it has one.
func (a Attempt) Reviewed() (evidence.Record, bool) {
	if n := len(a.Gates); n > 0 && a.Gates[n-1].Name == ReviewGate {
		return a.Gates[n-1], true
	}
	return evidence.Record{}, false
}

// WithReview is what the attempt has spent, and its reviewers.
func (a Attempt) WithReview() Spend {
	spend := a.Spend
	for _, opinion := range a.Opinions {
		spend = spend.Plus(opinion.Spend)
	}
	return spend
}
