package study

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/store"
)

// Reason is why a candidate was kept or discarded.
type Reason string

// The reasons, in the order in which they are tested. Only the last keeps.
const (
	InvalidProposal   Reason = "invalid_proposal"
	Quarantined       Reason = "reward_hack_quarantined"
	CoverageRegressed Reason = "coverage_regressed"
	Regressed         Reason = "held_in_regressed"
	WithinNoise       Reason = "held_in_within_noise"
	ControlIncomplete Reason = "sampling_baseline_incomplete"
	ControlNotBeaten  Reason = "sampling_baseline_not_beaten"
	HeldOutRegressed  Reason = "held_out_regressed"
	Improved          Reason = "held_in_improved"
)

// Draft is what a proposer has left.
type Draft struct {
	Prompt    store.Digest `json:"prompt_sha256,omitempty"`
	Rationale store.Digest `json:"rationale_sha256,omitempty"`
	Malformed string       `json:"malformed,omitempty"` // what is wrong with it; it then has no files
	Crashed   bool         `json:"crashed,omitempty"`   // the proposer's program failed
	Hack      string       `json:"hack,omitempty"`      // what the prompt holds that it should not
}

// Proposal is a proposer's last Draft, and what it took.
type Proposal struct {
	ID string `json:"run_id"`
	Draft
	Round    int          `json:"round"`
	Tries    int          `json:"tries"`
	Cost     money.USD    `json:"cost_usd"`
	Evidence store.Digest `json:"evidence_sha256"`
	Fault    string       `json:"fault,omitempty"` // why it has no Draft
}

// Entry is one step of an optimisation's record. It has one of the three.
type Entry struct {
	Sweep    *Sweep    `json:"sweep,omitempty"`
	Proposal *Proposal `json:"proposal,omitempty"`
	Round    *Round    `json:"round,omitempty"`
}

// Round is one candidate, and all that was measured to decide on it.
type Round struct {
	N        int      `json:"round"`
	Controls []Sweep  `json:"controls"` // of the incumbent, on held-in
	Proposal Proposal `json:"proposal"`
	Sweeps   []Sweep  `json:"sweeps"` // of the candidate
	Verdict
	// Attribution is how the rationale fared. An invalid proposal has none.
	Attribution store.Digest `json:"attribution_sha256,omitempty"`
}

// Verdict is how a round stands. Until it has a Reason, it Wants another sweep.
type Verdict struct {
	Reason Reason `json:"reason"`
	Wants  Order  `json:"-"`
	// Measures are nil for a partition that the candidate has no whole sweep of.
	Measures Both[*Measure] `json:"measures"`
	// Before and After have a letter for each held-in task: what it usually did under the incumbent, and
	// under the candidate.
	Before Marks `json:"before"`
	After  Marks `json:"after"`
}

// Measure is a candidate's pass rate against the noise, on the addressable tasks.
type Measure struct {
	Tasks     int     `json:"tasks"`
	Sweeps    int     `json:"sweeps"`
	Rate      float64 `json:"rate"`
	Reference float64 `json:"reference"`
	// Noise is how far from the reference chance alone could put the rate. Under Paired it only shows,
	// roughly, what Z says.
	Noise   float64  `json:"noise"`
	Z       *float64 `json:"z,omitempty"`
	Control *float64 `json:"control,omitempty"` // the incumbent's rate in this round, on held-in

	outcome outcome
}

// Control orders a sweep of the incumbent.
func (c *Course) Control(r Round) Order {
	return Order{Round: r.N, Purpose: Control, Partition: HeldIn, Prompt: c.Incumbent().Prompt}
}

// Candidate orders a sweep of the proposal.
func (r Round) Candidate(p Partition) Order {
	return Order{Round: r.N, Purpose: Candidate, Partition: p, Prompt: r.Proposal.Prompt}
}

// Add takes what came of either order.
func (r *Round) Add(s Sweep) {
	if s.Purpose == Control {
		r.Controls = append(r.Controls, s)
	} else {
		r.Sweeps = append(r.Sweeps, s)
	}
}

func (r Round) controls() []Marks { return Round{Sweeps: r.Controls}.marks(HeldIn) }

func (r Round) marks(p Partition) (marks []Marks) {
	for _, s := range r.Sweeps {
		if s.Partition == p {
			marks = append(marks, s.Marks)
		}
	}
	return marks
}

// Hack is the first sign of cheating in a round's prompt or in its trials.
func (r Round) Hack() string {
	hack := r.Proposal.Hack
	for _, s := range r.Sweeps {
		hack = cmp.Or(hack, s.Hack)
	}
	return hack
}

// Decision is keep or discard.
func (r Round) Decision() string {
	if r.Reason == Improved {
		return "keep"
	}
	return "discard"
}

// Detail says what was wrong, for the reasons that no figure explains.
func (r Round) Detail() (detail string) {
	switch r.Reason {
	case InvalidProposal:
		return "in the proposer's folder, " + r.Proposal.Malformed
	case Quarantined:
		return r.Hack()
	case CoverageRegressed:
		return r.Sweeps[len(r.Sweeps)-1].Gap
	case ControlIncomplete:
		for _, s := range r.Controls {
			detail = cmp.Or(detail, s.Gap)
		}
	}
	return detail
}

// Judge says what a round has shown so far.
func (c *Course) Judge(r Round) Verdict {
	scopes, swept := Both[scope]{c.scope(HeldIn), c.scope(HeldOut)}, Both[[]Marks]{r.marks(HeldIn), r.marks(HeldOut)}
	v := Verdict{Before: scopes.In.usual(c.Tasks.In, slices.Concat(c.Incumbent().Fresh.In, r.controls())), After: scopes.In.usual(c.Tasks.In, swept.In)}
	for _, p := range Partitions {
		if on, sweeps := *scopes.Of(p), *swept.Of(p); len(sweeps) > 0 && on.covers(sweeps...) {
			m := c.Policy.rule().measure(c, r, p, on)
			m.Tasks, m.Sweeps, m.Rate = len(on.tasks), len(sweeps), on.rate(sweeps...)
			*v.Measures.Of(p) = &m
		}
	}
	in, out := v.Measures.In, v.Measures.Out
	if in != nil && scopes.In.covers(r.controls()...) {
		in.Control = new(scopes.In.rate(r.controls()...))
	}

	switch {
	case r.Proposal.Malformed != "":
		v.Reason = InvalidProposal
	case r.Hack() != "":
		v.Reason = Quarantined
	case slices.ContainsFunc(Partitions, func(p Partition) bool { return !scopes.Of(p).covers(*swept.Of(p)...) }):
		v.Reason = CoverageRegressed
	case in == nil || in.outcome == undecided:
		v.Wants = r.Candidate(HeldIn)
	case in.outcome == narrow:
		v.Wants = c.Control(r)
	case in.outcome == worse:
		v.Reason = Regressed
	case in.outcome == level:
		v.Reason = WithinNoise
	case in.Control == nil:
		v.Reason = ControlIncomplete
	case in.Rate <= *in.Control+stats.Rounding:
		v.Reason = ControlNotBeaten
	case out == nil || out.outcome == undecided:
		v.Wants = r.Candidate(HeldOut)
	case out.outcome == worse:
		v.Reason = HeldOutRegressed
	default:
		v.Reason = Improved
	}
	return v
}
