package run

import (
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// The types of activity error that a workflow tells apart.
const (
	BadInputError = "BadInput"
	TimeUpError   = "TimeUp"
)

// Task is what every activity that uses a sandbox is told.
type Task struct {
	Run     string       `json:"run_id"`
	Plan    store.Digest `json:"plan"`
	Attempt int          `json:"attempt,omitempty"` // zero: the base
	Time    Seconds      `json:"time_s"`            // how long it may work
}

// Prepared is what preparing a run found out.
type Prepared struct {
	Base     Baseline   `json:"base"`
	Gates    []GateStep `json:"gates"` // in order; recorded, so that a new gate changes no replay
	Duration Seconds    `json:"duration_s"`
}

// ExpectationsGate needs its expectations written down before the first gate runs.
const ExpectationsGate = "expectations"

// GateStep is one gate of a run.
type GateStep struct {
	Name      string `json:"name"`
	Title     string `json:"title"`
	Criterion string `json:"criterion"`
	Applies   bool   `json:"applies"`
	Static    bool   `json:"static,omitempty"` // it only reads the change
}

// AgentTask asks for one attempt.
type AgentTask struct {
	Task
	Allowance money.USD    `json:"allowance_usd"`
	Tokens    int64        `json:"allowance_tokens,omitempty"` // zero: any number
	Status    store.Digest `json:"status"`                     // of the run as the attempt begins
}

// GateTask asks for one gate's verdict on one tree.
type GateTask struct {
	Task
	Gate      string         `json:"gate"`
	Candidate tree.Candidate `json:"candidate"`
	Baseline  store.Digest   `json:"baseline"`
	// Expectations and Observed are what was written down before the first gate, and what the gates
	// before this one saw, by their names.
	Expectations store.Digest            `json:"expectations,omitempty"`
	Observed     map[string]store.Digest `json:"observed,omitempty"`
}

// ExpectTask asks for what must be seen of a tree to be written down.
type ExpectTask struct {
	Plan     store.Digest `json:"plan"`
	Baseline store.Digest `json:"baseline"`
	Fixes    []string     `json:"fixes,omitempty"` // as the agent predicts
}
