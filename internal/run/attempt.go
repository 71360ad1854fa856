package run

import (
	"fmt"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Result is what became of an attempt.
type Result string

// The results of an attempt.
const (
	Accepted      Result = "accepted"
	NotAccepted   Result = "failed"
	Rejected      Result = "rejected" // for an integrity violation
	Repeated      Result = "repeated" // its tree was judged before
	CannotSatisfy Result = "cannot_satisfy"
	NeedsInput    Result = "needs_input"
	Submitted     Result = "submitted" // in a trial with no gates: left to the grader
)

// CutShort is the note on an attempt that broke off.
const CutShort = "the attempt was cut short"

// Step places an attempt on the ladder.
type Step struct {
	N     int    `json:"n"`    // from 1
	Rung  int    `json:"rung"` // from 1
	Agent string `json:"agent"`
	Model string `json:"model,omitempty"`
	// Continues means that it goes on with the conversation of the attempt before it.
	Continues bool `json:"continues"`
	// Carries is the earlier attempt whose tree it only brings to be judged again. No agent runs.
	Carries int `json:"carries,omitempty"`
}

// Title names the step in progress lines and in Temporal's timeline.
func (s Step) Title() string {
	if s.Carries > 0 {
		return fmt.Sprintf("attempt %d · the tree of attempt %d, judged again", s.N, s.Carries)
	}
	return fmt.Sprintf("attempt %d · rung %d · %s", s.N, s.Rung, s.Agent)
}

// Claim is an agent's own account of its attempt. It is never evidence.
type Claim struct {
	Kind   string `json:"kind"` // ready, cannot_satisfy or needs_input
	Check  string `json:"check,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fixes are the tests that it predicts to fail without its change, and to pass with it.
	Fixes []string `json:"fixes,omitempty"`
}

// Work is what an agent left behind.
type Work struct {
	Tree        Nullable[string] `json:"tree"` // null: the change was too large to take
	Change      store.Digest     `json:"change,omitempty"`
	Files       int              `json:"files_changed"`
	Claim       Claim            `json:"claim,omitzero"`
	Notes       []string         `json:"notes,omitempty"` // for the user and the next attempt alike
	Refused     bool             `json:"out_of_budget,omitempty"`
	OutOfTokens bool             `json:"out_of_tokens,omitempty"` // it was refused for tokens, not money
	Spend
	Draw
	Duration     Seconds      `json:"duration_s"`
	Prompt       store.Digest `json:"prompt_sha256"`
	SystemPrompt store.Digest `json:"system_prompt_sha256"`
}

// Candidate is the tree that the work left.
func (w Work) Candidate() tree.Candidate { return tree.Candidate{ID: w.Tree.V, Change: w.Change} }

// Attempt is one agent's try, and the verdict on it.
type Attempt struct {
	Step
	Work
	Result Result `json:"result"`
	// Expectations is what had to be seen, as it was written down before the first gate ran.
	Expectations store.Digest      `json:"expectations_sha256,omitempty"`
	Gates        []evidence.Record `json:"gates"` // in the order they ran, up to the first that blocked
	// Void means that a revision has since changed the checks, so that its result and gates show nothing.
	Void bool `json:"void,omitempty"`
	// Uncounted means that it has used none of Limits.Attempts.
	Uncounted bool `json:"uncounted,omitempty"`
}

// Blocker is the gate that refused the attempt's tree, if one did.
func (a Attempt) Blocker() (record evidence.Record, ok bool) {
	for _, record := range a.Gates {
		if record.Blocks() {
			return record, true
		}
	}
	return record, false
}

// Observed gives, by gate, what its checks were seen to do.
func (a Attempt) Observed() map[string]store.Digest {
	observed := map[string]store.Digest{}
	for _, record := range a.Gates {
		if record.Observed != "" {
			observed[record.Name] = record.Observed
		}
	}
	return observed
}

// Findings lists the messages of one weight from all gates.
func (a Attempt) Findings(weight evidence.Weight) (messages []string) {
	for _, record := range a.Gates {
		messages = append(messages, record.Messages(weight)...)
	}
	return messages
}
