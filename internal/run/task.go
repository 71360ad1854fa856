package run

import (
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

// The types of activity error that a workflow tells apart.
const (
	BadInputError = "BadInput"
	TimeUpError   = "TimeUp"
	SpoiledError  = "Spoiled" // what runs in a sandbox has left it unfit for use
	LostError     = "Lost"    // a Harbor task's container is gone or never came up, so its trial must begin again
	// YieldedError means that an agent has been set down, to be taken up again. Its detail is the host that
	// it wants, if that is why.
	YieldedError = "Yielded"
	// ElsewhereError means that another worker of the fleet has the step's sandbox. Its detail names that one.
	ElsewhereError = "Elsewhere"
)

// Task is what every activity that uses a sandbox is told.
type Task struct {
	Run     string       `json:"run_id"`
	Plan    store.Digest `json:"plan"`
	Attempt int          `json:"attempt,omitempty"` // zero: the base
	Time    Seconds      `json:"time_s"`            // how long it may work
	Of      string       `json:"trial_of,omitempty"`
	Gone    string       `json:"gone,omitempty"` // a worker that has the step's sandbox, and does not answer
}

// Prepared is what preparing a run found out.
type Prepared struct {
	Base     Baseline   `json:"base"`
	Gates    []GateStep `json:"gates"` // in order; recorded, so that a new gate changes no replay
	Duration Seconds    `json:"duration_s"`

	Route     *Route     `json:"route,omitempty"`
	Partition *Partition `json:"clusters,omitempty"`
}

// ExpectationsGate needs its expectations written down before the first gate runs.
const ExpectationsGate = "expectations"

// HiddenGate runs the hidden checks. Its findings are for the user alone.
const HiddenGate = "hidden"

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
	// In a trial, Lease is what the benchmark first set aside for it, and Spent what its earlier attempts took.
	Lease money.USD `json:"lease_usd,omitempty"`
	Spent money.USD `json:"spent_usd,omitempty"`
	Hosts Hosts     `json:"hosts,omitzero"`

	// The rest is for an agent that works beside others. Fanout counts the times that its run has had such.
	Step    *Step          `json:"step,omitempty"`
	Fanout  int            `json:"fanout,omitempty"`
	Reviews tree.Candidate `json:"reviews,omitzero"`
}

// TreesTask asks for something to be done with some trees of a run.
type TreesTask struct {
	Plan  store.Digest     `json:"plan"`
	Trees []tree.Candidate `json:"trees"`
}

// Merged is trees that have been brought together, or the files in which they could not be.
type Merged struct {
	Work     Work   `json:"work"`
	Conflict string `json:"conflict,omitempty"`
}

// Hosts are what people have said of those that the contract does not list.
type Hosts struct {
	Approved []string `json:"approved,omitempty"`
	Denied   []string `json:"denied,omitempty"`
	Ask      bool     `json:"ask,omitempty"` // about any other
}

// NotifyTask asks for a person to be told of a request.
type NotifyTask struct {
	Run     string       `json:"run_id"`
	Plan    store.Digest `json:"plan"`
	Request Request      `json:"request"`
}

// StepTask asks for one step of a Harbor task: its agent's turn, and its verifier's.
type StepTask struct {
	AgentTask
	// Earlier are the rewards of the steps before it, which left the container Sandbox.
	Earlier []map[string]float64 `json:"earlier,omitempty"`
	Sandbox string               `json:"sandbox,omitempty"`
	Then    *Task                `json:"then,omitempty"` // a later trial, to start a container for
}

// StepResult is what a step gave.
type StepResult struct {
	Work    Work       `json:"work"`
	Step    trial.Step `json:"step"`
	Sandbox string     `json:"sandbox"`
	Grade   *Grade     `json:"grade,omitempty"` // nil: another step follows
}

// GradeTask asks for the grader's word on the tree that a trial ended with. Its Attempt is the last.
type GradeTask struct {
	Task
	Candidate tree.Candidate `json:"candidate"`
	Baseline  store.Digest   `json:"baseline"`
}

// Grade is a grader's word on a trial. Its fields are those of trial.Trial.
type Grade struct {
	Passed       bool               `json:"passed"`
	Reward       *float64           `json:"reward"`
	Rewards      map[string]float64 `json:"rewards,omitempty"`
	Reason       string             `json:"reason,omitempty"`
	GradedIn     string             `json:"graded_in"`
	Tree         string             `json:"tree,omitempty"`
	Log          store.Digest       `json:"log,omitempty"`
	Mergeability *float64           `json:"mergeability,omitempty"`
	Rubric       []trial.Mark       `json:"rubric,omitempty"`
	SawCanary    bool               `json:"saw_canary,omitempty"`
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
	Advances     []string                `json:"advances,omitempty"` // those of them that saw the tree do what the base does not
	// Stabilised is the tree that Heal's first phase left, whose tests hold for the later ones.
	Stabilised tree.Candidate `json:"stabilised,omitzero"`
	// Grilling and Acknowledgement are for GrillGate.
	Grilling        *Opinion `json:"grilling,omitempty"`
	Acknowledgement *Reply   `json:"acknowledgement,omitempty"`
}

// ExpectTask asks for what must be seen of a tree to be written down.
type ExpectTask struct {
	Plan     store.Digest `json:"plan"`
	Baseline store.Digest `json:"baseline"`
	Fixes    []string     `json:"fixes,omitempty"` // as the agent predicts
}
