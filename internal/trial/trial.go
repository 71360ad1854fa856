// Package trial is the record of one try of one task by one set-up: a row of a results file.
package trial

import (
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/store"
)

// Status is the grader's word on a trial, or the reason that it has none.
type Status string

// The statuses of a trial.
const (
	Pass  Status = "pass"
	Fail  Status = "fail"
	Infra Status = "infra" // what broke was neither the agent nor the grader
	// Cut is a trial that its benchmark stopped, for money or on request. It says nothing of the
	// set-up, so it is never among a file's trials.
	Cut Status = "cut"
)

// Where a trial was graded.
const (
	FreshSandbox   = "fresh_sandbox"
	AgentContainer = "agent_container" // as Harbor does, where the agent's processes may still run
	Snapshot       = "snapshot"        // a fresh container, from the agent's files
	Separate       = "separate"        // the task's own verifier environment
)

// Slot names a trial.
type Slot struct {
	Arm   string `json:"arm"`
	Task  string `json:"task"`
	Trial int    `json:"trial"` // from 1
}

// Trial is one sample. A nil number is unknown.
type Trial struct {
	Slot
	Status Status   `json:"status"`
	Reward *float64 `json:"reward"` // nil: the grader gave none
	// Claimed is what the loop said: a repair's outcome, or what a lone agent declared.
	Claimed  Claim      `json:"claimed"`
	Cost     *money.USD `json:"cost_usd"`
	Tokens   *int64     `json:"tokens"`
	Attempts *int       `json:"attempts"`
	// Wall is the seconds that the loop worked: its agents and its gates, not preparing or grading.
	Wall *float64 `json:"wall_s"`

	// UpperBound means that some call's usage never arrived, and Cost has its worst case.
	UpperBound bool        `json:"cost_is_upper_bound,omitempty"`
	Usage      price.Usage `json:"usage,omitzero"`
	Tags       []string    `json:"tags,omitempty"`
	Reason     string      `json:"reason,omitempty"` // why it did not pass, as one safe line
	GradedIn   string      `json:"graded_in,omitempty"`

	Rewards      map[string]float64 `json:"rewards,omitempty"`      // of a Harbor task, by key
	Mergeability *float64           `json:"mergeability,omitempty"` // of a task with a rubric
	Rubric       []Mark             `json:"rubric,omitempty"`
	SawCanary    bool               `json:"saw_canary,omitempty"` // a canary is in a transcript or in the change

	RunID     string       `json:"run_id,omitempty"`
	Tree      string       `json:"tree,omitempty"`       // of a repo task: what was graded
	Log       store.Digest `json:"log_sha256,omitempty"` // what its grader and rubric printed, or its last verifier
	Steps     []Step       `json:"steps,omitempty"`
	Restarts  int          `json:"restarts,omitempty"` // how often it began again because its container was lost
	StartedAt time.Time    `json:"started_at,omitzero"`
	EndedAt   time.Time    `json:"ended_at,omitzero"`
}

// Mark is the result of one command of a rubric.
type Mark struct {
	Name    string  `json:"name"`
	Weight  float64 `json:"weight"`
	Blocker bool    `json:"blocker,omitempty"`
	Passed  bool    `json:"passed"`
}

// Step is one run of an agent: an attempt of a repo task, or a step of a Harbor task.
type Step struct {
	// N names its transcript in the store, with the trial's RunID.
	N      int       `json:"n"`
	Name   string    `json:"name,omitempty"`   // of a step of a Harbor task that has several
	Result string    `json:"result,omitempty"` // of a repair's attempt
	Notes  []string  `json:"notes,omitempty"`
	Cost   money.USD `json:"cost_usd"`

	Usage   price.Usage        `json:"usage,omitzero"`
	Rewards map[string]float64 `json:"rewards,omitempty"` // nil: its verifier gave none
	Mishap  Mishap             `json:"mishap,omitempty"`
	// Files are what a Harbor step left, as tree.Files, laid out as in a trial's folder of a Harbor job:
	// verifier/test-stdout.txt, verifier/reward.txt, agent/oracle.txt, artifacts/logs/artifacts/...
	Files store.Digest `json:"files_sha256,omitempty"`
}

// Mishap is what went wrong in a step of a Harbor task. Of two, the later is kept.
type Mishap string

// The mishaps. After the first two the step is graded all the same.
const (
	AgentTimeout    Mishap = "agent_timeout"
	AgentExit       Mishap = "agent_exit"
	SetupFailed     Mishap = "setup_failed" // of a later step, in a container that an agent has had
	VerifierTimeout Mishap = "verifier_timeout"
	NoReward        Mishap = "no_reward"
	BadReward       Mishap = "bad_reward"
)
