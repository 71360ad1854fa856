package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// grill has an agent read the objective and the base, once for the run, and say what they leave open. One that breaks
// has given no reply, which leaves every tree in doubt.
func (i *inquiry) grill(ctx workflow.Context) error {
	if !ladder.Grills(i.Status) {
		return nil
	}
	if err := i.rest(ctx); err != nil {
		return err
	}
	i.Reviewing = []run.Step{i.Grill.Step()}
	defer func() { i.Reviewing = nil }()
	status, err := i.publish(ctx, run.Running)
	if err != nil {
		return err
	}
	share := ladder.ForGrill(i.Status)
	errands := i.errands(status, i.Reviewing, share.Money, min(i.Grill.Timeout.Duration, ladder.TimeLeft(i.Status)))
	errands[0].Tokens, errands[0].Reviews = share.Tokens, tree.Candidate{ID: i.BaseTree}
	report := i.abreast(ctx, Review, errands, func(run.Report) bool { return false })[0]
	i.Grilling = new(opinionIn(report, run.GrillGate, i.Grill.Model))
	return ctx.Err()
}
