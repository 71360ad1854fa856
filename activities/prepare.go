package activities

import (
	"context"
	"time"

	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Prepare makes the run's snapshot, and runs its checks on the base.
func (a *Activities) Prepare(ctx context.Context, task run.Task) (run.Prepared, error) {
	var prepared run.Prepared
	started := time.Now()
	err := a.check(ctx, task, func(ctx context.Context, site *workspace.Site) error {
		summary, results, err := gate.Reproduce(ctx, site)
		prepared.Base = summary
		for _, g := range gate.All {
			prepared.Gates = append(prepared.Gates, run.GateStep{
				Name: g.Name, Title: g.Title, Criterion: g.Criterion, Applies: g.Applies(site.Plan, results),
			})
		}
		return err
	})
	prepared.Duration.Duration = time.Since(started)
	return prepared, err
}
