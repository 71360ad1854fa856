package workflows

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// inquiry is the state and the steps that the loops share: a base, gates, and a signed end.
type inquiry struct {
	*run.Status
	gates    []run.GateStep
	prepared time.Duration // how long it took to get to the first attempt
}

func begin(ctx workflow.Context, status *run.Status) (*inquiry, error) {
	i := &inquiry{Status: status}
	return i, workflow.SetQueryHandler(ctx, "status", func() (*run.Status, error) { return i.Status, nil })
}

// reproduce prepares the snapshot, and finds out what the checks do on the base.
func (i *inquiry) reproduce(ctx workflow.Context) error {
	var prepared run.Prepared
	task := i.task(ladder.TimeLeft(i.Status))
	err := workflow.ExecuteActivity(sandboxed(ctx, "prepare and reproduce", task), do.Prepare, task).Get(ctx, &prepared)
	if err != nil {
		return err
	}
	i.Base, i.gates, i.prepared = &prepared.Base, prepared.Gates, prepared.Duration.Duration
	i.Elapsed.Duration += prepared.Duration.Duration
	return nil
}

// examine runs the gates in order, up to the first that refuses the tree. A person, who will mend all
// that is wrong at once, also hears from those that only read the change.
func (i *inquiry) examine(ctx workflow.Context, attempt *run.Attempt) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, err := i.publish(ctx, run.Verifying); err != nil {
		return err
	}
	if err := i.expect(ctx, attempt); err != nil {
		return err
	}
	for _, gate := range i.gates {
		if _, refused := attempt.Blocker(); refused && (i.Review == nil || !gate.Static) {
			break
		}
		record, err := i.runGate(ctx, gate, *attempt)
		if err != nil {
			return err
		}
		attempt.Gates = append(attempt.Gates, record)
	}
	return nil
}

// expect puts the digest of what must be seen in the history, where it stands before any result.
func (i *inquiry) expect(ctx workflow.Context, attempt *run.Attempt) error {
	if !slices.ContainsFunc(i.gates, func(gate run.GateStep) bool { return gate.Name == run.ExpectationsGate }) {
		return nil
	}
	task := run.ExpectTask{Plan: i.Plan, Baseline: i.Base.Results, Fixes: attempt.Claim.Fixes}
	return workflow.ExecuteLocalActivity(quick(ctx, "write down the expectations"), do.Expect, task).Get(ctx, &attempt.Expectations)
}

func (i *inquiry) runGate(ctx workflow.Context, gate run.GateStep, attempt run.Attempt) (record evidence.Record, err error) {
	if !gate.Applies {
		return evidence.NotApplied(gate.Name, gate.Criterion, attempt.Tree.V), nil
	}
	task := run.GateTask{
		Task: i.task(ladder.TimeToVerify(i.Status)), Gate: gate.Name, Candidate: attempt.Candidate(), Baseline: i.Base.Results,
		Expectations: attempt.Expectations, Observed: attempt.Observed(),
	}
	err = workflow.ExecuteActivity(sandboxed(ctx, gate.Title, task.Task), do.RunGate, task).Get(ctx, &record)
	i.Elapsed.Duration += time.Duration(record.Seconds * float64(time.Second))
	return record, err
}

// end records the outcome and removes the run's sandboxes, whatever ended it.
func (i *inquiry) end(ctx workflow.Context, ending run.Ending, cause error) error {
	cause = i.conclude(ctx, ending, cause)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	i.release(ctx)
	i.seal(ctx)
	if _, err := i.publish(ctx, run.Ended); err != nil {
		return err
	}
	return cause
}

// conclude gives the run its outcome, and returns the error that its workflow should end with.
func (i *inquiry) conclude(ctx workflow.Context, ending run.Ending, cause error) error {
	switch {
	case cause == nil:
	case ctx.Err() != nil:
		ending, cause = run.End(run.Cancelled, ""), ctx.Err()
	case isType(cause, run.TimeUpError):
		ending, cause = ladder.TimeUp(i.Status), nil
		i.Elapsed.Duration = max(i.Elapsed.Duration, i.Limits.RunTimeout.Duration)
	default:
		ending = run.End(run.Failed, explain(cause))
		ending.BadInput = isType(cause, run.BadInputError) && i.Base == nil
	}
	i.Ending, i.Current = ending, nil
	if i.Delivers() {
		i.Branch = run.Known(run.Branch(i.ID))
	}
	return cause
}

func (i *inquiry) release(ctx workflow.Context) { i.remove(ctx, do.Release) }

func (i *inquiry) remove(ctx workflow.Context, activity any) {
	if err := workflow.ExecuteLocalActivity(quick(ctx, "remove the sandboxes"), activity, i.ID).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("Sandboxes are left to end themselves.", "error", err)
	}
}

// seal signs the run's receipt. A run that cannot be signed keeps its result, and has no receipt.
func (i *inquiry) seal(ctx workflow.Context) {
	if workflow.GetVersion(ctx, "receipt", workflow.DefaultVersion, 1) == workflow.DefaultVersion {
		return
	}
	if err := workflow.ExecuteLocalActivity(quick(ctx, "sign the receipt"), do.Seal, *i.Status).Get(ctx, &i.Receipt.V); err != nil {
		workflow.GetLogger(ctx).Warn("The run has no receipt.", "error", err)
	}
}

// publish shows the run's state in the store and in Temporal's lists.
func (i *inquiry) publish(ctx workflow.Context, state run.State) (digest store.Digest, err error) {
	i.State = state
	if best, ok := ladder.Best(i.Status); ok {
		i.Tree = best.Tree
	}
	// A cluster may forbid new search attributes, in which case the run was started without them.
	if workflow.GetTypedSearchAttributes(ctx).ContainsKey(run.StateKey) {
		if err := workflow.UpsertTypedSearchAttributes(ctx, i.Attributes()...); err != nil {
			return "", err
		}
	}
	err = workflow.ExecuteLocalActivity(quick(ctx, "record: "+string(state)), do.Record, *i.Status).Get(ctx, &digest)
	return digest, err
}

func (i *inquiry) task(limit time.Duration) run.Task {
	task := run.Task{Run: i.ID, Plan: i.Plan, Time: run.Seconds{Duration: limit}, Of: i.Of}
	if i.Current != nil {
		task.Attempt = i.Current.N
	}
	return task
}
