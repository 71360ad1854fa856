package workflows

import (
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/run"
)

// maxMoves bounds how often a step is sent after its sandbox, from one worker of a fleet to another.
const maxMoves = 12

// job is an activity that uses a sandbox. Input holds Task, which is changed between tries.
type job struct {
	title           string
	task            *run.Task
	activity, input any
	patience        run.Seconds // what it may take beyond its task's time
}

// perform takes a job to its end, across pauses and from worker to worker. Each such activity goes on from what
// it last saved, so to schedule it again is to resume it.
func (i *inquiry) perform(ctx workflow.Context, j job, result any) error {
	var holder string // the worker that has the sandbox; empty: any will do
	for moves := 0; ; {
		if i.PausesNow() {
			if err := i.rest(ctx); err != nil {
				return err
			}
		}
		interrupted, err := i.try(ctx, j, holder, result)
		switch {
		case err == nil, ctx.Err() != nil:
			return err
		case interrupted:
		case isType(err, run.ElsewhereError) && moves < maxMoves:
			holder, moves = detail(err), moves+1
		case unclaimed(err):
			j.task.Gone, holder = holder, ""
		default:
			return err
		}
	}
}

// try runs a job's activity once, and interrupts it for a pause that cannot wait.
func (i *inquiry) try(ctx workflow.Context, j job, holder string, result any) (interrupted bool, err error) {
	working, interrupt := workflow.WithCancel(ctx)
	done := workflow.ExecuteActivity(sandboxed(working, j, i.Queue, holder), j.activity, j.input)
	steady, _ := workflow.NewDisconnectedContext(ctx) // a cancelled activity is waited for too
	_ = i.attend(steady, done.IsReady, func([]run.Order) {
		if i.PausesNow() {
			interrupt()
		}
		i.acknowledge(ctx)
	})
	return working.Err() != nil, done.Get(ctx, result)
}

// unclaimed reports whether an activity was left on a worker's own queue, and that worker never took it.
func unclaimed(err error) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START
}
