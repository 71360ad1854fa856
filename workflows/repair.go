// Package workflows holds proofloop's loops. They are deterministic: decisions are pure functions
// of the run's status, and every effect is an activity.
package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
)

type (
	// RepairInput names a run and its stored plan, and gives its limits and ladder.
	RepairInput = run.Submission
	// RepairResult is what `proofloop status --json` prints. The query "status" gives it at any time.
	RepairResult = run.Status
)

// Repair has agents try to make a failing check pass, or do the work of another recipe, until a tree is verified or
// there is a reason to stop. A run that broke or was cancelled also ends its workflow that way; its
// result is in the store and in the query.
func Repair(ctx workflow.Context, in RepairInput) (*RepairResult, error) {
	i, err := begin(ctx, run.Begin(in))
	if err != nil {
		return nil, err
	}
	r := repair{i}
	if err := cmp.Or(r.takeReplies(ctx), r.recall(ctx)); err != nil {
		return nil, err
	}
	ending, err := r.run(ctx)
	return r.Status, r.end(ctx, ending, err)
}

type repair struct{ *inquiry }

func (r repair) run(ctx workflow.Context) (_ run.Ending, err error) {
	if err = r.reproduce(ctx); err == nil {
		err = r.grill(ctx)
	}
	for err == nil {
		r.takeOrders(ctx)
		request := ladder.Ask(r.Status)
		switch step, ending := ladder.Decide(r.Status); {
		case request != nil:
			var answered bool
			if answered, err = r.ask(ctx, *request); answered && err == nil {
				err = r.rest(ctx) // a reply lifts no pause, even if it leaves nothing to do but deliver
			}
		case step == nil:
			return ending, nil
		case r.Pause != nil:
			err = r.rest(ctx)
		default:
			err = r.take(ctx, step)
		}
	}
	return run.Ending{}, err
}

// recall takes up a run that has been reopened, even if it is cancelled at once: its attempts were paid for.
func (r repair) recall(ctx workflow.Context) error {
	if r.From == "" {
		return nil
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	return workflow.ExecuteLocalActivity(storing(ctx, "recall the run"), do.Recall, r.From).Get(ctx, r.Status)
}

// take takes a step up the ladder: with a rung's candidates, with an agent for each cluster, or with one.
func (r repair) take(ctx workflow.Context, step *run.Step) error {
	switch round := ladder.Spread(r.Status, *step); {
	case len(round) > 0 && round[0].Entrant > 0:
		return r.race(ctx, round)
	case len(round) > 0:
		return r.divide(ctx, round)
	case step.Carries > 0:
		r.Current = step
		return r.judge(ctx, ladder.Carry(r.Status, *step))
	}
	attempt, err := r.runAgent(ctx, step)
	return r.settle(ctx, attempt, err)
}

// runAgent gives an agent all that its run and its rung have left.
func (r repair) runAgent(ctx workflow.Context, step *run.Step) (run.Attempt, error) {
	task, err := r.grant(ctx, step)
	if err != nil {
		return run.Attempt{Step: *step}, err
	}
	return r.employ(ctx, step, task)
}

// employ lets an agent work until it has done, or a checkpoint of its tree passes. It charges the run what that
// cost, however it ended.
func (r repair) employ(ctx workflow.Context, step *run.Step, task run.AgentTask) (attempt run.Attempt, err error) {
	attempt.Step = *step
	working, lookout := r.postLookout(ctx, task.Task)
	for again := true; again; {
		task.Hosts = ladder.Hosts(r.Status)
		err = r.perform(working, job{title: step.Title(), task: &task.Task, activity: do.RunAgent, input: &task}, &attempt.Work)
		if again = isType(err, run.YieldedError) && detail(err) != "" && working.Err() == nil; again {
			again, err = r.ask(ctx, ladder.AskHost(r.Status, detail(err)))
			err = cmp.Or(err, errUnanswered)
		}
	}
	if lookout.relieve(ctx); err != nil {
		attempt.Work = r.salvage(ctx, task)
	}
	if lookout.amend(&attempt); lookout.verified != nil {
		r.dismiss(ctx, task.Task)
		err = ctx.Err()
	}
	r.charge(attempt.Work)
	return attempt, err
}

// settle judges what an agent has left, whether or not it broke off.
func (r repair) settle(ctx workflow.Context, attempt run.Attempt, broke error) error {
	if broke != nil {
		return r.rescue(ctx, attempt, broke)
	}
	return r.judge(ctx, attempt)
}

// nextStep is for a run with no loop, whose ladder has one rung.
func (r repair) nextStep() *run.Step {
	return &run.Step{N: len(r.Attempts) + 1, Rung: 1, Agent: r.Ladder[0].Agent, Model: r.Ladder[0].Model}
}

// grant begins an attempt with all that its run and its rung have left.
func (r repair) grant(ctx workflow.Context, step *run.Step) (task run.AgentTask, err error) {
	r.Current = step
	task = run.AgentTask{
		Task:      r.task(min(r.Limits.AttemptTimeout.Duration, ladder.TimeLeft(r.Status))),
		Allowance: ladder.Allowance(r.Status, step.Rung),
		Tokens:    ladder.TokensLeft(r.Status),
	}
	if r.Of != "" {
		task.Lease, task.Spent = r.Lease, r.Cost
	}
	task.Status, err = r.publish(ctx, run.Running)
	return task, err
}

func (r repair) charge(work run.Work) {
	r.Spend = r.Plus(work.Spend)
	r.Elapsed.Duration += work.Duration.Duration
}

// salvage finds what an attempt that never returned had spent, and the tree that it left.
func (*inquiry) salvage(ctx workflow.Context, task run.AgentTask) (work run.Work) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteLocalActivity(quick(ctx, "salvage the attempt"), do.Salvage, task.Task).Get(ctx, &work); err != nil {
		return run.Work{Spend: run.Spend{Cost: task.Allowance, UpperBound: true, Unreported: task.Tokens}}
	}
	return work
}

// dismiss removes the sandbox of an agent that will not go on, though its run may.
func (*inquiry) dismiss(ctx workflow.Context, task run.Task) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	_ = workflow.ExecuteLocalActivity(quick(ctx, "remove the sandbox"), do.Dismiss, task).Get(ctx, nil) // or the run's end does
}

// rescue is for an attempt that broke off. A tree that it had made is kept, and unless the run was cancelled it
// is verified too: that is free, and it may be the fix. If it is not, the run ends of the cause.
func (r repair) rescue(ctx workflow.Context, attempt run.Attempt, cause error) error {
	if _, began := ladder.Incumbent(r.Status); attempt.Change == "" || attempt.Tree.V == began.ID {
		return cause
	}
	attempt.Notes, attempt.Uncounted = []string{run.CutShort}, true
	if r.judge(ctx, attempt) != nil || r.Attempts[len(r.Attempts)-1].Result != run.Accepted {
		return cause
	}
	return nil
}

// judge gives an attempt its result. It is recorded even if verifying breaks: it has been paid for.
func (r repair) judge(ctx workflow.Context, attempt run.Attempt) (err error) {
	var decided bool
	attempt.Gates = append([]evidence.Record{}, attempt.Gates...) // which a lookout may have run
	if attempt.Result, decided = ladder.Triage(r.Status, attempt.Work); !decided || attempt.Carries > 0 {
		err = r.examine(ctx, &attempt)
		attempt.Result = ladder.Judge(attempt.Tree.V, attempt.Gates, len(r.gates))
	}
	r.Attempts, r.Current = append(r.Attempts, attempt), nil
	if !r.aside {
		countAttempt(ctx, attempt)
	}
	return err
}
