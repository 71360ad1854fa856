// Package evidence is the one shape in which every gate reports on a tree.
package evidence

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
)

// Result is what a gate concluded.
type Result string

// Only Pass counts for a tree. Skipped is for a gate that does not apply or is turned off.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
	Skipped      Result = "skipped"
)

// Weight is what a finding does to a candidate.
type Weight string

// Blocking refuses it, Doubt asks for a person's review, and a Note changes nothing.
const (
	Blocking Weight = "blocking"
	Doubt    Weight = "doubt"
	Note     Weight = "note"
)

// Finding is one thing that a gate found. Its message is for the user, never for an agent.
type Finding struct {
	ID        string `json:"id,omitempty"` // GATE-N: names it among the findings on one tree
	Weight    Weight `json:"weight"`
	Message   string `json:"message"`
	Integrity bool   `json:"integrity,omitempty"` // the candidate changed what judges it
	Path      string `json:"path,omitempty"`      // in the tree
	Line      int    `json:"line,omitempty"`      // of the candidate's file, from 1
	Diff      string `json:"diff,omitempty"`      // of an output: a few lines, the old after - and the new after +
}

// At gives a finding its place.
func (f *Finding) At(path string, line int) {
	if path != "" {
		f.Path, f.Line = path, line
	}
}

// Record is one gate's report on one tree. It is small enough for a workflow's history.
type Record struct {
	Name           string    `json:"name"`
	Tree           string    `json:"tree"`
	Applied        bool      `json:"applied"`
	Criterion      string    `json:"criterion"`
	Result         Result    `json:"result"`
	Findings       []Finding `json:"findings"`
	Seconds        float64   `json:"duration_s"`
	Tokens         int64     `json:"tokens"`
	Cost           money.USD `json:"cost_usd"`
	ChangedOutcome bool      `json:"changed_outcome"`
	// Advances means that the gate asks something which is false of the base, and true of this tree.
	Advances bool `json:"advances,omitempty"`
	// Score is the council's, from 0 to 1. It changes nothing.
	Score *float64 `json:"score,omitempty"`
	// App is what the boot gate saw of an app that started.
	App *App `json:"app,omitempty"`
	// NotShown says what a reader might take this record to show, and it does not.
	NotShown []string `json:"not_shown,omitempty"`

	Distance    Distance     `json:"distance,omitzero"`
	Fingerprint string       `json:"fingerprint,omitempty"` // the same for the same failure
	Feedback    store.Digest `json:"feedback,omitempty"`    // all that an agent may be told
	Log         store.Digest `json:"log,omitempty"`         // all that the checks printed
	Observed    store.Digest `json:"observed,omitempty"`    // what they did test by test, for later gates
}

// App is an app that started, and what it answered.
type App struct {
	Start      string       `json:"start"` // the command, less the values of variables
	Port       int          `json:"port"`
	Health     string       `json:"health"`
	Status     int          `json:"status"`
	Page       string       `json:"page,omitempty"`       // the path that Screenshot is of
	Screenshot store.Digest `json:"screenshot,omitempty"` // a PNG
}

// Distance is how far a tree is from passing.
type Distance struct {
	// Broken means that no test got to give a result. One compiler error can hide any number of
	// failing tests, so a broken tree is further off than any that is not.
	Broken  bool `json:"broken,omitempty"`
	Failing int  `json:"failing"` // tests or diagnostics
}

// Unranked is the distance of a tree that hides its tests or builds nothing, which no attempt must start from.
var Unranked = Distance{Broken: true, Failing: 1 << 20}

// Plus is the distance of two checks together.
func (d Distance) Plus(e Distance) Distance {
	return Distance{d.Broken || e.Broken, d.Failing + e.Failing}
}

// Compare is negative when d is the closer to passing.
func (d Distance) Compare(e Distance) int {
	switch {
	case d.Broken == e.Broken:
		return cmp.Compare(d.Failing, e.Failing)
	case d.Broken:
		return 1
	default:
		return -1
	}
}

// Blocks reports whether the record refuses its tree. So does any result that it cannot vouch for.
func (r Record) Blocks() bool {
	return !slices.Contains([]Result{Pass, Inconclusive, Skipped}, r.Result) ||
		slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Weight == Blocking })
}

// Violation reports whether the tree changed what judges it.
func (r Record) Violation() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Integrity })
}

// Messages lists the findings of one weight.
func (r Record) Messages(weight Weight) (messages []string) {
	for _, f := range r.Findings {
		if f.Weight == weight {
			messages = append(messages, f.Message)
		}
	}
	return messages
}

// NotApplied is the record of a gate that has nothing to say in a run.
func NotApplied(name, criterion, tree string) Record {
	return Record{Name: name, Tree: tree, Criterion: criterion, Result: Skipped, Findings: []Finding{}}
}
