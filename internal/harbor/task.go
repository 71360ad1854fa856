// Package harbor reads the tasks of Harbor, the benchmark harness, and knows its rules for rewards.
package harbor

import (
	"time"

	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/store"
)

// FileName marks a folder as a Harbor task.
const FileName = "task.toml"

// Task is a task made ready to run anywhere: every default and fallback is applied, and every folder
// is a digest of tree.Files. It holds no path of the host and no value of a host's variable.
type Task struct {
	Name        string      `json:"name"`
	Tags        []string    `json:"tags,omitempty"`
	Environment Environment `json:"environment"`
	Steps       []Step      `json:"steps"`           // a task without [[steps]] has one, with no name
	Final       bool        `json:"final,omitempty"` // its rewards are the last step's, not the mean
}

// Environment is a container. It has an Image or a Build.
type Environment struct {
	Image   string       `json:"image,omitempty"`
	Build   *Build       `json:"build,omitempty"`
	Upload  store.Digest `json:"upload,omitempty"`  // copied into the workdir once it has started
	Workdir string       `json:"workdir,omitempty"` // empty: the image's
	CPUs    float64      `json:"cpus,omitempty"`    // zero: not given
	Memory  int64        `json:"memory,omitempty"`  // bytes; zero: not given
	Env     Env          `json:"env,omitempty"`
	Health  *Health      `json:"health,omitempty"`
	Network Network      `json:"network,omitzero"` // outside the agent's and the verifier's phases
}

// Build is how to make an image.
type Build struct {
	Context    store.Digest  `json:"context"`
	Dockerfile string        `json:"dockerfile"`     // in the context
	Args       []string      `json:"args,omitempty"` // KEY=value
	Timeout    time.Duration `json:"timeout_ns"`
}

// Env is variables as the task writes them: a value may be ${NAME} or ${NAME:-default}.
type Env map[string]string

// Health is a command that must pass before anything else runs.
type Health struct {
	Command       string        `json:"command"`
	Interval      time.Duration `json:"interval_ns"`
	Timeout       time.Duration `json:"timeout_ns"`
	StartPeriod   time.Duration `json:"start_period_ns"`
	StartInterval time.Duration `json:"start_interval_ns"`
	Retries       int           `json:"retries"`
}

// Patience is the most that waiting for it can take.
func (h *Health) Patience() time.Duration {
	if h == nil {
		return 0
	}
	return h.StartPeriod + time.Duration(h.Retries+1)*(h.Timeout+max(h.Interval, h.StartInterval))
}

// Network is the hosts that a phase may reach: none, some, or egress.Anywhere.
type Network []egress.Host

// Step is an agent's turn and its grading.
type Step struct {
	Name        string       `json:"name,omitempty"`
	Instruction string       `json:"instruction"`
	Upload      store.Digest `json:"upload,omitempty"` // copied into the workdir first
	Setup       bool         `json:"setup,omitempty"`  // Upload has a setup.sh, to run with bash
	Health      *Health      `json:"health,omitempty"`

	Agent       Phase        `json:"agent"`
	Solution    store.Digest `json:"solution,omitempty"` // with an executable solve.sh; empty: it has none
	SolutionEnv Env          `json:"solution_env,omitempty"`

	Collect   []Collect  `json:"collect,omitempty"`
	Artifacts []Artifact `json:"artifacts,omitempty"` // the task's and the step's; not /logs/artifacts, which always is one

	Verifier Phase `json:"verifier"`
	// Tests are the task's with the step's on top, and have an executable test.sh. Empty: they are in
	// the image of Separate.
	Tests     store.Digest       `json:"tests,omitempty"`
	Separate  *Environment       `json:"separate,omitempty"` // nil: the verifier shares the agent's
	MinReward map[string]float64 `json:"min_reward,omitempty"`
}

// Phase is how the agent or the verifier runs.
type Phase struct {
	User    string        `json:"user,omitempty"`       // empty: the image's
	Timeout time.Duration `json:"timeout_ns,omitempty"` // zero: the task sets none
	Env     Env           `json:"env,omitempty"`
	Network Network       `json:"network,omitempty"`
}

// Collect is a command that runs after the agent, before the artifacts are taken.
type Collect struct {
	Command string        `json:"command"`
	User    string        `json:"user,omitempty"`
	Timeout time.Duration `json:"timeout_ns"`
}

// Artifact is a file or a folder to keep, and to give to a separate verifier at the same path.
type Artifact struct {
	Source      string   `json:"source"`
	Destination string   `json:"destination,omitempty"` // in a job's artifacts folder; empty: as Source
	Exclude     []string `json:"exclude,omitempty"`     // as tar's --exclude
}
