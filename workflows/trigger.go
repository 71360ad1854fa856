package workflows

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

type (
	// TriggerInput asks for one run. A program gives Repo, and may give Branch, Commit and Text.
	TriggerInput = trigger.Event
	// TriggerResult says how that run ended, and where its change is.
	TriggerResult = trigger.Result
)

// handle names the activities of `serve`. It is never called through.
var handle *activities.Triggers

// Trigger takes one event to its end, on the task queue of `proofloop serve`: it is vetted, waits its turn, has its
// run, and is delivered. The workflow's id is what makes that happen once. One that fails is kept for `serve retry`.
//
// The run is a workflow of its own and no child, since it can outlive this one: `resume` reopens it.
func Trigger(ctx workflow.Context, in TriggerInput) (TriggerResult, error) {
	e := &event{Case: trigger.CaseOf(workflow.GetInfo(ctx).WorkflowExecution.ID, in), result: trigger.Result{Version: run.Version, Fate: trigger.Ran}}
	return e.close(ctx, e.run(ctx))
}

type event struct {
	trigger.Case
	seat   trigger.Seat
	result trigger.Result
	stale  string // why a newer commit has superseded it; empty: none has
}

func (e *event) run(ctx workflow.Context) error {
	if err := e.vet(ctx); err != nil || e.result.Fate != trigger.Ran {
		return err
	}
	current, stopWatching := e.watchBranch(ctx)
	err := cmp.Or(e.awaitSeat(current), current.Err())
	if err == nil {
		err = e.work(current)
	}
	if stopWatching(); err == nil && e.stale == "" {
		err = e.lookAtBranch(ctx)
	}
	if e.stale != "" {
		return e.giveWay(ctx)
	}
	if err != nil {
		return err
	}
	return e.handOver(ctx)
}

func (e *event) vet(ctx workflow.Context) error {
	var v activities.Vetting
	if err := workflow.ExecuteActivity(clerking(ctx, "vet the event"), handle.VetEvent, e.Case).Get(ctx, &v); err != nil {
		return err
	}
	e.Case, e.result.Fate, e.result.Why = v.Case, cmp.Or(v.Fate, trigger.Ran), v.Why
	return nil
}

// watchBranch gives a context that ends once the event has been superseded.
func (e *event) watchBranch(ctx workflow.Context) (current workflow.Context, stop func()) {
	current, stop = workflow.WithCancel(ctx)
	moved := workflow.GetSignalChannel(ctx, trigger.MovedSignal)
	workflow.Go(current, func(ctx workflow.Context) {
		for e.stale == "" && workflow.Await(ctx, func() bool { return moved.Len() > 0 }) == nil && ctx.Err() == nil {
			for moved.Len() > 0 { // one look answers them all
				moved.ReceiveAsync(nil)
			}
			_ = e.lookAtBranch(ctx) // if the remote cannot say, the run goes on, and is looked at again before delivery
		}
		stop()
	})
	return current, stop
}

func (e *event) lookAtBranch(ctx workflow.Context) error {
	if !e.Yields() {
		return nil
	}
	var v activities.Vetting
	if err := workflow.ExecuteActivity(clerking(ctx, "look at the branch"), handle.RevisitEvent, e.Case).Get(ctx, &v); err != nil {
		return err
	}
	e.Branch, e.stale = v.Branch, v.Why
	return nil
}

func (e *event) awaitSeat(ctx workflow.Context) error {
	return workflow.ExecuteActivity(vigil(ctx, "wait for a seat and a budget"), handle.SeatEvent, e.Case).Get(ctx, &e.seat)
}

// work starts the run and waits for its end. If ctx ends first it cancels the run, and still waits: what that has spent
// is to be charged.
func (e *event) work(ctx workflow.Context) error {
	steady, _ := workflow.NewDisconnectedContext(ctx)
	var id string
	if err := workflow.ExecuteActivity(clerking(steady, "plan the run"), handle.PlanEventRun, e.Case, e.seat).Get(steady, &id); err != nil {
		return err
	}
	ended := workflow.ExecuteActivity(vigil(steady, "await "+id), handle.AwaitEventRun, e.Case, id)
	// The run may have ended meanwhile, or its workflow may be about to start.
	for workflow.Await(ctx, ended.IsReady) != nil && !ended.IsReady() && workflow.RequestCancelExternalWorkflow(steady, id, "").Get(steady, nil) != nil {
		_, _ = workflow.AwaitWithTimeout(steady, time.Second, ended.IsReady)
	}
	return cmp.Or(ended.Get(steady, &e.result), ctx.Err())
}

// giveWay leaves a superseded run's change on its local branch.
func (e *event) giveWay(ctx workflow.Context) error {
	if e.result.Fate, e.result.Why = trigger.Superseded, e.stale; e.Kind == trigger.Comment {
		_ = workflow.ExecuteActivity(clerking(ctx, "say that it was superseded"), handle.TellSuperseded, e.Case).Get(ctx, nil) // a courtesy
	}
	return nil
}

// handOver delivers the result. A run that broke, or that the day's budget cut short, fails its event, so that
// `serve retry` can go on with it.
func (e *event) handOver(ctx workflow.Context) error {
	switch e.result.Outcome.V {
	case run.Failed:
		return temporal.NewApplicationError("its run failed: "+e.result.Reason.V, "RunFailed")
	case run.Cancelled:
		return nil
	}
	if err := workflow.ExecuteActivity(clerking(ctx, "hand over"), handle.HandOverEvent, e.Case, e.result).Get(ctx, &e.result); err != nil {
		return err
	}
	if e.seat.Grant < e.seat.Wants && e.result.Ending == run.End(run.BudgetExhausted, run.OutOfMoney) {
		return temporal.NewApplicationError(fmt.Sprintf("its run stopped at the %s that was left of the daily budget of %s", e.seat.Grant, e.Repo), "DailyBudget")
	}
	return nil
}

// close takes the event off the docket, whatever ended it.
func (e *event) close(ctx workflow.Context, cause error) (TriggerResult, error) {
	var failure string
	if ctx.Err() != nil { // it completes, so that no later delivery brings it back
		e.result.Fate, e.result.Why, cause = trigger.Ignored, "it was cancelled", nil
	} else if cause != nil {
		failure = explain(cause)
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteActivity(clerking(ctx, "close the event"), handle.CloseEvent, e.Case, e.result, failure).Get(ctx, &e.Branch); err != nil {
		return e.result, err
	} else if e.Branch != "" { // its commit failed there too, just as it was giving way
		return e.result, workflow.NewContinueAsNewError(ctx, Trigger, e.Event)
	}
	if cause == nil && e.result.Fate == trigger.Superseded && e.Kind == trigger.Failure {
		// To end as cancelled frees the id: the same commit may yet fail on another branch
		return e.result, temporal.NewCanceledError(e.result)
	}
	return e.result, cause
}
