package workers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/internal/workspace"
)

// Serve makes this process a run's worker, until stop is called. The caller vouches that the run has no other.
// With clerk, the worker only lets the workflow hear what it has been told: it takes no activity.
func (c *Client) Serve(ctx context.Context, id string, m Means, clerk bool) (stop func(), err error) {
	if err := whileUnavailable(ctx, func() error { return c.reclaim(ctx, id) }); err != nil {
		return nil, fmt.Errorf("take over from the run's last worker: %w", err)
	}
	do := c.activities(m)
	do.Spares = &workspace.Spares{}
	w := c.newWorker(c.ownQueue(id), do, worker.Options{LocalActivityWorkerOnly: clerk})
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start the worker: %w", err)
	}
	return func() { w.Stop(); do.Spares.Close(); do.Yard.Close() }, nil
}

// ownQueue is a run's own, so that its keys come from the shell that started it and no other.
func (c *Client) ownQueue(id string) string { return "proofloop-" + c.home.ID() + "-" + id }

// Unstick is for a run that has lost its worker. What its workflow is told next would wait 5s for that one.
func (c *Client) Unstick(ctx context.Context, id string) error {
	_, err := c.temporal.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: c.namespace, Execution: &common.WorkflowExecution{WorkflowId: id},
	})
	return unlessGone(err)
}

// reclaim hands back what a dead worker held, of a run and of its trials, rather than waiting for its timeouts.
func (c *Client) reclaim(ctx context.Context, id string) error {
	found, err := c.temporal.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return unlessGone(err)
	}
	errs := []error{c.Unstick(ctx, id)} // each of these may have timed out or ended meanwhile
	died := temporal.NewApplicationErrorWithOptions("its worker died", "WorkerDied", temporal.ApplicationErrorOptions{NextRetryDelay: time.Millisecond})
	for _, pending := range found.GetPendingActivities() {
		if pending.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			errs = append(errs, unlessGone(c.temporal.CompleteActivityByID(ctx, c.namespace, id, "", pending.GetActivityId(), nil, died)))
		}
		if strings.HasPrefix(pending.GetActivityId(), id+".") { // it awaits the trial of that id
			errs = append(errs, c.reclaim(ctx, pending.GetActivityId()))
		}
	}
	for _, child := range found.GetPendingChildren() {
		errs = append(errs, c.reclaim(ctx, child.GetWorkflowId()))
	}
	return errors.Join(errs...)
}
