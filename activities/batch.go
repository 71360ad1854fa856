package activities

import (
	"context"
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Deal reads a page of a benchmark's tickets. It is a local activity.
func (a *Activities) Deal(ctx context.Context, digest store.Digest) (page batch.Page, err error) {
	err = a.Store.GetJSON(ctx, digest, &page)
	return page, a.failure(ctx, err)
}

// RecordTrials keeps trials that have ended, and then the status that counts them, so that a reader
// finds every trial that it is told of. It is a local activity.
func (a *Activities) RecordTrials(ctx context.Context, report batch.Report, at store.Fence) error {
	id, before := report.Status.ID, report.Status.Standing.Landed()-len(report.Trials)
	for i, t := range report.Trials {
		if err := a.Store.Save(ctx, run.LandingRecord(id, before+i+1), t); err != nil {
			return a.failure(ctx, err)
		}
	}
	return a.failure(ctx, report.Status.Save(ctx, a.Store, at...))
}

// AwaitTrial gives the result of a trial's workflow.
func (a *Activities) AwaitTrial(ctx context.Context, id string) (landing batch.Landing, err error) {
	err = a.beating(ctx, func(ctx context.Context) error {
		return activity.GetClient(ctx).GetWorkflow(ctx, id, "").Get(ctx, &landing)
	})
	_, closed := errors.AsType[*temporal.WorkflowExecutionError](err)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); closed || gone {
		err = fault.Permanent("%v", err)
	}
	return landing, a.failure(ctx, err)
}

// ReleaseTrials removes what is left of the sandboxes of a benchmark's trials. It is a local activity.
func (a *Activities) ReleaseTrials(ctx context.Context, id string) error {
	a.Yard.Close()
	return a.failure(ctx, a.Backend.RemoveAll(ctx, workspace.TrialLabels(a.Home.ID(), id)))
}

// lease is what an attempt of a trial has of its benchmark's budget, and its way to ask for more.
func lease(ctx context.Context, task run.AgentTask) *gateway.Lease {
	if task.Of == "" {
		return nil
	}
	temporal := activity.GetClient(ctx)
	return &gateway.Lease{Granted: max(0, task.Lease-task.Spent), Extend: func(ctx context.Context, need money.USD) (granted money.USD, err error) {
		update, err := temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: task.Of, UpdateName: run.LeaseUpdate, WaitForStage: client.WorkflowUpdateStageCompleted,
			Args: []any{run.LeaseRequest{ID: task.Run, Need: task.Spent + need, Attempt: task.Attempt, Fanout: task.Fanout, Spent: task.Spent}},
		})
		if err == nil {
			err = update.Get(ctx, &granted)
		}
		return granted - task.Spent, err
	}}
}
