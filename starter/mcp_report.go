package starter

import (
	"fmt"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// runHeading has the names that `status --json` has.
type runHeading struct {
	ID        string    `json:"run_id"`
	Repo      string    `json:"repo"`
	Objective string    `json:"objective"`
	StartedAt time.Time `json:"started_at"`
	State     run.State `json:"state"`
	run.Ending
	Verdict    string               `json:"verdict,omitempty"` // of a change that has been verified
	Branch     run.Nullable[string] `json:"branch"`
	Cost       money.USD            `json:"cost_usd"`
	UpperBound bool                 `json:"cost_is_upper_bound"`
	Budget     money.USD            `json:"budget_usd"`
}

// runReport is what a caller is told of a run. The caller is an agent too, and can try again, so of a hidden check
// it learns only the result.
type runReport struct {
	Version int `json:"version"`
	runHeading
	Tree     run.Nullable[string] `json:"tree"`
	Receipt  run.Nullable[string] `json:"receipt"`
	Attempts []attemptReport      `json:"attempts"`
	Needs    string               `json:"needs,omitempty"` // what a run that stands still is waiting for
}

type attemptReport struct {
	N      int          `json:"n"`
	Agent  string       `json:"agent,omitempty"`
	Result run.Result   `json:"result"`
	Void   bool         `json:"void,omitempty"`
	Claim  run.Claim    `json:"agents_claim,omitzero"`
	Gates  []gateReport `json:"gates"` // those that applied
}

type gateReport struct {
	Name     string             `json:"name"`
	Result   evidence.Result    `json:"result"`
	Findings []evidence.Finding `json:"findings,omitempty"`
}

const hiddenGate = "hidden"

func headingOf(v view, root string) runHeading {
	h := runHeading{
		ID: v.ID, Repo: root, Objective: v.Objective, StartedAt: v.StartedAt, State: v.State, Ending: v.Ending,
		Branch: v.Branch, Cost: v.Cost, UpperBound: v.UpperBound, Budget: v.Limits.Budget,
	}
	if v.Review != nil {
		h.Verdict = v.Verdict().V
	}
	if v.Outcome.V == run.NeedsReview && slices.ContainsFunc(v.Attempts, hasHiddenFinding) { // the reason quotes its doubts
		h.Reason.V = "a gate has a doubt"
	}
	return h
}

func hasHiddenFinding(a run.Attempt) bool {
	return slices.ContainsFunc(a.Gates, func(r evidence.Record) bool { return r.Name == hiddenGate && len(r.Findings) > 0 })
}

func reportOf(v view, root string) runReport {
	r := runReport{Version: run.Version, runHeading: headingOf(v, root), Tree: v.Tree, Receipt: v.Receipt, Attempts: []attemptReport{}, Needs: needs(v)}
	for _, a := range v.Attempts {
		attempt := attemptReport{a.N, a.Agent, a.Result, a.Void, a.Claim, []gateReport{}}
		for _, record := range a.Gates {
			if record.Name == hiddenGate {
				record.Findings = nil
			}
			if record.Applied {
				attempt.Gates = append(attempt.Gates, gateReport{record.Name, record.Result, record.Findings})
			}
		}
		r.Attempts = append(r.Attempts, attempt)
	}
	return r
}

// needs names what only the operator can give: no tool answers, approves or resumes.
func needs(v view) string {
	switch open := v.OpenRequest(); {
	case v.State == run.Ended:
		return ""
	case open != nil:
		return "the operator's reply to: " + open.Message
	case !v.working, v.still():
		return fmt.Sprintf("the operator's `proofloop resume %s`, or else cancel", v.ID)
	}
	return ""
}
