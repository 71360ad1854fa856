package run

import "slices"

// Recipe is what kind of work a run of Repair does. The zero value repairs a failing check.
type Recipe string

// The recipes in which nothing needs to fail first.
const (
	Implement Recipe = "implement"
	Heal      Recipe = "heal"
	// Amend meets a comment on a pull request. No contract names it: such a comment does.
	Amend Recipe = "amend"
)

// Phase is a part of Heal.
type Phase string

// The phases.
const (
	Capture   Phase = "capture"
	Stabilise Phase = "stabilise"
	Isolate   Phase = "isolate"
	Modernise Phase = "modernise"
	Validate  Phase = "validate"
)

// Phases are in the order that they come.
var Phases = []Phase{Capture, Stabilise, Isolate, Modernise, Validate}

// Edits reports whether agents work in the phase.
func (p Phase) Edits() bool { return p == Stabilise || p == Isolate || p == Modernise }

// Next is the phase after one that edits.
func (p Phase) Next() Phase { return Phases[slices.Index(Phases, p)+1] }

// Stage is how far a run has got with a phase.
type Stage struct {
	Phase   Phase      `json:"phase"`
	State   StageState `json:"state"`
	Attempt int        `json:"attempt,omitempty"` // that ended it
}

// StageState is what has become of a phase.
type StageState string

// The states of a phase.
const (
	Pending   StageState = "pending"
	Begun     StageState = "begun"
	Done      StageState = "done"
	Unchanged StageState = "unchanged" // its agent found nothing to do
	Stalled   StageState = "stalled"   // none of its attempts was accepted
	Skipped   StageState = "skipped"   // since an earlier one stalled
)
