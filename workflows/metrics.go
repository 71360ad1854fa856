package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/run"
)

// These are counted here, and not in an activity that may run twice, because the SDK counts nothing in a replay.

func countAttempt(ctx workflow.Context, a run.Attempt) {
	count(ctx, "proofloop.attempts", map[string]string{"proofloop.agent": a.Agent, "proofloop.result": string(a.Result)})
}

func (i *inquiry) countOutcome(ctx workflow.Context) {
	tags := map[string]string{"proofloop.outcome": string(i.Outcome.V)}
	if i.Trial != nil {
		tags["proofloop.outcome"] = string(i.Trial.Status)
	}
	count(ctx, "proofloop.runs", tags)
}

func count(ctx workflow.Context, name string, tags map[string]string) {
	workflow.GetMetricsHandler(ctx).WithTags(tags).Counter(name).Inc(1)
}
