package workflows

import (
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/run"
)

// do names activities. It is never called through.
var do *activities.Activities

const (
	// heartbeatTimeout is how long a fleet takes to miss a worker. `resume` does not wait for it.
	heartbeatTimeout = 15 * time.Second
	// comeback is how long a step waits for the worker that has its sandbox, which may be restarting.
	comeback = 15 * time.Second
	// overhead is for what an activity does outside its own limit, such as rebuilding a snapshot.
	overhead = 30 * time.Minute
	// quickTimeout is for a local activity: a few small files, or one call to the engine.
	quickTimeout = 30 * time.Second
)

// persistent is about a minute in all: enough for an engine's restart. Each killed worker uses up one try.
var persistent = &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumInterval: 10 * time.Second, MaximumAttempts: 12}

// sandboxed is for activities that use a sandbox. They keep their own time, so that a run's clock
// stands still while it has no worker; nothing here limits the wait for one, unless it is for a particular one.
func sandboxed(ctx workflow.Context, j job, fleet, holder string) workflow.Context {
	options := workflow.ActivityOptions{
		Summary:             j.title,
		StartToCloseTimeout: j.task.Time.Duration + j.patience.Duration + overhead,
		HeartbeatTimeout:    heartbeatTimeout,
		WaitForCancellation: true, // so that what an attempt spent is final before it is read
		RetryPolicy:         persistent,
	}
	if holder != "" {
		options.TaskQueue, options.ScheduleToStartTimeout = run.WorkerQueue(fleet, holder), comeback
	} else if fleet != "" {
		options.TaskQueue = run.SandboxQueue(fleet)
	}
	return workflow.WithActivityOptions(ctx, options)
}

// notifying gives up soon, since a notice that is sent twice is read twice.
func notifying(ctx workflow.Context) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: "notify", StartToCloseTimeout: 2 * notify.Timeout, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumAttempts: 3},
	})
}

// clerical is for an activity that only reads and writes the store, but may have thousands of trials to read.
func clerical(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: overhead, HeartbeatTimeout: heartbeatTimeout, RetryPolicy: persistent,
	})
}

// child is for a workflow that spends its parent's money. Even cancelled, it is waited for, so that this is counted.
func child(ctx workflow.Context, id, summary string, onClose enums.ParentClosePolicy) workflow.Context {
	return workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: id, StaticSummary: summary, WorkflowTaskTimeout: workflow.GetInfo(ctx).WorkflowTaskTimeout,
		ParentClosePolicy: onClose, WaitForCancellation: true,
	})
}

// patient is for waiting on a trial, for as long as it takes. The activity has the trial's id, which is
// how a new worker finds the trials that the last one left.
func patient(ctx workflow.Context, id string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:          id,
		Summary:             "await " + id,
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumInterval: 10 * time.Second},
	})
}

// clerking is for a step of an event, which may have to wait out GitHub's rate limit. The step itself gives up after
// the operator's retries; this limit is for one that never gets to say so.
func clerking(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: 6 * time.Hour, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute, MaximumAttempts: 20},
	})
}

// vigil is for an event's waits, which any number of restarts must not end. One that is cancelled is waited for, or it
// could take a seat for an event that has closed.
func vigil(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary: summary, StartToCloseTimeout: 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout, WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second},
	})
}

// storing is for a local activity that the run cannot go on without, and that needs only the store.
func storing(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{Summary: summary, StartToCloseTimeout: quickTimeout, RetryPolicy: persistent})
}

// quick is for one that the run can end without, and so does not wait for.
func quick(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             summary,
		StartToCloseTimeout: quickTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumAttempts: 4},
	})
}

func isType(err error, name string) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == name
}

// detail is the text that an error of one of run's types carries, if any.
func detail(err error) (text string) {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && failure.HasDetails() {
		_ = failure.Details(&text)
	}
	return text
}

// explain is what broke, without Temporal's wrapping.
func explain(err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure.Message()
	} else if temporal.IsCanceledError(err) {
		return "cancelled"
	}
	return err.Error()
}
