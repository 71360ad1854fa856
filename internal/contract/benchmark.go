package contract

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MaxTrials bounds a benchmark, over all of its tasks and arms.
const MaxTrials = 100_000

// Defaults for what a benchmark leaves out.
const (
	DefaultArm          = "default"
	DefaultConcurrency  = 4
	DefaultMaxInfraRate = 0.5
)

// Benchmark is a benchmark's file as written.
type Benchmark struct {
	Version      Count    `yaml:"version"`
	Tasks        []string `yaml:"tasks"`
	Exclude      []string `yaml:"exclude"`
	Trials       Trials   `yaml:"trials"`
	Concurrency  Count    `yaml:"concurrency"`
	Budget       *Dollars `yaml:"budget_usd"`
	MaxInfraRate *Share   `yaml:"max_infra_rate"`

	Setup
	Arms      []Arm               `yaml:"arms"`
	Providers map[string]Provider `yaml:"providers"`
	Prices    map[string]Price    `yaml:"prices"`

	AllowNetwork Permission      `yaml:"allow_network"`
	Isolate      Switch          `yaml:"isolate"`
	HostEnv      []string        `yaml:"host_env"`
	HostFiles    []string        `yaml:"host_files"`
	Sandbox      SandboxDefaults `yaml:"sandbox"`

	Document
}

// Setup is what a benchmark tests.
type Setup struct {
	Ladder       []Rung `yaml:"ladder"`
	Limits       Limits `yaml:"limits"`
	SystemPrompt string `yaml:"system_prompt"`
	// Bare is for a set-up with no loop: one run of an agent, which is told a task's checks and left to them.
	Bare *Switch `yaml:"bare"`
	Tactics
}

// Arm is one of several set-ups. What it leaves out is the benchmark's.
type Arm struct {
	Name string `yaml:"name"`
	Setup
}

// SandboxDefaults are for the tasks that do not say.
type SandboxDefaults struct {
	Runtime string `yaml:"runtime"`
	CPUs    Number `yaml:"cpus"`
	Memory  Bytes  `yaml:"memory"`
}

// Trials is how often each task is tried.
type Trials int

func (t *Trials) set(text string) error { return setCount(t, text, MaxTrials) }

// Share is a part of a whole.
type Share float64

func (s *Share) set(text string) error {
	f, err := strconv.ParseFloat(text, 64)
	if *s = Share(f); err != nil || !(f >= 0 && f <= 1) {
		return fmt.Errorf("must be a number from 0 to 1, such as 0.25, not %q", text)
	}
	return nil
}

// Permission says who may have the network that a task asks for. Empty means that the file does not say.
type Permission string

// The permissions.
const (
	Everyone     Permission = "true"
	VerifierOnly Permission = "verifier"
	Nobody       Permission = "false"
)

func (p *Permission) set(text string) error {
	var on Switch
	if *p = VerifierOnly; strings.EqualFold(text, string(VerifierOnly)) {
		return nil
	} else if on.set(text) != nil {
		return fmt.Errorf("must be true, verifier or false, not %q", text)
	}
	*p = Permission(strconv.FormatBool(bool(on)))
	return nil
}

// ReadBenchmark reads and validates a benchmark's file. It always has an arm.
func ReadBenchmark(path string) (*Benchmark, error) {
	b := &Benchmark{Document: Document{Path: path, kind: "benchmark"}}
	if err := b.read(path, b); err != nil {
		return nil, err
	}
	return b, cmp.Or(b.validateVersion(b.Version), b.validateFolders("tasks", b.Tasks), b.validateSettings())
}

func (b *Benchmark) validateFolders(key string, folders []string) error {
	if len(folders) == 0 {
		return b.Errorf(key, "%s lists no folder to search for tasks: add %s: [./corpus]", b.Path, key)
	}
	return nil
}

func (b *Benchmark) validateSettings() error {
	if len(b.Arms) == 0 {
		b.Arms = []Arm{{Name: DefaultArm}}
	}
	return cmp.Or(b.unattended(), b.validateLists(), b.validateArms())
}

func (b *Benchmark) validateLists() error {
	for i, pattern := range b.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			return b.Errorf(fmt.Sprintf("exclude[%d]", i), "%q is neither a task's name nor a pattern of names", pattern)
		}
	}
	for i, name := range b.HostEnv {
		if key := fmt.Sprintf("host_env[%d]", i); !envName.MatchString(name) {
			return b.Errorf(key, "%s must be the name of a variable, never its value", key)
		}
	}
	return nil
}

var armName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._+-]{0,59}$`)

func (b *Benchmark) validateArms() error {
	for i, arm := range b.Arms {
		switch key := fmt.Sprintf("arms[%d].name", i); {
		case !armName.MatchString(arm.Name):
			return b.Errorf(key, "an arm needs a name of at most 60 letters, digits, spaces and . _ + -, not %q", arm.Name)
		case slices.ContainsFunc(b.Arms[:i], func(other Arm) bool { return strings.EqualFold(other.Name, arm.Name) }):
			return b.Errorf(key, "the name %q is taken by another arm", arm.Name)
		}
		c, _ := b.Arm(i)
		if err := c.validate(); err != nil {
			return err
		}
	}
	return nil
}

// Arm gives an arm as a contract that has only a set-up, and whose errors name the benchmark's lines.
func (b *Benchmark) Arm(i int) (c *Contract, systemPrompt string) {
	arm := b.Arms[i]
	c = &Contract{Ladder: arm.Ladder, Limits: arm.Limits.or(b.Limits), Providers: b.Providers, Prices: b.Prices, Document: b.Document, benchmarked: true}
	if c.lines = maps.Clone(b.lines); len(arm.Ladder) == 0 {
		c.Ladder = b.Ladder
	} else {
		c.forget("ladder")
	}
	c.Tactics = arm.over(b.Tactics, func(key string) bool {
		stated := b.States(fmt.Sprintf("arms[%d].%s", i, key))
		if stated {
			c.forget(key)
		}
		return stated
	})
	for key, line := range b.lines {
		if own, ok := strings.CutPrefix(key, fmt.Sprintf("arms[%d].", i)); ok {
			c.lines[own] = line
		}
	}
	c.settleLevers()
	return c, cmp.Or(arm.SystemPrompt, b.SystemPrompt)
}

// or takes from fallback the limits that l leaves out.
func (l Limits) or(fallback Limits) Limits {
	return Limits{
		cmp.Or(l.Attempts, fallback.Attempts), cmp.Or(l.Budget, fallback.Budget), cmp.Or(l.Tokens, fallback.Tokens),
		cmp.Or(l.AttemptTimeout, fallback.AttemptTimeout), cmp.Or(l.RunTimeout, fallback.RunTimeout), 0,
	}
}

// Within gives the lower of each limit that both give, and otherwise the one that is given.
func (l Limits) Within(other Limits) Limits {
	a, b := l.or(other), other.or(l)
	if a.Budget != nil {
		a.Budget = new(min(*a.Budget, *b.Budget))
	}
	return Limits{min(a.Attempts, b.Attempts), a.Budget, min(a.Tokens, b.Tokens), min(a.AttemptTimeout, b.AttemptTimeout), min(a.RunTimeout, b.RunTimeout), 0}
}
