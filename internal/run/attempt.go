package run

import (
	"fmt"
	"strings"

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

// StoppedEarly is the note on one whose agent was stopped, since its work was done.
const StoppedEarly = "the agent was stopped, since this checkpoint of its tree passed"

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
	// Merges are likewise the attempts, on clusters, whose trees it brings together.
	Merges []int `json:"merges,omitempty"`

	// Round is the first of the attempts that it is made beside. The others are from 1, and zero if it is none.
	Round    int `json:"round,omitempty"`
	Entrant  int `json:"candidate,omitempty"`
	Cluster  int `json:"cluster,omitempty"`
	Reviewer int `json:"reviewer,omitempty"` // and then N is its Seat, and Round the attempt under review

	Phase  Phase `json:"phase,omitempty"`
	Grills bool  `json:"grills,omitempty"` // and then it is no attempt, and N is GrillSeat
	// Estimates means that it is no attempt either, but the one call of the run's estimator.
	Estimates bool `json:"estimates,omitempty"`
}

// Title names the step in progress lines and in Temporal's timeline.
func (s Step) Title() string {
	if s.Phase != "" {
		return string(s.Phase) + " · " + s.title()
	}
	return s.title()
}

func (s Step) title() string {
	switch {
	case s.Estimates:
		return "estimate the effort"
	case s.Grills:
		return "grill · " + s.Agent
	case s.Carries > 0:
		return fmt.Sprintf("attempt %d · the tree of attempt %d, judged again", s.N, s.Carries)
	case len(s.Merges) > 0:
		return fmt.Sprintf("attempt %d · the trees of attempts %s, merged", s.N, strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Merges), "[]"), " ", ", "))
	case s.Reviewer > 0:
		return fmt.Sprintf("attempt %d · reviewer %d · %s", s.Round, s.Reviewer, s.Agent)
	case s.Entrant > 0:
		return fmt.Sprintf("attempt %d · rung %d, candidate %d · %s", s.N, s.Rung, s.Entrant, s.Agent)
	case s.Cluster > 0:
		return fmt.Sprintf("attempt %d · rung %d, cluster %d · %s", s.N, s.Rung, s.Cluster, s.Agent)
	}
	return fmt.Sprintf("attempt %d · rung %d · %s", s.N, s.Rung, s.Agent)
}

// Borrows reports whether the step's tree is made of earlier ones, with no agent.
func (s Step) Borrows() bool { return s.Carries > 0 || len(s.Merges) > 0 }

// Claim is an agent's own account of its attempt. It is never evidence.
type Claim struct {
	Kind   string `json:"kind"` // ready, cannot_satisfy or needs_input
	Check  string `json:"check,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Fixes are the tests that it predicts to fail without its change, and to pass with it.
	Fixes []string `json:"fixes,omitempty"`
	// Confidence is from 0 to 1.
	Confidence *float64 `json:"confidence,omitempty"`
}

// Work is what an agent left behind.
type Work struct {
	Tree        Nullable[string] `json:"tree"` // null: the change was too large to take
	Change      store.Digest     `json:"change,omitempty"`
	Files       int              `json:"files_changed"`
	Lines       int              `json:"lines_changed,omitempty"` // added and removed; measured only for a candidate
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
	// Chosen marks the candidate that its run went on from. Outrun ones were stopped, or not reviewed, for another's sake.
	Chosen bool `json:"chosen,omitempty"`
	Outrun bool `json:"outrun,omitempty"`
	// Checkpoints counts the trees that were verified while its agent was at work.
	Checkpoints int       `json:"checkpoints_verified,omitempty"`
	Opinions    []Opinion `json:"opinions,omitempty"`
}

// Unjudged is an attempt that broke off before any gate had seen its work.
func Unjudged(step Step, work Work) Attempt {
	work.Notes = []string{CutShort}
	return Attempt{Step: step, Work: work, Result: NotAccepted, Gates: []evidence.Record{}, Uncounted: true}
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

// Advances lists the gates that have seen the attempt's tree do what the base does not.
func (a Attempt) Advances() (gates []string) {
	for _, record := range a.Gates {
		if record.Advances {
			gates = append(gates, record.Name)
		}
	}
	return gates
}

// Doubtless reports whether no gate has asked for a person's review.
func (a Attempt) Doubtless() bool { return len(a.Findings(evidence.Doubt)) == 0 }

// Findings lists the messages of one weight from all gates.
func (a Attempt) Findings(weight evidence.Weight) (messages []string) {
	for _, record := range a.Gates {
		messages = append(messages, record.Messages(weight)...)
	}
	return messages
}
