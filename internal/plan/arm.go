package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/run"
)

// defaultAgentTimeout is for a Harbor task that sets none, since an agent that hangs must not stop a batch.
const defaultAgentTimeout = time.Hour

// Arm is a benchmark's set-up, made ready to meet any task.
type Arm struct {
	Name   string
	Ladder []Rung
	Limits contract.Limits // as written
	System string
	Bare   bool

	Tactics   run.Tactics
	Reviewers []Reviewer
}

// BuildArm reads a benchmark's arm i. It needs no repo, no engine and no key.
func BuildArm(ctx context.Context, r Request, benchmark *contract.Benchmark, i int) (arm Arm, err error) {
	var system string
	r.Contract, system = benchmark.Arm(i)
	b := &builder{Request: r, private: r.Private}
	arm = Arm{Name: benchmark.Arms[i].Name, Limits: r.Contract.Limits, Bare: bool(*cmp.Or(benchmark.Arms[i].Bare, benchmark.Bare, new(contract.Switch)))}
	if system != "" {
		content, _, err := r.Contract.FileOrText("system_prompt", system)
		if err != nil {
			return arm, err
		}
		if arm.System = strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n"); strings.TrimSpace(arm.System) == "" {
			return arm, r.Contract.Errorf("system_prompt", "the system prompt %s is empty", system)
		}
	}
	if arm.Ladder, err = b.ladder(ctx); err == nil && !slices.ContainsFunc(arm.Ladder, Rung.writes) {
		err = r.Contract.Errorf("ladder", "every rung is read-only, so no task could be solved")
	}
	if err == nil {
		arm.Tactics, arm.Reviewers, err = b.tactics(ctx, arm.Ladder)
	}
	return arm, cmp.Or(err, b.checkReserve(arm.Tactics.Council, arm.Terms()))
}

// Hands are all of the arm's agents.
func (a Arm) Hands() []Rung { return Hands(a.Ladder, a.Reviewers) }

func (r Rung) writes() bool { return !r.ReadOnly }

// Uses reports whether a rung of the arm has an agent.
func (a Arm) Uses(agent string) bool {
	return slices.ContainsFunc(a.Hands(), func(r Rung) bool { return r.Agent == agent })
}

// Terms are the arm's limits where a task sets none.
func (a Arm) Terms() run.Limits { return limits(a.Limits, "") }

// With gives the plan of a trial. Of two limits the lower holds, and a trial that has no loop to climb
// a ladder gets the first agent that may write, and no tactics.
func (t *Task) With(arm Arm) *Plan {
	p, written := t.Plan, arm.Limits.Within(t.limits)
	p.System, p.Ladder, p.Limits = arm.System, slices.Clone(arm.Ladder), limits(written, "")
	if arm.Bare {
		p.strip()
	}
	if len(p.Visible) == 0 {
		hands := Hands(p.Ladder, nil)
		first := slices.IndexFunc(hands, Rung.writes)
		p.Ladder = hands[first : first+1]
		p.Ladder[0].Continues = false
	} else if p.Tactics, p.Reviewers = arm.Tactics, arm.Reviewers; p.Tactics.Memory {
		p.Memory = Hash([]string{t.Hash, arm.Name})
	}
	if p.Harbor != nil {
		p.timeSteps(written)
	} else {
		p.Ladder = t.solvedBy(p.Ladder)
	}
	return &p
}

// strip takes the loop out of a task. Its visible checks are then only words to the agent.
func (p *Plan) strip() {
	for i, check := range p.Visible {
		if i == 0 {
			p.Objective += "\n\nThese must pass:\n"
		}
		p.Objective += "\n- `" + check.Run + "`"
	}
	p.Visible, p.Hidden, p.Suite, p.Expect, p.App = nil, nil, nil, nil, nil
}

// solvedBy gives each oracle among some rungs the task's solution.
func (t *Task) solvedBy(rungs []Rung) []Rung {
	rungs = slices.Clone(rungs)
	for i, rung := range rungs {
		if rungs[i].Candidates = t.solvedBy(rung.Candidates); rung.Agent == contract.Oracle {
			rungs[i].Run, rungs[i].Files = runSolution, t.Solution
		}
	}
	return rungs
}

// timeSteps gives each step's agent its time. Only limits that are written can cut a task's own short.
func (p *Plan) timeSteps(written contract.Limits) {
	timed := *p.Harbor
	timed.Steps, p.Harbor = slices.Clone(timed.Steps), &timed
	var longest, all time.Duration
	for i := range timed.Steps {
		own, limit := &timed.Steps[i].Agent.Timeout, time.Duration(written.AttemptTimeout)
		*own = cmp.Or(min(*own, limit), *own, limit, defaultAgentTimeout)
		longest, all = max(longest, *own), all+*own+time.Minute // stopping an agent takes a moment, which the next must not lose
	}
	p.Limits.Attempts = 1
	p.Limits.AttemptTimeout.Duration, p.Limits.RunTimeout.Duration = longest, written.RunTimeout.Or(all)
}
