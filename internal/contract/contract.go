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
	Builtin    = "builtin"
	ClaudeCode = "claude-code"
	Codex      = "codex"
	GeminiCLI  = "gemini"
	OpenCode   = "opencode"
	Command    = "command"

	// Only a benchmark has these: one applies a task's own solution, and one does nothing.
	Oracle = "oracle"
	Nop    = "nop"
)

// The kinds of provider, each also the name of a built-in one; and the APIs of the openai kind.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Gemini    = "gemini"

	ChatAPI      = "chat"
	ResponsesAPI = "responses"
)

// Agents and Kinds list the names above.
var (
	Agents = []string{Builtin, ClaudeCode, Codex, GeminiCLI, OpenCode, Command}
	Kinds  = []string{Anthropic, OpenAI, Gemini}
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

// Contract is the file as written. A zero value means that the key was left out. The doc and oneof
// tags are for the JSON Schema.
type Contract struct {
	Version   Count               `yaml:"version" doc:"The format of this file: 1."`
	Recipe    Recipe              `yaml:"recipe" doc:"The kind of work. Default: repair." oneof:"repair implement heal"`
	Objective string              `yaml:"objective" doc:"What the fix is for. The agent is told."`
	Sandbox   Sandbox             `yaml:"sandbox" doc:"Where agents and checks run."`
	Checks    Checks              `yaml:"checks" doc:"The evidence that a repair needs."`
	Protected []Glob              `yaml:"protected" doc:"Paths that no agent may change."`
	Editable  []Glob              `yaml:"editable" doc:"Inputs of checks that may change, at the price of needs_review."`
	Expect    []Expectation       `yaml:"expect" doc:"What particular tests must do without the change, and with it."`
	Scope     Scope               `yaml:"scope" doc:"How large the change should be, and where."`
	Gates     map[string]Gate     `yaml:"gates" doc:"Gates to turn off, or to give a timeout."`
	Ladder    []Rung              `yaml:"ladder" doc:"The agents to try. A stall moves to the next."`
	Limits    Limits              `yaml:"limits" doc:"Bounds on the whole run."`
	Approvals Approvals           `yaml:"approvals" doc:"What needs a person's approval."`
	Notify    Notify              `yaml:"notify" doc:"How a person hears that the run waits for them: a command, or a webhook's URL."`
	Providers map[string]Provider `yaml:"providers" doc:"Further endpoints that serve models."`
	Prices    map[string]Price    `yaml:"prices" doc:"By PROVIDER/ID, in USD for a million tokens."`
	Spec      string              `yaml:"spec" doc:"A Markdown or OpenAPI file. All that it names must be in the source."`
	App       *App                `yaml:"app" doc:"How to start the app, and to tell that it is up. Detected if absent."`
	Grill     Grill               `yaml:"grill" doc:"A read-only agent that attacks the objective and the spec before any work. Default: false."`
	Estimator string              `yaml:"estimator" doc:"PROVIDER/ID: the model that estimates an accepted change's effort. Default: a heuristic, which is free."`
	Masters
	Tactics

	Document
	benchmarked bool // its ladder is a benchmark's
}

// Sandbox says where agents and checks run. A list that is nil was left out; an empty one was written.
type Sandbox struct {
	Image       string             `yaml:"image" doc:"Default: detected from the repo."`
	Dockerfile  string             `yaml:"dockerfile" doc:"Builds the image, with its folder as the context."`
	Setup       []string           `yaml:"setup" doc:"Commands that run once, and again when they or the lock files change."`
	Egress      []Host             `yaml:"egress" doc:"The hosts that set-up may reach. Default: the ecosystem's usual ones."`
	AgentEgress []Host             `yaml:"agent_egress" doc:"The hosts that agents may reach. Default: none."`
	Secrets     []Secret           `yaml:"setup_secrets" doc:"Variables and files for set-up alone."`
	Services    map[string]Service `yaml:"services" doc:"Servers on each sandbox's loopback."`
	Runtime     string             `yaml:"runtime" doc:"Such as runsc, for gVisor."`
	Platform    string             `yaml:"platform" doc:"Such as linux/amd64."`
	CPUs        Number             `yaml:"cpus" doc:"For each sandbox. Default: 4."`
	Memory      Bytes              `yaml:"memory" doc:"For each sandbox. Default: 4g."`
	User        string             `yaml:"user" doc:"Runs the commands. Default: the image's."`
	Workdir     string             `yaml:"workdir" doc:"Where the tree is. Default: /workspace."`
	Env         map[string]string  `yaml:"env" doc:"For every phase, so never a secret."`
}

// Secret is a variable or a file of the user's, by name.
type Secret struct {
	Env  string `yaml:"env" doc:"A variable of the shell that runs proofloop."`
	File string `yaml:"file" doc:"A file on this machine."`
	At   string `yaml:"at" doc:"Where set-up finds the file. Default: the same path, from the sandbox's home or the tree."`
}

// Service is a server that checks need.
type Service struct {
	Image   string            `yaml:"image" doc:"The server's image."`
	Env     map[string]string `yaml:"env" doc:"The server's variables."`
	Command []string          `yaml:"command" doc:"Replaces the image's command."`
	Ready   string            `yaml:"ready" doc:"Runs in the service's container until it exits 0."`
}

// Checks are the evidence that a repair needs.
type Checks struct {
	Visible []Check       `yaml:"visible" doc:"One must fail on the base, and all must pass on the fix."`
	Suite   Suite         `yaml:"suite" doc:"What passes on the base must still pass. Default: detected; false for none."`
	Hidden  []HiddenCheck `yaml:"hidden" doc:"Must pass on the fix. No agent sees them."`
}

// Check is a command that passes when it exits 0.
type Check struct {
	Name    string   `yaml:"name" doc:"Names it in results."`
	Run     string   `yaml:"run" doc:"A command that passes when it exits 0."`
	Timeout Duration `yaml:"timeout" doc:"Default: 10m."`
	Runs    Count    `yaml:"runs" doc:"How often it must give the same answer. Default: by its length."`
	JUnit   string   `yaml:"junit" doc:"The JUnit XML that the command writes: a path or a pattern."`
}

// HiddenCheck is a check that no agent sees.
type HiddenCheck struct {
	Name    string   `yaml:"name" doc:"Names it in results."`
	Run     string   `yaml:"run" doc:"A command that passes when it exits 0."`
	Timeout Duration `yaml:"timeout" doc:"Default: 10m."`
	Overlay string   `yaml:"overlay" doc:"A folder that is copied over the tree for this check alone."`
	JUnit   string   `yaml:"junit" doc:"The JUnit XML that the command writes: a path or a pattern."`
}

// Suite is written as a command, as false, or in full.
type Suite struct {
	Run     string   `yaml:"run" doc:"The command."`
	JUnit   string   `yaml:"junit" doc:"The JUnit XML that the command writes: a path or a pattern."`
	Timeout Duration `yaml:"timeout" doc:"Default: 10m."`
	Off     bool
}

// Expectation is about one test, or one check.
type Expectation struct {
	Test   string `yaml:"test" doc:"Its name, as its runner gives it, or the end of that."`
	Before string `yaml:"before" doc:"Without the change. Default: fail." oneof:"fail pass any"`
	After  string `yaml:"after" doc:"With the change. Default: pass." oneof:"pass fail"`
}

// Scope bounds a change.
type Scope struct {
	MaxFiles    *Amount `yaml:"max_files" doc:"Added, changed and removed."`
	MaxNetLines *Amount `yaml:"max_net_lines" doc:"Lines added, less lines removed."`
	Paths       []Glob  `yaml:"paths" doc:"Where the change may be."`
	Enforce     Switch  `yaml:"enforce" doc:"Refuse a change that is out of scope. Default: only warn."`
}

// Gate is written as true, as false, or in full.
type Gate struct {
	Timeout Duration `yaml:"timeout" doc:"Running out of it is a doubt."`
	Off     bool
}

// Rung is one agent of the ladder.
type Rung struct {
	Agent    string   `yaml:"agent" doc:"Default: builtin." oneof:"builtin claude-code codex gemini opencode command"`
	Model    string   `yaml:"model" doc:"PROVIDER/ID. Default: by the agent, and by which key is set."`
	Attempts Count    `yaml:"attempts" doc:"The most on this rung. Default: until it stalls."`
	Budget   *Dollars `yaml:"budget_usd" doc:"The most that this rung may spend of the run's budget."`
	Context  string   `yaml:"context" doc:"Whether an attempt goes on with the last one's conversation." oneof:"continue fresh"`
	ReadOnly Switch   `yaml:"read_only" doc:"It can only look, and advise the rungs after it."`
	Package  string   `yaml:"package" doc:"The agent's npm tarball, unpacked folder or program, instead of the pinned one."`
	Run      string   `yaml:"run" doc:"For a command agent: what to run."`
	Files    string   `yaml:"files" doc:"For a command agent: a folder that arrives at /agent."`

	Candidates []Candidate `yaml:"candidates" doc:"In place of an agent: several, side by side. The evidence chooses."`
	First      Switch      `yaml:"first" doc:"Stop the other candidates once one is verified."`
}

// Limits bound the whole run.
type Limits struct {
	Attempts       Count    `yaml:"attempts" doc:"On all rungs together. Default: 6."`
	Budget         *Dollars `yaml:"budget_usd" doc:"For all model calls. Default: 5."`
	Tokens         Tokens   `yaml:"tokens" doc:"In and out, for all model calls. Default: any number."`
	AttemptTimeout Duration `yaml:"attempt_timeout" doc:"Default: 10m."`
	RunTimeout     Duration `yaml:"run_timeout" doc:"Default: 30m."`
	Deadline       Duration `yaml:"deadline" doc:"How long a question or an approval waits for a person. Default: 24h."`
}

// Provider is an endpoint that serves models.
type Provider struct {
	Kind      string `yaml:"kind" doc:"Whose wire format it speaks." oneof:"anthropic openai gemini"`
	API       string `yaml:"api" doc:"For the kind openai." oneof:"chat responses"`
	BaseURL   string `yaml:"base_url" doc:"With /v1 for the kind openai, and without for the others."`
	KeyEnv    string `yaml:"key_env" doc:"The variable that holds the key, if it takes one."`
	KeyHeader string `yaml:"key_header" doc:"The header that carries the key. Default: the kind's usual one."`
}

// Price is in dollars for a million tokens.
type Price struct {
	Input      *Dollars  `yaml:"input" doc:"0 for a local model."`
	Output     *Dollars  `yaml:"output" doc:"0 for a local model."`
	CacheRead  *Dollars  `yaml:"cache_read" doc:"Default: as input."`
	CacheWrite *Dollars  `yaml:"cache_write" doc:"Default: as input, or 1.25 times that for the kind anthropic."`
	Long       LongPrice `yaml:"long" doc:"The price of the whole of a call whose prompt is long."`
}

// LongPrice replaces a Price for long prompts. Its cache rates rise as its input rate does.
type LongPrice struct {
	Above  Tokens   `yaml:"above" doc:"The longest prompt at the usual price."`
	Input  *Dollars `yaml:"input" doc:"For a million tokens."`
	Output *Dollars `yaml:"output" doc:"For a million tokens."`
}

// Reaches lists the keys by which the contract reaches beyond the sandbox: to the user's files,
// keys, machine or money.
func (c *Contract) Reaches() (keys []string) {
	for key, used := range map[string]bool{
		"providers":     len(c.Providers) > 0,
		"notify":        c.Notify != Notify{},
		"prices":        len(c.Prices) > 0,
		"spec":          c.specReaches(),
		"dockerfile":    c.Sandbox.Dockerfile != "",
		"setup_secrets": len(c.Sandbox.Secrets) > 0,
		"egress":        slices.ContainsFunc(c.Sandbox.Egress, Host.local),
		"agent_egress":  slices.ContainsFunc(c.Sandbox.AgentEgress, Host.local),
		"overlay":       slices.ContainsFunc(c.Checks.Hidden, func(h HiddenCheck) bool { return h.Overlay != "" }),
		"files":         slices.ContainsFunc(c.Hands(), func(h Hand) bool { return h.Files != "" }),
		"package":       slices.ContainsFunc(c.Hands(), func(h Hand) bool { return h.Package != "" }),
	} {
		if used {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
