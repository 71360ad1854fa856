package run

import (
	"slices"

	"github.com/proofloop/proofloop/internal/store"
)

// Revision is a change that a person has made to a run's contract. Nothing else ever changes it.
type Revision struct {
	N int `json:"n"` // from 1
	Signature
	Limits Limits       `json:"limits"`
	Plan   store.Digest `json:"plan"`
	Was    Terms        `json:"was"`
	// Attempts and Requests are how many had begun by then.
	Attempts int `json:"after_attempts"`
	Requests int `json:"after_requests,omitempty"`

	// The rest is for one that reopens a run.
	Reopens *Ending `json:"reopens,omitempty"`
	Voids   bool    `json:"voids_evidence,omitempty"` // it changed what judges a tree
	// Carries is the attempt whose tree is judged again before any agent runs. Rung is where the ladder
	// goes on, and Continues whether the conversation does.
	Carries   int  `json:"carries,omitempty"`
	Rung      int  `json:"rung,omitempty"`
	Continues bool `json:"continues,omitempty"`
	// Replaces is how many rungs it leaves behind, by giving the run new ones.
	Replaces int `json:"replaces_rungs,omitempty"`
}

// Terms are what a Revision changes.
type Terms struct {
	Limits Limits       `json:"limits"`
	Plan   store.Digest `json:"plan"`
}

// Raised gives the higher of each limit. A run with no limit on tokens keeps none.
func (l Limits) Raised(to Limits) Limits {
	l.Attempts, l.Budget = max(l.Attempts, to.Attempts), max(l.Budget, to.Budget)
	l.RunTimeout.Duration = max(l.RunTimeout.Duration, to.RunTimeout.Duration)
	if l.Tokens > 0 {
		l.Tokens = max(l.Tokens, to.Tokens)
	}
	return l
}

// Revise records a revision, and puts its terms in force.
func (s *Status) Revise(r Revision) {
	r.N, r.Was, r.Attempts, r.Requests = len(s.Revisions)+1, Terms{s.Limits, s.Plan}, len(s.Attempts), len(s.Requests)
	if s.Current != nil {
		r.Attempts = max(r.Attempts, s.Current.N)
	}
	s.Limits, s.Plan, s.Revisions = r.Limits, r.Plan, append(slices.Clip(s.Revisions), r)
}

// Reopen is Revise for a run that has ended. Its status is then that from which a new workflow goes on.
func (s *Status) Reopen(r Revision) {
	r.Reopens = new(s.Ending)
	s.Revise(r)
	s.State, s.Ending, s.Receipt, s.Leg = Preparing, Ending{}, Nullable[string]{}, s.Leg+1
}

// Reopening is the latest revision that reopened the run. If none has, it is the zero one.
func (s *Status) Reopening() Revision {
	for _, r := range slices.Backward(s.Revisions) {
		if r.Reopens != nil {
			return r
		}
	}
	return Revision{}
}

// RevisedSince reports whether the terms have changed since an attempt was granted its allowance.
func (s *Status) RevisedSince(a Attempt) bool {
	return slices.ContainsFunc(s.Revisions, func(r Revision) bool { return r.Attempts >= a.N })
}

// MostAttempts is the number of the last attempt that the limits allow.
func (s *Status) MostAttempts() int {
	most := s.Limits.Attempts
	for _, a := range s.Attempts {
		if a.Uncounted {
			most++
		}
	}
	return most
}
