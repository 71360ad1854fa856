package run

import (
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/tree"
)

// Submission is all that a run's workflow is given. The rest is in the plan, for activities.
type Submission struct {
	ID        string       `json:"run_id"`
	Plan      store.Digest `json:"plan"`
	Objective string       `json:"objective"` // its first line
	BaseTree  string       `json:"base_tree"`
	Limits    Limits       `json:"limits"`
	Ladder    []Rung       `json:"ladder"`
	Tactics   Tactics      `json:"tactics,omitzero"`
	Recipe    Recipe       `json:"recipe,omitempty"`
	Grill     *Grill       `json:"grill,omitempty"`
	Estimator string       `json:"estimator,omitempty"` // a model; empty: the heuristic estimates the effort
	StartedAt time.Time    `json:"started_at"`
	Review    *Review      `json:"review,omitempty"` // nil: the run is a repair
	Batch     *Batch       `json:"batch,omitempty"`  // of a benchmark, whose Plan is its manifest
	// Study is of an optimisation, whose Plan is its dossier; and Commission of one of its proposers.
	Study      *study.Terms `json:"optimization,omitempty"`
	Commission *Commission  `json:"commission,omitempty"`
	// Of is the benchmark or the optimisation that the run is a part of, and Lease what that has set aside for
	// it to begin with.
	Of    string    `json:"trial_of,omitempty"`
	Lease money.USD `json:"lease_usd,omitempty"`
	Oversight
	// Queue is the fleet's that works on the run. With none, the run has a worker of its own.
	Queue string `json:"task_queue,omitempty"`
	// From is, for a repair that has been reopened, the status to go on from.
	From store.Digest `json:"from,omitempty"`
}

// SandboxQueue is where a fleet takes the steps that need a sandbox. They have a queue to themselves, so that
// a worker's limit on them holds up nothing else.
func SandboxQueue(fleet string) string { return fleet + ":sandboxes" }

// WorkerQueue is where one worker of a fleet takes the steps whose sandbox it has.
func WorkerQueue(fleet, worker string) string { return fleet + ":" + worker }

// Review is a change that `verify` was given to judge. It becomes the run's one attempt, which has
// no agent and no rung.
type Review struct {
	Candidate  tree.Candidate `json:"candidate"`
	Files      int            `json:"files_changed"`
	BaseCommit string         `json:"base_commit"`
	HeadCommit string         `json:"head_commit,omitempty"` // empty: the working tree
}

// Attempt is the change before any gate has seen it.
func (r Review) Attempt() Attempt {
	return Attempt{Step: Step{N: 1}, Work: Work{Tree: Known(r.Candidate.ID), Change: r.Candidate.Change, Files: r.Files}, Gates: []evidence.Record{}}
}

// Begin is the status of a run that has done nothing yet.
func Begin(s Submission) *Status {
	status := &Status{Version: Version, Submission: s, State: Preparing, Attempts: []Attempt{}}
	if s.Batch != nil {
		status.Standing = &Standing{Page: s.Batch.Tickets, InFlight: []Flight{}}
	} else if s.Study != nil {
		status.Course = study.Begin(*s.Study)
	}
	return status
}

// The search attributes that show a run's state in Temporal's lists.
var (
	StateKey   = temporal.NewSearchAttributeKeyKeyword("ProofloopState")
	OutcomeKey = temporal.NewSearchAttributeKeyKeyword("ProofloopOutcome")
	AttemptKey = temporal.NewSearchAttributeKeyInt64("ProofloopAttempt")
	RungKey    = temporal.NewSearchAttributeKeyInt64("ProofloopRung")
	CostKey    = temporal.NewSearchAttributeKeyFloat64("ProofloopCostUSD")
	BudgetKey  = temporal.NewSearchAttributeKeyFloat64("ProofloopBudgetUSD")

	Keys = []temporal.SearchAttributeKey{StateKey, OutcomeKey, AttemptKey, RungKey, CostKey, BudgetKey}
)

// Attributes gives the values of Keys.
func (s *Status) Attributes() []temporal.SearchAttributeUpdate {
	var step Step
	if s.Current != nil {
		step = *s.Current
	} else if len(s.Attempts) > 0 {
		step = s.Attempts[len(s.Attempts)-1].Step
	}
	updates := []temporal.SearchAttributeUpdate{
		StateKey.ValueSet(string(s.State)), AttemptKey.ValueSet(int64(step.N)), RungKey.ValueSet(int64(step.Rung)),
		CostKey.ValueSet(s.Cost.Dollars()), BudgetKey.ValueSet(s.Limits.Budget.Dollars()),
	}
	if s.State == Ended {
		updates = append(updates, OutcomeKey.ValueSet(string(s.Outcome.V)))
	}
	return updates
}
