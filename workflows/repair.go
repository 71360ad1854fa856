// Package workflows holds proofloop's loops. They are deterministic: decisions are pure functions
// of the run's status, and every effect is an activity.
package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

type (
	// RepairInput names a run and its stored plan, and gives its limits and ladder.
	RepairInput = run.Submission
	// RepairResult is what `proofloop status --json` prints. The query "status" gives it at any time.
	RepairResult = run.Status
)

// Repair has agents try to make a failing check pass, until a tree is verified or there is a
// reason to stop. A run that broke or was cancelled also ends its workflow that way; its result is
// in the store and in the query.
func Repair(ctx workflow.Context, in RepairInput) (*RepairResult, error) {
	r := &repair{Status: run.Begin(in)}
	if err := workflow.SetQueryHandler(ctx, "status", func() (*RepairResult, error) { return r.Status, nil }); err != nil {
		return nil, err
	}
	ending, err := r.run(ctx)
	return r.Status, r.end(ctx, ending, err)
}

type repair struct {
	*run.Status
	gates []run.GateStep
}

func (r *repair) run(ctx workflow.Context) (run.Ending, error) {
	if err := r.reproduce(ctx); err != nil {
		return run.Ending{}, err
	}
	for {
		step, ending := ladder.Decide(r.Status)
		if step == nil {
			return ending, nil
		}
		work, err := r.runAgent(ctx, step)
		if err != nil {
			return r.rescue(ctx, run.Attempt{Step: *step, Work: work}, err)
		}
		if err := r.judge(ctx, run.Attempt{Step: *step, Work: work}); err != nil {
			return run.Ending{}, err
		}
	}
}

// reproduce prepares the snapshot, and finds out what the checks do on the base.
func (r *repair) reproduce(ctx workflow.Context) error {
	var prepared run.Prepared
	task := r.task(ladder.TimeLeft(r.Status))
	err := workflow.ExecuteActivity(sandboxed(ctx, "prepare and reproduce", task), do.Prepare, task).Get(ctx, &prepared)
	if err != nil {
		return err
	}
	r.Base, r.gates = &prepared.Base, prepared.Gates
	r.Elapsed.Duration += prepared.Duration.Duration
	return nil
}

// runAgent grants an attempt all that its run and its rung have left, and charges the run what it spent.
func (r *repair) runAgent(ctx workflow.Context, step *run.Step) (work run.Work, err error) {
	r.Current = step
	task := run.AgentTask{
		Task:      r.task(min(r.Limits.AttemptTimeout.Duration, ladder.TimeLeft(r.Status))),
		Allowance: ladder.Allowance(r.Status, step.Rung),
		Tokens:    ladder.TokensLeft(r.Status),
	}
	if task.Status, err = r.publish(ctx, run.Running); err != nil {
		return work, err
	}
	err = workflow.ExecuteActivity(sandboxed(ctx, step.Title(), task.Task), do.RunAgent, task).Get(ctx, &work)
	if err != nil {
		work = r.salvage(ctx, task)
	}
	r.Spend = r.Plus(work.Spend)
	r.Elapsed.Duration += work.Duration.Duration
	return work, err
}

// salvage finds what an attempt that never returned had spent, and the tree that it left.
func (r *repair) salvage(ctx workflow.Context, task run.AgentTask) (work run.Work) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteLocalActivity(quick(ctx, "salvage the attempt"), do.Salvage, task.Task).Get(ctx, &work); err != nil {
		return run.Work{Spend: run.Spend{Cost: task.Allowance, UpperBound: true, Unreported: task.Tokens}}
	}
	return work
}

// rescue ends a run whose attempt broke off. A tree that it had made is kept, and unless the run was
// cancelled it is verified too: that is free, and it may be the fix.
func (r *repair) rescue(ctx workflow.Context, attempt run.Attempt, cause error) (run.Ending, error) {
	if _, began := ladder.Incumbent(r.Status); attempt.Change == "" || attempt.Tree.V == began.ID {
		return run.Ending{}, cause
	}
	attempt.Notes = []string{"the attempt was cut short"}
	if r.judge(ctx, attempt) != nil || r.Attempts[len(r.Attempts)-1].Result != run.Accepted {
		return run.Ending{}, cause
	}
	_, ending := ladder.Decide(r.Status)
	return ending, nil
}

// judge gives an attempt its result. It is recorded even if verifying breaks: it has been paid for.
func (r *repair) judge(ctx workflow.Context, attempt run.Attempt) (err error) {
	var decided bool
	attempt.Gates = []evidence.Record{}
	if attempt.Result, decided = ladder.Triage(r.Status, attempt.Work); !decided {
		err = r.verify(ctx, &attempt)
		attempt.Result = ladder.Judge(attempt.Tree.V, attempt.Gates, len(r.gates))
	}
	r.Attempts, r.Current = append(r.Attempts, attempt), nil
	return err
}

// verify runs the gates in order, up to the first that refuses the tree.
func (r *repair) verify(ctx workflow.Context, attempt *run.Attempt) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, err := r.publish(ctx, run.Verifying); err != nil {
		return err
	}
	for _, gate := range r.gates {
		record, err := r.runGate(ctx, gate, attempt.Work)
		if err != nil {
			return err
		}
		if attempt.Gates = append(attempt.Gates, record); record.Blocks() {
			break
		}
	}
	return nil
}

func (r *repair) runGate(ctx workflow.Context, gate run.GateStep, work run.Work) (record evidence.Record, err error) {
	if !gate.Applies {
		return evidence.NotApplied(gate.Name, gate.Criterion, work.Tree.V), nil
	}
	task := run.GateTask{
		Task: r.task(ladder.TimeToVerify(r.Status)), Gate: gate.Name, Candidate: work.Candidate(), Baseline: r.Base.Results,
	}
	err = workflow.ExecuteActivity(sandboxed(ctx, gate.Title, task.Task), do.RunGate, task).Get(ctx, &record)
	r.Elapsed.Duration += time.Duration(record.Seconds * float64(time.Second))
	return record, err
}

// end records the outcome and removes the run's sandboxes, whatever ended it.
func (r *repair) end(ctx workflow.Context, ending run.Ending, cause error) error {
	switch {
	case cause == nil:
	case ctx.Err() != nil:
		ending, cause = run.End(run.Cancelled, ""), ctx.Err()
	case isType(cause, run.TimeUpError):
		ending, cause = ladder.TimeUp(r.Status), nil
		r.Elapsed.Duration = max(r.Elapsed.Duration, r.Limits.RunTimeout.Duration)
	default:
		ending = run.End(run.Failed, explain(cause))
		ending.BadInput = isType(cause, run.BadInputError) && r.Base == nil
	}
	r.Ending, r.Current = ending, nil
	if r.Delivers() {
		r.Branch = run.Known(run.Branch(r.ID))
	}

	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteLocalActivity(quick(ctx, "remove the sandboxes"), do.Release, r.ID).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("Sandboxes are left to end themselves.", "error", err)
	}
	r.seal(ctx)
	if _, err := r.publish(ctx, run.Ended); err != nil {
		return err
	}
	return cause
}

// seal signs the run's receipt. A run that cannot be signed keeps its result, and has no receipt.
func (r *repair) seal(ctx workflow.Context) {
	if workflow.GetVersion(ctx, "receipt", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return
	}
	if err := workflow.ExecuteLocalActivity(quick(ctx, "sign the receipt"), do.Seal, *r.Status).Get(ctx, &r.Receipt.V); err != nil {
		workflow.GetLogger(ctx).Warn("The run has no receipt.", "error", err)
	}
}

// publish shows the run's state in the store and in Temporal's lists.
func (r *repair) publish(ctx workflow.Context, state run.State) (digest store.Digest, err error) {
	r.State = state
	if best, ok := ladder.Best(r.Status); ok {
		r.Tree = best.Tree
	}
	// A cluster may forbid new search attributes, in which case the run was started without them.
	if workflow.GetTypedSearchAttributes(ctx).ContainsKey(run.StateKey) {
		if err := workflow.UpsertTypedSearchAttributes(ctx, r.Attributes()...); err != nil {
			return "", err
		}
	}
	err = workflow.ExecuteLocalActivity(quick(ctx, "record: "+string(state)), do.Record, *r.Status).Get(ctx, &digest)
	return digest, err
}

func (r *repair) task(limit time.Duration) run.Task {
	task := run.Task{Run: r.ID, Plan: r.Plan, Time: run.Seconds{Duration: limit}}
	if r.Current != nil {
		task.Attempt = r.Current.N
	}
	return task
}
