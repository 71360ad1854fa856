// Package plan is a contract made ready to run anywhere: defaults filled in, prices looked up, and
// every host path replaced by a digest. A run keeps its plan whatever then changes on disk.
package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Plan holds no secret: keys are named by their variables.
type Plan struct {
	Version   int             `json:"version"`
	Objective string          `json:"objective"`
	Base      tree.Base       `json:"base"`
	Sandbox   Sandbox         `json:"sandbox"`
	Visible   []Check         `json:"visible"`
	Suite     *Check          `json:"suite"` // nil: none, or it is one of Visible
	Hidden    []Check         `json:"hidden"`
	Protected []contract.Glob `json:"protected"` // from the tree's root
	Editable  []contract.Glob `json:"editable"`
	Expect    []Expectation   `json:"expect,omitempty"`
	Scope     *Scope          `json:"scope,omitempty"`
	Gates     map[string]Gate `json:"gates"`
	Ladder    []Rung          `json:"ladder"`
	Limits    run.Limits      `json:"limits"`
	Approvals run.Approvals   `json:"approvals,omitzero"`
	Notify    notify.Target   `json:"notify,omitzero"`
	Tactics   run.Tactics     `json:"tactics,omitzero"`
	Reviewers []Reviewer      `json:"reviewers,omitempty"` // of Tactics.Council
	Recipe    run.Recipe      `json:"recipe,omitempty"`
	Spec      *Spec           `json:"spec,omitempty"`
	App       *App            `json:"app,omitempty"`
	Grill     *Grill          `json:"grill,omitempty"`
	Estimator *Rung           `json:"estimator,omitempty"`
	Masters
	// Occasion is what started the run, in the words of CI or of a reviewer. It is for agents to read, and sets no rule.
	Occasion string `json:"occasion,omitempty"`
	// Memory names the memory that the run reads and adds to: its repo's, or in a trial its task's and arm's.
	Memory string `json:"memory,omitempty"`

	// VisibleSuite is the suite where it is one of Visible, for a revision of those. Replaced is how many rungs,
	// at the start of Ladder, are there only because attempts before a revision name them.
	VisibleSuite *Check `json:"visible_suite,omitempty"`
	Replaced     int    `json:"replaced_rungs,omitempty"`
	// Contract is the text of the file that the plan was made from; empty if flags alone made it.
	Contract store.Digest `json:"contract_sha256,omitempty"`
	Review   *run.Review  `json:"review,omitempty"` // nil: the run is a repair

	// The rest is for a benchmark's trial, which has a Grader or is of a Harbor task.
	System string  `json:"system_prompt,omitempty"` // empty: proofloop's own
	Grader *Grader `json:"grader,omitempty"`
	Harbor *Harbor `json:"harbor,omitempty"`
	// Watched is for an optimisation's trial: the canaries that its gateway looks for, as it does for System.
	Watched []string `json:"watched,omitempty"`
}

// Sandbox says where agents and checks run.
type Sandbox struct {
	Image    string   `json:"image"`
	ImageID  string   `json:"image_id"`
	Recipe   *Recipe  `json:"recipe,omitempty"` // of an image that each worker of a fleet builds; ImageID is then its tag
	Platform string   `json:"platform"`
	Runtime  string   `json:"runtime"`
	CPUs     float64  `json:"cpus"`
	Memory   int64    `json:"memory"`
	User     string   `json:"user"`
	Workdir  string   `json:"workdir"`
	Env      []string `json:"env"`
	Setup    []string `json:"setup"`
	SetupDir string   `json:"setup_dir"` // in the tree
	// Detected means that the set-up is not one that the user wrote.
	Detected bool `json:"setup_detected,omitempty"`
	// Open is set where the set-up was left to detection, which a new dependency then calls for again.
	Open *Open `json:"open,omitempty"`
	// Project tells the repos of one home apart, so that none is given another's set-up.
	Project     string        `json:"project,omitempty"`
	Egress      []egress.Host `json:"egress,omitempty"`
	AgentEgress []egress.Host `json:"agent_egress,omitempty"`
	Mirrors     []string      `json:"mirrors,omitempty"` // variables of the worker's that set-up is given
	Secrets     []Secret      `json:"setup_secrets,omitempty"`
	Services    []Service     `json:"services,omitempty"`
}

// Open is what detection needs to run again on a worker.
type Open struct {
	Project string        `json:"project"`
	Egress  []egress.Host `json:"egress"` // the contract's; nil: the usual hosts
}

// Service is a server beside each sandbox.
type Service struct {
	Name    string   `json:"name"`
	Image   string   `json:"image"`
	ImageID string   `json:"image_id"`
	Env     []string `json:"env,omitempty"`
	Command []string `json:"command,omitempty"`
	Ready   string   `json:"ready,omitempty"`
}

// Check is a command that passes when it exits 0.
type Check struct {
	Name     string        `json:"name"`
	Run      string        `json:"run"`
	Dir      string        `json:"dir"` // in the tree
	Timeout  time.Duration `json:"timeout_ns"`
	Runs     int           `json:"runs,omitempty"`     // zero: as often as its length allows
	Overlay  store.Digest  `json:"overlay,omitempty"`  // tree.Files, from the tree's root
	Detected bool          `json:"detected,omitempty"` // a suite that the user did not name
	JUnit    string        `json:"junit,omitempty"`    // a pattern, from Dir
}

// Expectation is what a test, or a check, must be seen to do.
type Expectation struct {
	Subject string `json:"subject"`
	Before  string `json:"before"` // pass, fail or any
	After   string `json:"after"`
	Source  string `json:"source"` // contract, base or agent
}

// Scope bounds a change. Nil is no bound.
type Scope struct {
	MaxFiles    *int            `json:"max_files"`
	MaxNetLines *int            `json:"max_net_lines"`
	Paths       []contract.Glob `json:"paths"`
	Enforce     bool            `json:"enforce"`
}

// EnvironmentGate names, in a contract's gates, the stop for checks that fail for want of something.
const EnvironmentGate = "environment"

// Gate is a gate's settings.
type Gate struct {
	Off     bool          `json:"off,omitempty"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// Rung is one agent of the ladder.
type Rung struct {
	run.Rung
	Run      string       `json:"run,omitempty"`
	Files    store.Digest `json:"files,omitempty"`   // tree.Files
	Package  store.Digest `json:"package,omitempty"` // the user's own copy of the agent, as npm would pack it
	Provider Provider     `json:"provider,omitzero"`
	Price    price.Price  `json:"price,omitzero"`

	Candidates []Rung `json:"candidates,omitempty"`
}

// Load reads a stored plan.
func Load(ctx context.Context, s *store.Store, digest store.Digest) (*Plan, error) {
	var p Plan
	if err := s.GetJSON(ctx, digest, &p); err != nil {
		return nil, err
	}
	if p.Version > run.Version {
		return nil, fault.Permanent("the run was planned by a later proofloop (format %d): upgrade to work on it", p.Version)
	}
	return &p, nil
}

// SameWork reports whether p is the work that a stored plan was for. One that was stored before
// set-up had a network says nothing of it.
func (p *Plan) SameWork(stored *Plan) bool {
	ours := *p
	ours.VisibleSuite, ours.Memory, ours.Tactics.Memory = stored.VisibleSuite, stored.Memory, stored.Tactics.Memory
	if stored.App == nil && p.App != nil && !p.App.Declared { // it may be from before apps were detected
		ours.App = nil
	}
	if stored.Sandbox.Project == "" {
		ours.Sandbox.Project, ours.Sandbox.Egress, ours.Sandbox.Mirrors = "", nil, nil
	}
	if ours.Contract = stored.Contract; stored.Sandbox.Open == nil { // a new comment is not new work
		ours.Sandbox.Open = nil
	}
	a, _ := json.Marshal(ours)
	b, _ := json.Marshal(stored)
	return bytes.Equal(a, b)
}

// Checks are all of them, the suite last.
func (p *Plan) Checks() []Check {
	if p.Suite == nil {
		return slices.Concat(p.Visible, p.Hidden)
	}
	return slices.Concat(p.Visible, p.Hidden, []Check{*p.Suite})
}

// CheckDir is where the first of them runs.
func (p *Plan) CheckDir() string { return append(p.Checks(), Check{Dir: "."})[0].Dir }

// Commands are those of Checks, the grader's and the boundaries'.
func (p *Plan) Commands() (commands []string) {
	for _, check := range p.Checks() {
		commands = append(commands, check.Run)
	}
	if p.Grader != nil {
		commands = append(commands, p.Grader.Run)
	}
	return append(commands, p.commands()...)
}

// Rungs is the ladder as the workflow sees it.
func (p *Plan) Rungs() []run.Rung {
	rungs := make([]run.Rung, len(p.Ladder))
	for i, rung := range p.Ladder {
		rungs[i] = rung.Rung
		for _, candidate := range rung.Candidates {
			rungs[i].Candidates = append(rungs[i].Candidates, candidate.Rung)
		}
	}
	return rungs
}
