package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// Stated gives the limits that are written, and takes the others from rest.
func Stated(written contract.Limits, rest run.Limits) run.Limits {
	if written.Budget != nil {
		rest.Budget = money.USD(*written.Budget)
	}
	or := func(d contract.Duration, rest run.Seconds) run.Seconds {
		return run.Seconds{Duration: cmp.Or(time.Duration(d), rest.Duration)}
	}
	return run.Limits{
		Attempts: cmp.Or(int(written.Attempts), rest.Attempts), Budget: rest.Budget, Tokens: cmp.Or(int64(written.Tokens), rest.Tokens),
		AttemptTimeout: or(written.AttemptTimeout, rest.AttemptTimeout), RunTimeout: or(written.RunTimeout, rest.RunTimeout), Deadline: or(written.Deadline, rest.Deadline),
	}
}

// InUse is the ladder, less the rungs that a revision has replaced.
func (p *Plan) InUse() []Rung { return p.Ladder[p.Replaced:] }

// WithChecks is the plan with other visible checks, which run where its own did.
func (p *Plan) WithChecks(commands []string) (*Plan, error) {
	revised, written := *p, &contract.Contract{}
	if err := written.Override(contract.Flags{Checks: commands}); err != nil {
		return nil, err
	}
	revised.Visible = (&builder{Request: Request{Contract: written, CheckDir: p.CheckDir()}}).visible()
	revised.setSuite(cmp.Or(p.Suite, p.VisibleSuite))
	return &revised, nil
}

// Succeed makes p, which is of c, the plan of a run that has had another. It gives the rungs that are new, which
// follow the earlier ones.
func (p *Plan) Succeed(earlier *Plan, c *contract.Contract) (rungs []run.Rung, err error) {
	if p.Base.ID != earlier.Base.ID {
		return nil, fault.BadInput("the run's base cannot be made again from its repo, so its contract cannot be replaced: start a new run")
	}
	if p.Recipe != earlier.Recipe {
		return nil, c.Errorf("recipe", "a run keeps its recipe: start a new one")
	}
	if p.Replaced = earlier.Replaced; Hash(earlier.InUse()) != Hash(p.Ladder) {
		p.Replaced, rungs = len(earlier.Ladder), p.Rungs()
	}
	p.Ladder = slices.Concat(earlier.Ladder[:p.Replaced], p.Ladder)
	for i := range p.Approvals.Rungs {
		p.Approvals.Rungs[i] += p.Replaced
	}
	p.Occasion = earlier.Occasion
	p.keepUnstated(earlier, c.States)
	return rungs, nil
}

// keepUnstated takes from an earlier plan the settings that its successor's contract does not state.
func (p *Plan) keepUnstated(earlier *Plan, states func(key string) bool) {
	now, was := &p.Tactics, earlier.Tactics
	for key, keep := range map[string]func(){
		"approvals":    func() { p.Approvals = earlier.Approvals },
		"notify":       func() { p.Notify = earlier.Notify },
		"route":        func() { now.Route = was.Route },
		"clusters":     func() { now.Clusters = was.Clusters },
		"verify_every": func() { now.VerifyEvery = was.VerifyEvery },
		"stall_after":  func() { now.StallAfter = was.StallAfter },
		"review":       func() { now.Council, p.Reviewers = was.Council, earlier.Reviewers },
		"grill":        func() { p.Grill = earlier.Grill },
		"estimator":    func() { p.Estimator = earlier.Estimator },
		"memory":       func() { now.Memory, p.Memory = was.Memory, earlier.Memory },
	} {
		if !states(key) {
			keep()
		}
	}
}

// JudgesLike reports whether evidence under one plan is evidence under the other.
func (p *Plan) JudgesLike(other *Plan) bool { return Hash(p.judge()) == Hash(other.judge()) }

func (p *Plan) judge() Plan {
	sandbox := p.Sandbox
	sandbox.AgentEgress = nil
	return Plan{
		Base: tree.Base{ID: p.Base.ID}, Sandbox: sandbox, Visible: p.Visible, Suite: p.Suite, Hidden: p.Hidden,
		Protected: p.Protected, Editable: p.Editable, Expect: p.Expect, Scope: p.Scope, Gates: p.Gates, Reviewers: p.Reviewers,
		Spec: p.Spec, App: p.App, Masters: p.Masters, Grill: p.Grill,
	}
}
