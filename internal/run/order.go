package run

import (
	"cmp"
	"time"
)

// OrderSignal names the signal that carries an Order. Pausing and resuming share it, so that they are obeyed
// in the order given, however many wait for a worker.
const OrderSignal = "order"

// RestedSignal is how a sweep or a proposer tells its optimisation that it has paused.
const RestedSignal = "rested"

// The kinds of Order.
const (
	PauseOrder  = "pause"
	ResumeOrder = "resume"
)

// Order is an operator's word to a run that has not ended.
type Order struct {
	Kind string `json:"order"`
	By   string `json:"by,omitempty"`
	Now  bool   `json:"now,omitempty"` // of a pause: in the middle of a step
	// A resume may raise limits, and say whether there is now a terminal to ask at.
	Raise    Limits `json:"raise,omitzero"`
	Terminal *bool  `json:"terminal,omitempty"`
}

// Signature is who did something, by their own account, and when.
type Signature struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// Pause is an order to pause that stands. The run's state says whether it has got there.
type Pause struct {
	Signature
	Now bool `json:"now,omitempty"`
}

// Obey applies an order that arrived at this time.
func (s *Status) Obey(o Order, at time.Time) {
	signed := Signature{o.By, at}
	switch o.Kind {
	case PauseOrder:
		s.Pause = &Pause{signed, o.Now || s.PausesNow()}
	case ResumeOrder:
		s.Pause, s.Terminal = nil, *cmp.Or(o.Terminal, &s.Terminal)
		if raised := s.Limits.Raised(o.Raise); raised != s.Limits {
			s.Revise(Revision{Signature: signed, Limits: raised, Plan: s.Plan})
		}
	}
}

// PausesNow reports whether the run is to pause without waiting for a boundary.
func (s *Status) PausesNow() bool { return s.Pause != nil && s.Pause.Now }

// Idle reports whether the run is doing nothing, and will not until a person acts.
func (s *Status) Idle() bool { return s.State == Paused || s.State == Waiting || s.State == Ended }
