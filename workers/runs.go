package workers

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/workflows"
)

// queue is a run's own, so that its keys come from the shell that started it and no other.
func (c *Client) queue(id string) string { return "proofloop-" + c.home.ID() + "-" + id }

// Start starts a run's workflow, unless it has been started before, and says where to see it.
func (c *Client) Start(ctx context.Context, s run.Submission) (link string, err error) {
	options := client.StartWorkflowOptions{
		ID:                    s.ID,
		TaskQueue:             c.queue(s.ID),
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowTaskTimeout:   workflowTaskTimeout,
		StaticSummary:         "repair",
	}
	var workflow, input any = workflows.Repair, s
	switch {
	case s.Review != nil:
		workflow, options.StaticSummary = workflows.Verify, "verify"
	case s.Batch != nil:
		workflow, input, options.StaticSummary = workflows.Benchmark, *run.Begin(s), "benchmark"
	case s.Study != nil:
		workflow, input, options.StaticSummary = workflows.Optimize, *run.Begin(s), "optimize"
	}
	if c.index(ctx) {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(run.Begin(s).Attributes()...)
	}
	if _, err := c.temporal.ExecuteWorkflow(ctx, options, workflow, input); err != nil {
		return "", fmt.Errorf("start the workflow: %w", err)
	}
	found, err := c.temporal.DescribeWorkflowExecution(ctx, s.ID, "")
	if err != nil {
		return "", fmt.Errorf("find the workflow: %w", err)
	}
	if found.GetExecutionConfig().GetTaskQueue().GetName() != options.TaskQueue {
		return "", fault.BadInput("the workflow %s at %s belongs to another home: choose another --id", s.ID, c.address)
	}
	return c.link(s.ID, found.GetWorkflowExecutionInfo().GetExecution().GetRunId()), nil
}

// Wait returns once a run's workflow has closed, with the error that closed it, if one did.
func (c *Client) Wait(ctx context.Context, id string) (closedBy, err error) {
	err = whileUnavailable(ctx, func() error { return c.temporal.GetWorkflow(ctx, id, "").Get(ctx, nil) })
	if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !closed {
		return nil, fmt.Errorf("wait for the workflow: %w", err)
	}
	return errors.Unwrap(err), nil
}

// Cancel asks a run's workflow to end. It takes a worker to act on that.
func (c *Client) Cancel(ctx context.Context, id string) error {
	err := c.temporal.CancelWorkflow(ctx, id, "")
	if _, closed := errors.AsType[*serviceerror.NotFound](err); err != nil && !closed {
		return fmt.Errorf("cancel the workflow: %w", err)
	}
	return nil
}

// Terminate closes a workflow at once. It can then neither record its end nor clean up.
func (c *Client) Terminate(ctx context.Context, id string) error {
	err := c.temporal.TerminateWorkflow(ctx, id, "", "its benchmark was terminated")
	if _, closed := errors.AsType[*serviceerror.NotFound](err); err != nil && !closed {
		return fmt.Errorf("terminate the workflow: %w", err)
	}
	return nil
}

// History gives a run's events as the JSON that Temporal's replayer reads.
func (c *Client) History(ctx context.Context, id string) ([]byte, error) {
	var all history.History
	for events := c.temporal.GetWorkflowHistory(ctx, id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		if err != nil {
			return nil, fmt.Errorf("read the history of %s, which Temporal keeps only for its retention period: %w", id, err)
		}
		all.Events = append(all.Events, event)
	}
	return temporalproto.CustomJSONMarshalOptions{Indent: "  "}.Marshal(&all)
}
