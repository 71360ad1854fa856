package workers

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/trigger"
	"github.com/proofloop/proofloop/workflows"
)

// TakeEvents makes this process the worker of a queue of events, until stop is called.
func (c *Client) TakeEvents(queue string, m Means, serving activities.Serving) (stop func(), err error) {
	w := worker.New(c.temporal, queue, worker.Options{
		WorkerStopTimeout: answerTimeout, DeadlockDetectionTimeout: deadlockTimeout, StickyScheduleToStartTimeout: stickyTimeout,
		MaxHeartbeatThrottleInterval: activities.HeartbeatInterval(true),
	})
	base := c.activities(m)
	base.Worker = queue
	w.RegisterWorkflow(workflows.Trigger)
	w.RegisterActivity(&activities.Triggers{Base: base, Serving: serving})
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start the worker: %w", err)
	}
	return w.Stop, nil
}

// StartEvent starts an event's workflow, unless that is under way or has completed.
func (c *Client) StartEvent(ctx context.Context, queue string, e trigger.Case) (started bool, err error) {
	err = c.startEvent(ctx, queue, e, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY, enums.WORKFLOW_ID_CONFLICT_POLICY_FAIL)
	if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); taken {
		return false, nil
	}
	return err == nil, err
}

// RestartEvent starts it again. The last may still be open, if its worker died just after taking it off the docket.
func (c *Client) RestartEvent(ctx context.Context, queue string, e trigger.Case) error {
	return c.startEvent(ctx, queue, e, enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE, enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING)
}

func (c *Client) startEvent(ctx context.Context, queue string, e trigger.Case, closed enums.WorkflowIdReusePolicy, open enums.WorkflowIdConflictPolicy) error {
	_, err := c.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: e.Workflow, TaskQueue: queue, WorkflowTaskTimeout: workflowTaskTimeout, StaticSummary: "event",
		WorkflowIDReusePolicy: closed, WorkflowIDConflictPolicy: open, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflows.Trigger, e.Event)
	if err != nil {
		return fmt.Errorf("start the workflow: %w", err)
	}
	return nil
}

// Nudge has an event's workflow look at its branch.
func (c *Client) Nudge(ctx context.Context, workflow string) error {
	return unlessGone(c.temporal.SignalWorkflow(ctx, workflow, "", trigger.MovedSignal, nil))
}

// Closed reports whether a workflow is known not to be running, and whether that is because it has completed.
func (c *Client) Closed(ctx context.Context, workflow string) (closed, completed bool) {
	found, err := c.temporal.DescribeWorkflowExecution(ctx, workflow, "")
	status := found.GetWorkflowExecutionInfo().GetStatus()
	return unlessGone(err) == nil && status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING, status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
}
