package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// estimateTimeout is for one short reply. A result that is ready should not wait long for it.
const estimateTimeout = 2 * time.Minute

// estimate asks the contract's estimator about a tree that has been accepted, on what is left of the budget. It
// returns nothing, since nothing that befalls it, not even a cancellation, may change how the run ends.
func (i *inquiry) estimate(ctx workflow.Context) {
	accepted, _ := ladder.Best(i.Status)
	if i.Estimator == "" || accepted.Change == "" {
		return
	}
	e := i.askEstimator(ctx, i.EstimatorStep(accepted.N))
	e.Model = i.Estimator
	i.Estimation, i.Spend = &e, i.Plus(e.Spend)
	i.Elapsed.Duration += e.Duration.Duration
}

func (i *inquiry) askEstimator(ctx workflow.Context, step run.Step) (e run.Estimation) {
	limit := min(estimateTimeout, ladder.TimeToVerify(i.Status))
	if limit == 0 {
		return run.Estimation{Unread: "the run's time is up"}
	}
	i.Reviewing = []run.Step{step}
	defer func() { i.Reviewing = nil }()
	status, err := i.publish(ctx, run.Verifying)
	if err != nil {
		return run.Estimation{Unread: text.Line(explain(err), 300)}
	}
	task := run.AgentTask{Task: i.task(limit), Allowance: max(0, i.Limits.Budget-i.Cost), Tokens: ladder.TokensLeft(i.Status), Status: status, Step: &step}
	task.Attempt = step.N
	if err := i.perform(ctx, job{title: step.Title(), task: &task.Task, activity: do.Estimate, input: &task}, &e); err != nil {
		work := i.salvage(ctx, task)
		return run.Estimation{Unread: text.Line(explain(err), 300), Spend: work.Spend, Duration: work.Duration}
	}
	return e
}
