package workers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
)

// answerTimeout is how long a fleet has to show that it has a worker.
const answerTimeout = 5 * time.Second

// unlessGone takes it for no error that a workflow or an activity has closed.
func unlessGone(err error) error {
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}

// Order signals a run. Temporal keeps that until a worker acts on it.
func (c *Client) Order(ctx context.Context, id string, order run.Order) error {
	if err := unlessGone(c.temporal.SignalWorkflow(ctx, id, "", run.OrderSignal, order)); err != nil {
		return fmt.Errorf("tell the workflow to %s: %w", order.Kind, err)
	}
	return nil
}

// Reply returns once a worker has had the workflow take a reply, or refuse it.
func (c *Client) Reply(ctx context.Context, id string, reply run.Reply) (request run.Request, err error) {
	update, err := c.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: id, UpdateName: run.ReplyUpdate, Args: []any{reply}, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err == nil {
		err = update.Get(ctx, &request)
	}
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return request, fault.BadInput("%s", refusal.Message())
	} else if err != nil && unlessGone(err) == nil {
		return request, fault.BadInput("run %s has ended", id)
	}
	return request, err
}

// Served reports whether any worker answers for a run's workflow.
func (c *Client) Served(ctx context.Context, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err := c.temporal.QueryWorkflow(ctx, id, "", "status")
	return err == nil
}

// Cancel asks a run's workflow to end. It takes a worker to act on that.
func (c *Client) Cancel(ctx context.Context, id string) error {
	if err := unlessGone(c.temporal.CancelWorkflow(ctx, id, "")); err != nil {
		return fmt.Errorf("cancel the workflow: %w", err)
	}
	return nil
}

// Terminate closes a workflow at once. It can then neither record its end nor clean up.
func (c *Client) Terminate(ctx context.Context, id, why string) error {
	if err := unlessGone(c.temporal.TerminateWorkflow(ctx, id, "", why)); err != nil {
		return fmt.Errorf("terminate the workflow: %w", err)
	}
	return nil
}
