package workflows

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

func TestAnEstimatorIsPaidFromTheBudgetAndChangesNoOutcome(t *testing.T) {
	const cent = money.Dollar / 100
	for name, c := range map[string]struct {
		tree    string
		broke   error
		cancel  bool
		outcome run.Outcome
		cost    money.USD // the attempt's is 10 cents, and what is salvaged 30
	}{
		"replies":             {tree: "right", outcome: run.Verified, cost: 11 * cent},
		"in doubt":            {tree: "doubtful", outcome: run.NeedsReview, cost: 11 * cent},
		"breaks":              {tree: "right", broke: temporal.NewNonRetryableApplicationError("no", "Permanent", nil), outcome: run.Verified, cost: 40 * cent},
		"is cancelled":        {tree: "right", cancel: true, outcome: run.Verified, cost: 40 * cent},
		"nothing is accepted": {tree: "visible", outcome: run.BudgetExhausted, cost: 10 * cent},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(trees(c.tree))
			w.OnActivity(do.Estimate, mock.Anything, mock.Anything).After(time.Minute).Return(func(_ context.Context, task run.AgentTask) (run.Estimation, error) {
				assert.Equal(t, 90*cent, task.Allowance)
				return run.Estimation{Hours: &run.Hours{Likely: 2}, Spend: run.Spend{Cost: cent}}, c.broke
			})
			if c.cancel {
				w.RegisterDelayedCallback(func() {
					assert.Empty(t, w.status(t).Outcome.V)
					w.CancelWorkflow()
				}, time.Second)
			}
			in := w.input()
			in.Estimator, in.Limits.Attempts = "p/m", 1
			w.ExecuteWorkflow(Repair, in)
			require.NoError(t, w.GetWorkflowError())
			s := w.status(t)
			assert.Equal(t, []any{c.outcome, c.cost, c.cost}, []any{s.Outcome.V, s.Cost, s.Counted().Cost})
			if e := s.Estimation; assert.Equal(t, s.Accepts(), e != nil) && e != nil {
				assert.Equal(t, c.broke != nil || c.cancel, e.Unread != "")
			}
		})
	}
}
