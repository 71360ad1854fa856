package run

import (
	"slices"

	"github.com/proofloop/proofloop/internal/money"
)

const (
	// GrillGate holds a tree to what the grill found.
	GrillGate = "grill"
	// GrillSeat is the number under which the grill keeps the records that any agent has. No reviewer has it.
	GrillSeat = 1000
)

// Grill is the agent that attacks a run's objective before any work, and its terms.
type Grill struct {
	Agent   string    `json:"agent"`
	Model   string    `json:"model,omitempty"`
	Priced  bool      `json:"priced,omitempty"`
	Budget  money.USD `json:"budget_usd,omitempty"` // zero: a fifth of the run's
	Timeout Seconds   `json:"timeout_s"`
}

// Step is the grill's place among a run's agents.
func (g Grill) Step() Step { return Step{N: GrillSeat, Agent: g.Agent, Model: g.Model, Grills: true} }

// Grave reports whether a finding stands in a tree's way.
func (o Objection) Grave() bool { return o.Severity == "critical" || o.Severity == "high" }

// Required are the grave findings of a grill that have a check, which a tree must pass. No grill has none.
func (o *Opinion) Required() []Objection {
	return o.grave(func(f Objection) bool { return f.Check != "" })
}

// Assumptions are its other grave findings, which a person must acknowledge.
func (o *Opinion) Assumptions() []Objection {
	return o.grave(func(f Objection) bool { return f.Check == "" })
}

func (o *Opinion) grave(keep func(Objection) bool) []Objection {
	if o == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.Objections), func(f Objection) bool { return !f.Grave() || !keep(f) })
}

// Acknowledgement is a person's approval of the grill's assumptions, or nil. It outlasts any revision, as they do.
func (s *Status) Acknowledgement() *Reply {
	for _, r := range s.Requests {
		if r.Topic == OnAssumptions && r.Reply != nil && !r.Denied() {
			return r.Reply
		}
	}
	return nil
}
