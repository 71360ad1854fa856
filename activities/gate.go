package activities

import (
	"context"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/workspace"
)

// RunGate judges one tree by one gate, in sandboxes that no agent has touched.
func (a *Activities) RunGate(ctx context.Context, task run.GateTask) (evidence.Record, error) {
	var record evidence.Record
	err := a.check(ctx, task.Task, func(ctx context.Context, site *workspace.Site) error {
		g, err := gate.Named(task.Gate)
		if err != nil {
			return err
		}
		c := gate.Case{Site: site, Candidate: task.Candidate}
		if c.Change, err = site.Source.Change(ctx, task.Candidate); err != nil {
			return err
		}
		if err := a.Store.GetJSON(ctx, task.Baseline, &c.Baseline); err != nil {
			return err
		}
		record, err = g.Judge(ctx, c)
		return err
	})
	return record, err
}
