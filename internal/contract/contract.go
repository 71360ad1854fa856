// Package contract reads proofloop.yaml. It is strict, because a typo in a file that runs
// unattended would otherwise cost a night or a budget: every error names its line.
package contract

import (
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/money"
)

// FileName is the contract that a repo carries.
const FileName = "proofloop.yaml"

// The agents that a rung can name.
const (
	Builtin = "builtin"
	Command = "command"
)

// The kinds of provider, and the APIs of the openai kind.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"

	ChatAPI      = "chat"
	ResponsesAPI = "responses"
)

// Defaults for what a contract leaves out.
const (
	DefaultImage          = "proofloop-sandbox:local"
	DefaultWorkdir        = "/workspace"
	DefaultAttempts       = 6
	DefaultBudget         = 5 * money.Dollar
	DefaultAttemptTimeout = 10 * time.Minute
	DefaultRunTimeout     = 30 * time.Minute
	DefaultCheckTimeout   = 10 * time.Minute
)

// Contract is the file as written. A zero value means that the key was left out.
type Contract struct {
	Version   Count               `yaml:"version"`
	Objective string              `yaml:"objective"`
	Sandbox   Sandbox             `yaml:"sandbox"`
	Checks    Checks              `yaml:"checks"`
	Protected []Glob              `yaml:"protected"`
	Editable  []Glob              `yaml:"editable"`
	Gates     map[string]Gate     `yaml:"gates"`
	Ladder    []Rung              `yaml:"ladder"`
	Limits    Limits              `yaml:"limits"`
	Providers map[string]Provider `yaml:"providers"`
	Prices    map[string]Price    `yaml:"prices"`

	// Path and Text are those of the file; both are empty for a contract made of flags.
	Path  string
	Text  []byte
	lines map[string]int // by key, such as ladder[0].model
}

// Sandbox says where agents and checks run.
type Sandbox struct {
	Image    string            `yaml:"image"`
	Setup    []string          `yaml:"setup"`
	Runtime  string            `yaml:"runtime"`
	Platform string            `yaml:"platform"`
	CPUs     Number            `yaml:"cpus"`
	Memory   Bytes             `yaml:"memory"`
	User     string            `yaml:"user"`
	Workdir  string            `yaml:"workdir"`
	Env      map[string]string `yaml:"env"`
}

// Checks are the evidence that a repair needs.
type Checks struct {
	Visible []Check       `yaml:"visible"`
	Suite   Suite         `yaml:"suite"`
	Hidden  []HiddenCheck `yaml:"hidden"`
}

// Check is a command that passes when it exits 0.
type Check struct {
	Name    string   `yaml:"name"`
	Run     string   `yaml:"run"`
	Timeout Duration `yaml:"timeout"`
	Runs    Count    `yaml:"runs"`
}

// HiddenCheck is a check that no agent sees.
type HiddenCheck struct {
	Name    string   `yaml:"name"`
	Run     string   `yaml:"run"`
	Timeout Duration `yaml:"timeout"`
	Overlay string   `yaml:"overlay"`
}

// Suite is written as a command, as false, or in full.
type Suite struct {
	Run     string   `yaml:"run"`
	Timeout Duration `yaml:"timeout"`
	Off     bool
}

// Gate is written as true, as false, or in full.
type Gate struct {
	Timeout Duration `yaml:"timeout"`
	Off     bool
}

// Rung is one agent of the ladder.
type Rung struct {
	Agent    string `yaml:"agent"`
	Model    string `yaml:"model"`
	Attempts Count  `yaml:"attempts"`
	Context  string `yaml:"context"`
	Run      string `yaml:"run"`
	Files    string `yaml:"files"`
}

// Limits bound the whole run.
type Limits struct {
	Attempts       Count    `yaml:"attempts"`
	Budget         *Dollars `yaml:"budget_usd"`
	AttemptTimeout Duration `yaml:"attempt_timeout"`
	RunTimeout     Duration `yaml:"run_timeout"`
}

// Provider is an endpoint that serves models.
type Provider struct {
	Kind    string `yaml:"kind"`
	API     string `yaml:"api"`
	BaseURL string `yaml:"base_url"`
	KeyEnv  string `yaml:"key_env"`
}

// Price is in dollars for a million tokens.
type Price struct {
	Input      *Dollars `yaml:"input"`
	Output     *Dollars `yaml:"output"`
	CacheRead  *Dollars `yaml:"cache_read"`
	CacheWrite *Dollars `yaml:"cache_write"`
}

// Reaches lists the keys by which the contract reaches beyond the sandbox: to the user's files,
// keys or money.
func (c *Contract) Reaches() (keys []string) {
	if len(c.Providers) > 0 {
		keys = append(keys, "providers")
	}
	if len(c.Prices) > 0 {
		keys = append(keys, "prices")
	}
	if slices.ContainsFunc(c.Checks.Hidden, func(h HiddenCheck) bool { return h.Overlay != "" }) {
		keys = append(keys, "overlay")
	}
	if slices.ContainsFunc(c.Ladder, func(r Rung) bool { return r.Files != "" }) {
		keys = append(keys, "files")
	}
	return keys
}
