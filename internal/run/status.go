// Package run is the record of a run: what `status --json` prints, what the workflow's query
// returns, and what the store keeps after Temporal has forgotten it.
package run

import (
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/trial"
)

// Version is that of every JSON object that proofloop prints or stores.
const Version = 1

// State is what a run is doing.
type State string

// The states of a run.
const (
	Preparing State = "preparing"
	Running   State = "running"
	Verifying State = "verifying"
	Waiting   State = "waiting" // for a person's reply
	Paused    State = "paused"
	Ended     State = "ended"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes of a run.
const (
	Verified        Outcome = "verified"
	NeedsReview     Outcome = "needs_review"
	NotReproduced   Outcome = "not_reproduced"
	Blocked         Outcome = "blocked"
	BudgetExhausted Outcome = "budget_exhausted"
	Failed          Outcome = "failed"
	Cancelled       Outcome = "cancelled"
	// Finished is for a benchmark, an optimisation, and a part of one that no gate judges.
	Finished Outcome = "finished"
)

// The reasons that are fixed words. Those of NeedsReview and Failed are sentences.
const (
	PassesOnBase = "passes_on_base"
	Flaky        = "flaky"

	Unsatisfiable   = "cannot_satisfy"
	Integrity       = "integrity"
	LadderExhausted = "ladder_exhausted"
	WantsInput      = "needs_input"
	Denied          = "denied"
	Refused         = "gates"     // of a change under review, and of Heal's last phase
	NoChange        = "no_change" // of Heal, where no phase found anything to do
	Spoiled         = "spoiled"   // of a trial whose agent left its sandbox unfit for use

	OutOfMoney    = "cost"
	OutOfTokens   = "tokens"
	OutOfAttempts = "attempts"
	OutOfTime     = "time"
)

// Ending is an outcome with its reason.
type Ending struct {
	Outcome  Nullable[Outcome] `json:"outcome"`
	Reason   Nullable[string]  `json:"reason"`
	BadInput bool              `json:"bad_input,omitempty"` // it failed on the user's mistake, before any spend
}

// End makes an Ending.
func End(outcome Outcome, reason string) Ending {
	return Ending{Outcome: Nullable[Outcome]{outcome}, Reason: Nullable[string]{reason}}
}

// Status is all that is known of a run.
type Status struct {
	Version int `json:"version"`
	Submission
	State State `json:"state"`
	Ending

	Tree    Nullable[string] `json:"tree"` // the accepted candidate, or else the best
	Branch  Nullable[string] `json:"branch"`
	Receipt Nullable[string] `json:"receipt"`

	Spend
	// Elapsed is time worked. It stands still while the run waits, is paused or has no worker.
	Elapsed  Seconds   `json:"elapsed_s"`
	Base     *Baseline `json:"base"`    // nil until the checks have run on the base
	Current  *Step     `json:"current"` // the attempt under way
	Attempts []Attempt `json:"attempts"`

	// Round is the attempts that are being made, or chosen among, side by side; Current is then the last of them.
	Round     []Step     `json:"round,omitempty"`
	Reviewing []Step     `json:"reviewing,omitempty"`
	Route     *Route     `json:"route,omitempty"`
	Partition *Partition `json:"clusters,omitempty"`
	Grilling  *Opinion   `json:"grilling,omitempty"` // nil until the grill has replied
	Stages    []Stage    `json:"phases,omitempty"`   // of Heal
	// Estimation is nil unless the run has an Estimator, and has accepted a change.
	Estimation *Estimation `json:"estimation,omitempty"`

	Pause     *Pause     `json:"pause,omitempty"`
	Requests  []Request  `json:"requests,omitempty"`
	Revisions []Revision `json:"revisions,omitempty"`
	// Leg counts the executions of the run's workflow before this one.
	Leg int `json:"leg,omitempty"`

	Standing *Standing     `json:"standing,omitempty"` // of a benchmark
	Course   *study.Course `json:"course,omitempty"`   // of an optimisation
	Trial    *trial.Trial  `json:"trial,omitempty"`    // of a trial that has ended
}

// Spend is what model calls have cost.
type Spend struct {
	Cost money.USD `json:"cost_usd"`
	// UpperBound means that some call's usage never arrived, and it was charged its worst case.
	UpperBound bool        `json:"cost_is_upper_bound"`
	Tokens     price.Usage `json:"tokens"`
	// Unreported is the most tokens that the calls whose usage never arrived can have used.
	Unreported int64 `json:"tokens_unreported,omitempty"`
}

// TokensUsed is what counts against Limits.Tokens.
func (s Spend) TokensUsed() int64 { return s.Tokens.Total() + s.Unreported }

// Plus adds two spends.
func (s Spend) Plus(t Spend) Spend {
	return Spend{s.Cost + t.Cost, s.UpperBound || t.UpperBound, s.Tokens.Plus(t.Tokens), s.Unreported + t.Unreported}
}

// Limits bound a run.
type Limits struct {
	Attempts       int       `json:"attempts"`
	Budget         money.USD `json:"budget_usd"`
	Tokens         int64     `json:"tokens,omitempty"` // zero: any number
	AttemptTimeout Seconds   `json:"attempt_timeout_s"`
	RunTimeout     Seconds   `json:"run_timeout_s"`
	Deadline       Seconds   `json:"deadline_s,omitzero"` // for each wait for a person; zero: DefaultDeadline
}

// Rung is as much of a rung as decisions need.
type Rung struct {
	Agent     string    `json:"agent"`
	Model     string    `json:"model,omitempty"`
	Attempts  int       `json:"attempts,omitempty"`   // zero: as many as the run has
	Continues bool      `json:"continues,omitempty"`  // its conversation goes on from one attempt to the next
	Priced    bool      `json:"priced,omitempty"`     // it can cost money
	Budget    money.USD `json:"budget_usd,omitempty"` // for all of its attempts; zero: the run's
	ReadOnly  bool      `json:"read_only,omitempty"`
	// Candidates run side by side, in place of an agent; with First, until one of them is verified.
	Candidates []Rung `json:"candidates,omitempty"`
	First      bool   `json:"first,omitempty"`
}

// Baseline is what the checks did on the base.
type Baseline struct {
	Failing  []string          `json:"failing"` // the checks, and the suite, that failed every time
	Flaky    []string          `json:"flaky"`
	Distance evidence.Distance `json:"distance"` // of the visible checks; zero if they pass
	Summary  string            `json:"summary"`
	Setup    []string          `json:"setup,omitempty"` // notes on it
	Notes    []string          `json:"notes,omitempty"`
	Results  store.Digest      `json:"results"`
	Log      store.Digest      `json:"log"`
	// Boundaries is how many were captured.
	Boundaries int `json:"boundaries,omitempty"`
	// Inputs lists the files that define the checks: a JSON object of git blob ids, by path.
	Inputs store.Digest `json:"inputs_sha256,omitempty"`
	// Failure is what the repo's memory knows the failure by.
	Failure store.Digest `json:"failure_sha256,omitempty"`
	// Advice is what agents are told of the earlier runs in Recalled. It is never evidence.
	Advice   store.Digest `json:"advice_sha256,omitempty"`
	Recalled []string     `json:"recalled_runs,omitempty"`
}

// Reproduced reports whether there is a failure to repair.
func (b Baseline) Reproduced() bool { return b.Distance.Failing > 0 && len(b.Flaky) == 0 }

// Counted is what the grill, the estimator and the attempts that have ended have spent.
func (s *Status) Counted() (spend Spend) {
	if s.Grilling != nil {
		spend = s.Grilling.Spend
	}
	if s.Estimation != nil {
		spend = spend.Plus(s.Estimation.Spend)
	}
	for _, a := range s.Attempts {
		spend = spend.Plus(a.WithReview())
	}
	return spend
}

// Delivers reports whether the run's tree goes on a branch.
func (s *Status) Delivers() bool {
	return s.Review == nil && s.Of == "" && s.Accepts()
}

// Verdict is an outcome in the words of `verify`. A run that never reached one has none.
func (s *Status) Verdict() Nullable[string] {
	return Known(map[Outcome]string{Verified: "verified", NeedsReview: "concerns", Blocked: "blocked"}[s.Outcome.V])
}

// Branch is the name of a run's branch.
func Branch(id string) string { return "proofloop/" + id }
