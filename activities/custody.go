package activities

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// setDownTimeout is for stopping an agent and saving its tree.
	setDownTimeout = 15 * time.Second
	// harborKeep is how long a paused Harbor trial's container lives. No checkpoint could take its place.
	harborKeep = 24 * time.Hour
)

// fenceOf orders the tries of an attempt. An activity's id counts up through its workflow.
func fenceOf(ctx context.Context) store.Fence {
	info := activity.GetInfo(ctx)
	id, _ := strconv.Atoi(info.ActivityID)
	return store.Fence{id, int(info.Attempt)}
}

// checkpoint fails for a try that has been replaced, which so can change nothing of the attempt.
func (t *shift) checkpoint(ctx context.Context) error {
	t.saved.Worker = t.Worker
	return t.Store.Advance(ctx, run.CheckpointRecord(t.task.Run, t.task.Attempt), t.fence, t.saved)
}

// takeOver makes the attempt this try's. But where another worker has its sandbox, and may yet answer, the try
// is for that one to make.
func (t *shift) takeOver(ctx context.Context, last agent.Checkpoint) error {
	if last.Sandbox == "" {
		return nil
	}
	if last.Worker != t.Worker && last.Worker != t.task.Gone {
		if _, err := t.Backend.Attach(ctx, last.Sandbox); errors.Is(err, sandbox.ErrNotFound) && !errors.Is(err, sandbox.ErrRefused) {
			return elsewhere(last.Worker)
		}
	}
	if t.saved.Sandbox == "" {
		return nil
	}
	return t.checkpoint(ctx)
}

// setDown leaves an agent whose try has been ended for it. That of a cancelled run is stopped here, since no other
// worker could. Any other stands still, with its tree saved in case its sandbox is lost.
func (t *shift) setDown(ctx context.Context, s *agent.Session) {
	cause := context.Cause(ctx)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), setDownTimeout)
	defer cancel()
	switch _, paused := errors.AsType[yielded](cause); {
	case paused, errors.Is(cause, errHandedBack):
		keep := afterlife
		if t.site.Plan.Harbor != nil {
			keep = harborKeep
		}
		_, _ = s.Workspace.Suspend(ctx, keep), s.Save(ctx, true) // without either, the next try only has more to do
	case temporal.IsCanceledError(cause) && runIsCancelled(ctx):
		t.saved.Left = s.Workspace.StopAll(ctx) == nil
		if s.Save(ctx, true) == nil && t.saved.Left {
			s.Workspace.Discard()
		}
	}
}

// runIsCancelled tells the two reasons apart for which a workflow cancels an activity. The other is a pause.
func runIsCancelled(ctx context.Context) bool {
	execution := activity.GetInfo(ctx).WorkflowExecution
	found, err := activity.GetClient(ctx).DescribeWorkflowExecution(ctx, execution.ID, execution.RunID)
	about := found.GetWorkflowExtendedInfo()
	return cmp.Or(err != nil, about == nil, about.GetCancelRequested()) // in doubt, nothing more is spent
}
