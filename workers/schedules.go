package workers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/trigger"
	"github.com/proofloop/proofloop/workflows"
)

// catchUp is how late a time that Temporal was down for is still made up for. Temporal's default is a year.
const catchUp = 12 * time.Hour

// ScheduleID is a schedule's in Temporal.
func ScheduleID(queue string, s contract.Schedule) string { return queue + "-" + s.Name }

// Schedule makes a Temporal Schedule, or brings it up to date. One that a person has paused stays so.
func (c *Client) Schedule(ctx context.Context, queue string, s contract.Schedule) error {
	spec := client.ScheduleSpec{CronExpressions: s.Crons(), TimeZoneName: s.Timezone}
	action := &client.ScheduleWorkflowAction{
		ID: trigger.ScheduledWorkflow(s.Name), TaskQueue: queue, WorkflowTaskTimeout: workflowTaskTimeout, Workflow: workflows.Trigger,
		Args: []any{trigger.Event{Kind: trigger.Scheduled, Schedule: s.Name, Repo: s.Repo, Branch: s.Branch}},
	}
	_, err := c.temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: ScheduleID(queue, s), Spec: spec, Action: action, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: catchUp,
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		err = c.temporal.ScheduleClient().GetHandle(ctx, ScheduleID(queue, s)).Update(ctx, client.ScheduleUpdateOptions{
			DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
				schedule := in.Description.Schedule
				schedule.Spec, schedule.Action = &spec, action
				return &client.ScheduleUpdate{Schedule: &schedule}, nil
			},
		})
	}
	if err != nil {
		return fmt.Errorf("make the schedule %s: %w", s.Name, err)
	}
	return nil
}

// Unschedule deletes one.
func (c *Client) Unschedule(ctx context.Context, id string) error {
	return unlessGone(c.temporal.ScheduleClient().GetHandle(ctx, id).Delete(ctx))
}
