// Package batch decides what a benchmark does next, and what a trial comes to. It is pure.
//
// Workflows call it, so a change to any decision here changes how old histories replay.
package batch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
)

// Form is how a trial is played.
type Form string

// The forms.
const (
	Repair Form = "repair" // the whole loop, and then the grader
	Lone   Form = "lone"   // one run of an agent on a repo, and then the grader
	Harbor Form = "harbor" // the steps of a Harbor task
)

// Ticket is all that a trial's workflow is given.
type Ticket struct {
	trial.Slot
	Form Form           `json:"form"`
	Tags []string       `json:"tags,omitempty"`
	Run  run.Submission `json:"run"`
	// Patience is the most that grading can take, or all of a Harbor step but its agent.
	Patience run.Seconds `json:"patience_s"`
	// Unmetered means that its agent could pay for a model that the gateway never sees.
	Unmetered bool      `json:"unmetered,omitempty"`
	Then      *run.Task `json:"then,omitempty"` // the trial that is likely to take its place
}

// Title names the trial in Temporal's timeline.
func (t Ticket) Title() string {
	return fmt.Sprintf("%.100s · %.30s · trial %d", t.Task, t.Arm, t.Trial)
}

// Page is some tickets. A benchmark holds one page at a time, however many trials it has.
type Page struct {
	Tickets []Ticket     `json:"tickets"`
	Next    store.Digest `json:"next,omitempty"`
}

func (t Ticket) priced() bool {
	return t.Run.Tactics.Council.Priced() || slices.ContainsFunc(t.Run.Ladder, func(r run.Rung) bool { return r.Priced })
}

// Landing is what a trial's workflow returns, however it went.
type Landing struct {
	Trial trial.Trial `json:"trial"`
	Spend run.Spend   `json:"spend"`
	run.Draw
}

// Report is a benchmark's status, and the last trials that it counts.
type Report struct {
	Status run.Status    `json:"status"`
	Trials []trial.Trial `json:"trials"`
}

// Snapshot is a Report that later landings do not change.
func Snapshot(s *run.Status, last []trial.Trial) Report {
	r, at := Report{*s, slices.Clone(last)}, *s.Standing
	at.InFlight, at.Recent, at.Peaks = slices.Clone(at.InFlight), slices.Clone(at.Recent), maps.Clone(at.Peaks)
	r.Status.Standing = &at
	return r
}
