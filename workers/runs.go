package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/workflows"
)

// revisionMemo says which revision of its run a workflow was started for. The first has none.
const revisionMemo = "revision"

// Start starts a run's workflow, unless that has been done since the run was last reopened, and says where to see it.
func (c *Client) Start(ctx context.Context, s *run.Status) (link string, started bool, err error) {
	queue := cmp.Or(s.Queue, c.ownQueue(s.ID))
	found, err := c.temporal.DescribeWorkflowExecution(ctx, s.ID, "")
	if unlessGone(err) != nil {
		return "", false, fmt.Errorf("find the workflow: %w", err)
	}
	if found != nil && found.GetExecutionConfig().GetTaskQueue().GetName() != queue {
		return "", false, fault.BadInput("the workflow %s at %s belongs to another home: choose another --id", s.ID, c.address)
	}
	execution := found.GetWorkflowExecutionInfo().GetExecution().GetRunId()
	switch {
	case found == nil && s.State != run.Preparing:
		return "", false, fmt.Errorf("the Temporal at %s has no workflow %s in the namespace %s: use the settings that the run began with", c.address, s.ID, c.namespace)
	case found != nil && revisionOf(found.GetWorkflowExecutionInfo()) >= s.Reopening().N:
		return c.link(s.ID, execution), false, nil
	case found != nil: // its worker may have died between recording the end and closing it
		if err := unlessGone(c.temporal.TerminateWorkflow(ctx, s.ID, execution, "its run was reopened")); err != nil {
			return "", false, fmt.Errorf("close the last workflow: %w", err)
		}
	}
	begun, err := c.execute(ctx, queue, s)
	if _, beaten := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); beaten {
		return c.Start(ctx, s)
	} else if err != nil {
		return "", false, fmt.Errorf("start the workflow: %w", err)
	}
	return c.link(s.ID, begun.GetRunID()), true, nil
}

func (c *Client) execute(ctx context.Context, queue string, s *run.Status) (client.WorkflowRun, error) {
	options := client.StartWorkflowOptions{
		ID: s.ID, TaskQueue: queue, WorkflowTaskTimeout: workflowTaskTimeout, StaticSummary: "repair",
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if n := s.Reopening().N; n > 0 {
		options.WorkflowIDReusePolicy, options.Memo = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE, map[string]any{revisionMemo: n}
	}
	var loop, input any = workflows.Repair, s.Submission
	switch {
	case s.Review != nil:
		loop, options.StaticSummary = workflows.Verify, "verify"
	case s.Batch != nil:
		loop, input, options.StaticSummary = workflows.Benchmark, *s, "benchmark"
	case s.Study != nil:
		loop, input, options.StaticSummary = workflows.Optimize, *s, "optimize"
	}
	if c.index(ctx) {
		options.TypedSearchAttributes = temporal.NewSearchAttributes(s.Attributes()...)
	}
	return c.temporal.ExecuteWorkflow(ctx, options, loop, input)
}

func revisionOf(info *workflow.WorkflowExecutionInfo) (n int) {
	_ = converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[revisionMemo], &n)
	return n
}

// Wait returns once a run's workflow has closed, with the error that closed it, if one did.
func (c *Client) Wait(ctx context.Context, id string) (closedBy, err error) {
	err = whileUnavailable(ctx, func() error { return c.temporal.GetWorkflow(ctx, id, "").Get(ctx, nil) })
	if _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); err != nil && !closed {
		return nil, fmt.Errorf("wait for the workflow: %w", err)
	}
	return errors.Unwrap(err), nil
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
