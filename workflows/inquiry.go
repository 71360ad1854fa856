package workflows

import (
	"errors"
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

	orders   workflow.ReceiveChannel
	starting []workflow.Future // of children
	records  int               // of the status, by this execution
	fanouts  int               // the times that it has had agents work side by side

	// aside means that the status is a copy, for a part of the run's work. It is never published.
	aside bool
}

func begin(ctx workflow.Context, status *run.Status) (*inquiry, error) {
	i := &inquiry{Status: status, orders: workflow.GetSignalChannel(ctx, run.OrderSignal)}
	return i, workflow.SetQueryHandler(ctx, "status", func() (*run.Status, error) { return i.Status, nil })
}

// reproduce prepares the snapshot, and finds out what the checks do on the base.
func (i *inquiry) reproduce(ctx workflow.Context) error {
	var prepared run.Prepared
	task := i.task(ladder.TimeLeft(i.Status))
	if err := i.perform(ctx, job{title: "prepare and reproduce", task: &task, activity: do.Prepare, input: &task}, &prepared); err != nil {
		return err
	}
	i.Base, i.gates, i.prepared = &prepared.Base, prepared.Gates, prepared.Duration.Duration
	if i.Elapsed.Duration += prepared.Duration.Duration; len(i.Attempts) == 0 { // or the run has been reopened, and has had its start
		i.Route, i.Partition = prepared.Route, prepared.Partition
	}
	return nil
}

// examine runs the gates that a tree has yet to meet, in order, up to the first that refuses the tree. A person, who will mend all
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
	for _, gate := range i.gates[len(attempt.Gates):] {
		if _, refused := attempt.Blocker(); refused && (i.Review == nil || !gate.Static) {
			break
		}
		record, err := i.runGate(ctx, gate, attempt)
		if err != nil {
			return err
		}
		attempt.Gates = append(attempt.Gates, record)
	}
	return nil
}

// expect puts the digest of what must be seen in the history, where it stands before any result.
func (i *inquiry) expect(ctx workflow.Context, attempt *run.Attempt) error {
	if len(attempt.Gates) > 0 || !slices.ContainsFunc(i.gates, func(gate run.GateStep) bool { return gate.Name == run.ExpectationsGate }) {
		return nil
	}
	task := run.ExpectTask{Plan: i.Plan, Baseline: i.Base.Results, Fixes: attempt.Claim.Fixes}
	return workflow.ExecuteLocalActivity(storing(ctx, "write down the expectations"), do.Expect, task).Get(ctx, &attempt.Expectations)
}

func (i *inquiry) runGate(ctx workflow.Context, gate run.GateStep, attempt *run.Attempt) (record evidence.Record, err error) {
	if !gate.Applies {
		return evidence.NotApplied(gate.Name, gate.Criterion, attempt.Tree.V), nil
	} else if gate.Name == run.ReviewGate {
		return i.convene(ctx, attempt)
	}
	task := run.GateTask{
		Task: i.task(ladder.TimeToVerify(i.Status)), Gate: gate.Name, Candidate: attempt.Candidate(), Baseline: i.Base.Results,
		Expectations: attempt.Expectations, Observed: attempt.Observed(), Advances: attempt.Advances(), Stabilised: ladder.Stabilised(i.Status),
	}
	if gate.Name == run.GrillGate {
		task.Grilling, task.Acknowledgement = i.Grilling, i.Acknowledgement()
	}
	err = i.perform(ctx, job{title: gate.Title, task: &task.Task, activity: do.RunGate, input: &task}, &record)
	i.Elapsed.Duration += time.Duration(record.Seconds * float64(time.Second))
	return record, err
}

// end records the outcome and removes the run's sandboxes, whatever ended it.
func (i *inquiry) end(ctx workflow.Context, ending run.Ending, cause error) error {
	if cause == nil && ending.Accepts() { // first, since a run shows no outcome until it has ended
		i.estimate(ctx)
	}
	cause = i.conclude(ctx, ending, cause)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	i.release(ctx)
	i.remember(ctx)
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
	case errors.Is(cause, errUnanswered):
		ending, cause = run.End(run.Blocked, run.WantsInput), nil
	case isType(cause, run.TimeUpError):
		ending, cause = ladder.TimeUp(i.Status), nil
		i.Elapsed.Duration = max(i.Elapsed.Duration, i.Limits.RunTimeout.Duration)
	default:
		ending = run.End(run.Failed, explain(cause))
		ending.BadInput = isType(cause, run.BadInputError) && i.Base == nil
	}
	i.Ending, i.Current, i.Pause = ending, nil, nil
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

// remember leaves what the run has learnt for later ones, which can do without.
func (i *inquiry) remember(ctx workflow.Context) {
	if !i.Tactics.Memory || len(i.Attempts) == 0 || i.Base == nil || i.Base.Failure == "" {
		return
	}
	if err := workflow.ExecuteLocalActivity(quick(ctx, "remember the run"), do.Remember, *i.Status).Get(ctx, nil); err != nil {
		workflow.GetLogger(ctx).Warn("The run is not in its repo's memory.", "error", err)
	}
}

// seal signs the run's receipt. A run that cannot be signed keeps its result, and has no receipt. That of a
// fleet's run is signed by the machine that submitted it, which alone has the key that its user knows.
func (i *inquiry) seal(ctx workflow.Context) {
	if workflow.GetVersion(ctx, "receipt", workflow.DefaultVersion, 1) == workflow.DefaultVersion || i.Queue != "" {
		return
	}
	if err := workflow.ExecuteLocalActivity(quick(ctx, "sign the receipt"), do.Seal, *i.Status).Get(ctx, &i.Receipt.V); err != nil {
		workflow.GetLogger(ctx).Warn("The run has no receipt.", "error", err)
	}
}

// publish shows the run's state in the store and in Temporal's lists.
func (i *inquiry) publish(ctx workflow.Context, state run.State) (digest store.Digest, err error) {
	if i.State = state; i.aside {
		return "", nil
	}
	if best, ok := ladder.Best(i.Status); ok {
		i.Tree = best.Tree
	}
	i.Stages = ladder.Stages(i.Status)
	if err := i.index(ctx); err != nil {
		return "", err
	}
	err = workflow.ExecuteLocalActivity(storing(ctx, "record: "+string(state)), do.Record, *i.Status, i.place(ctx)).Get(ctx, &digest)
	if state == run.Ended {
		i.countOutcome(ctx)
	}
	return digest, err
}

// index does nothing on a cluster that forbids new search attributes, where the run was started without them.
func (i *inquiry) index(ctx workflow.Context) error {
	if !workflow.GetTypedSearchAttributes(ctx).ContainsKey(run.StateKey) {
		return nil
	}
	return workflow.UpsertTypedSearchAttributes(ctx, i.Attributes()...)
}

// place orders the records of the status. A workflow task that has timed out may yet run on, in a worker that
// was only frozen; the task that replaces it is later in the history.
func (i *inquiry) place(ctx workflow.Context) store.Fence {
	if i.records++; i.State == run.Ended {
		i.records = run.Closed
	}
	return store.Fence{workflow.GetInfo(ctx).GetCurrentHistoryLength(), i.records}
}

// continueAsNew carries the status over to a new execution of a workflow.
func (i *inquiry) continueAsNew(ctx workflow.Context, loop any) error {
	next := *i.Status
	next.Leg++
	return workflow.NewContinueAsNewError(ctx, loop, next)
}

func (i *inquiry) task(limit time.Duration) run.Task {
	task := run.Task{Run: i.ID, Plan: i.Plan, Time: run.Seconds{Duration: limit}, Of: i.Of}
	if i.Current != nil {
		task.Attempt = i.Current.N
	}
	return task
}
