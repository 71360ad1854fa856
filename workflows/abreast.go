package workflows

import (
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// Candidates, clusters and reviewers all work in one way: each agent is a child workflow with a share of the money.
// A child keeps its records under its parent's id, and leaves the run's status to the parent.

type (
	// ErrandInput names one agent's work, and the status of its run as that begins.
	ErrandInput = run.Errand
	// ErrandResult is a summary of that work. A child returns one even if it broke or was cancelled, because
	// what it spent must still be counted.
	ErrandResult = run.Report
)

// errands splits a sum among some steps, and gives each the time limit.
func (i *inquiry) errands(status store.Digest, steps []run.Step, sum money.USD, limit time.Duration) []run.Errand {
	i.fanouts++
	errands := make([]run.Errand, len(steps))
	for n, share := range ladder.Shares(i.Status, steps, sum) {
		task := run.AgentTask{Task: i.task(limit), Allowance: share.Money, Tokens: share.Tokens, Status: status, Step: &steps[n], Fanout: i.fanouts}
		if task.Attempt = steps[n].N; i.Of != "" {
			task.Spent = i.Cost // and no lease: each asks for its part of that
		}
		errands[n].AgentTask = task
	}
	return errands
}

// abreast runs errands side by side, and charges the run for them. It calls the rest back once a report is enough.
func (i *inquiry) abreast(ctx workflow.Context, errand any, errands []run.Errand, enough func(run.Report) bool) []run.Report {
	away, recall := workflow.WithCancel(ctx)
	steady, _ := workflow.NewDisconnectedContext(ctx)
	reports, out := make([]run.Report, len(errands)), []string{}
	for n, e := range errands {
		id := run.ErrandID(i.ID, e.Attempt)
		sent := workflow.ExecuteChildWorkflow(child(away, id, e.Step.Title(), enums.PARENT_CLOSE_POLICY_TERMINATE), errand, e)
		i.starting, out = append(i.starting, sent.GetChildWorkflowExecution()), append(out, id)
		workflow.Go(steady, func(ctx workflow.Context) {
			if err := sent.Get(ctx, &reports[n]); err != nil {
				reports[n] = broken(e, i.salvage(ctx, e.AgentTask), err)
			}
			if out = slices.DeleteFunc(out, func(other string) bool { return other == id }); enough(reports[n]) {
				recall()
			}
		})
	}
	i.marshal(steady, &out)
	for _, report := range reports {
		i.Spend = i.Plus(report.Attempt.Spend).Plus(report.Opinion.Spend)
		i.Elapsed.Duration = max(i.Elapsed.Duration, report.Elapsed.Duration)
	}
	return reports
}

// marshal waits until no child is out. It passes on a pause that cannot wait, and is paused once they all are.
func (i *inquiry) marshal(ctx workflow.Context, out *[]string) {
	rested, working := workflow.GetSignalChannel(ctx, run.RestedSignal), i.State
	halted, resting := false, map[string]bool{}
	for left := len(*out); left > 0; left = len(*out) {
		for id := ""; rested.ReceiveAsync(&id); {
			resting[id] = true
		}
		orders, state := i.takeOrders(ctx), working
		if i.PausesNow() != halted {
			halted, resting = !halted, map[string]bool{}
			i.forward(ctx, i.orderForParts(), slices.Clone(*out)...)
		}
		if halted && !slices.ContainsFunc(*out, func(id string) bool { return !resting[id] }) {
			state = run.Paused
		}
		if len(orders) > 0 || state != i.State {
			_, _ = i.publish(ctx, state) // if the store is down, the run's next step finds that out
		}
		_ = workflow.Await(ctx, func() bool { return len(*out) < left || i.orders.Len()+rested.Len() > 0 })
	}
	i.State = working
}

// broken is the report of an errand that ended with only this work to show.
func broken(e run.Errand, work run.Work, cause error) run.Report {
	if e.Step.Reviewer > 0 || e.Step.Grills {
		return run.Report{Opinion: run.Opinion{Spend: work.Spend, Draw: work.Draw, Duration: work.Duration}, Fault: explain(cause)}
	}
	return run.Report{Attempt: run.Unjudged(*e.Step, work), Fault: explain(cause)}
}

// beginErrand gives a child a copy of its run, even if it is cancelled at once.
func beginErrand(ctx workflow.Context, e run.Errand) (*inquiry, error) {
	i, err := begin(ctx, &run.Status{})
	if err == nil {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		err = workflow.ExecuteLocalActivity(storing(ctx, "recall the run"), do.Recall, e.Status).Get(ctx, i.Status)
	}
	i.aside, i.gates, i.Current, i.Pause = true, e.Gates, e.Step, nil
	return i, err
}
