// Package results is the file that a benchmark writes: its trials, what they were run on, and what
// follows from them. All that follows can be worked out again from the file alone.
package results

import (
	"encoding/json"
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/trial"
)

// Stop is why the last run that added to a file ended.
type Stop string

// The reasons to stop.
const (
	Finished     Stop = "finished"
	OutOfMoney   Stop = "budget"
	TooManyInfra Stop = "infra"
	Cancelled    Stop = "cancelled"
	Unfinished   Stop = "unfinished" // the run can still be resumed
)

// The kinds of task.
const (
	Harbor = "harbor"
	Repo   = "repo"
)

// Facts are what a benchmark observed.
type Facts struct {
	Product   string     `json:"proofloop_version"`
	Runs      []string   `json:"run_ids"` // oldest first
	StartedAt time.Time  `json:"started_at,omitzero"`
	EndedAt   time.Time  `json:"ended_at,omitzero"`
	Stop      Stop       `json:"stop_reason"`
	Budget    *money.USD `json:"budget_usd"` // nil: nothing could cost money
	// PerTask is how many trials each arm was to have of each task.
	PerTask int `json:"trials_per_task"`
	// Conditions are the settings that change what a task is, such as isolate and allow_network.
	Conditions map[string]string      `json:"conditions"`
	Prices     map[string]price.Price `json:"prices"` // of each model that an arm names
	Arms       []Arm                  `json:"arms"`
	Tasks      []Task                 `json:"tasks"`
	Trials     []trial.Trial          `json:"trials"`
	// Discarded are the trials that were paid for and are no sample: those that were cut, and those
	// that were infra and were run again.
	Discarded []trial.Trial `json:"discarded"`
}

// Arm is one set-up.
type Arm struct {
	Name   string          `json:"name"`
	Agent  string          `json:"agent"`           // of its first rung
	Model  string          `json:"model,omitempty"` // likewise
	Prompt string          `json:"system_prompt"`   // empty: proofloop's own
	Setup  json.RawMessage `json:"setup"`           // its ladder and its limits
}

// Task is one task of the corpus.
type Task struct {
	Name string   `json:"name"`
	Kind string   `json:"kind"`
	Tags []string `json:"tags,omitempty"`
	// Hash covers all that an agent or a grader is given, overlays included.
	Hash string `json:"hash"`
}
