// Package effort estimates how long a person would have taken over a run's change. An estimate is a guess until
// a team's own recorded hours bear its method out, and its label says which. What cannot be estimated is nil, never zero.
package effort

import (
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
)

// The methods.
const (
	ByHeuristic = "heuristic"
	ByModel     = "model"
)

// Revision must rise with any change to the heuristic, or to what a model is told. A calibration holds for only one.
const Revision = 1

// Label says whether recorded hours have borne a method out.
type Label string

// The labels.
const (
	Uncalibrated Label = "uncalibrated"
	Calibrated   Label = "calibrated"
)

// Estimator is what makes estimates, and so what is calibrated.
type Estimator struct {
	Method   run.Nullable[string] `json:"method"`
	Model    run.Nullable[string] `json:"model"` // null for the heuristic
	Revision int                  `json:"revision,omitempty"`
}

// Estimate is a receipt's effort_estimate.
type Estimate struct {
	Hours *float64 `json:"hours"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	Estimator
	Inputs run.Nullable[string] `json:"inputs_hash"`
	Label  Label                `json:"label"`
	// Note says why there are no hours, or why they are not from the model that the contract names.
	Note   string   `json:"note,omitempty"`
	Change Identity `json:"change,omitzero"`
}

// Identity is what a sum knows the same work by, when it meets it in another run.
type Identity struct {
	Hash  string   `json:"sha256"` // of the lines added and removed, so it outlasts a rebase
	Paths []string `json:"paths"`  // the first of the files that a person would have written
}

// Known reports whether there are hours. A receipt of an earlier release has no Estimate at all.
func (e *Estimate) Known() bool { return e != nil && e.Hours != nil }

// Unknown is the estimate where there can be none.
func Unknown(why string) *Estimate { return &Estimate{Label: Uncalibrated, Note: why} }

// Of estimates some work: as a model has, if one was asked and could be read, and else by the heuristic.
func Of(w Work, asked *run.Estimation) *Estimate {
	hours := heuristic(w)
	e := &Estimate{
		Estimator: Estimator{Method: run.Known(ByHeuristic), Revision: Revision},
		Inputs:    run.Known(plan.Hash(w)), Label: Uncalibrated, Change: w.identity(),
	}
	if asked != nil && asked.Hours != nil {
		hours, e.Inputs, e.Estimator = *asked.Hours, run.Known(asked.Inputs), Estimator{run.Known(ByModel), run.Known(asked.Model), asked.Revision}
	} else if asked != nil {
		e.Note = "the heuristic stands in for " + asked.Model + ": " + asked.Unread
	}
	e.Hours, e.Low, e.High = &hours.Likely, &hours.Low, &hours.High
	return e
}
