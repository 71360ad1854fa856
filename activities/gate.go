package activities

import (
	"cmp"
	"context"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/telemetry"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Expect writes down what must be seen of a tree, and gives the digest of that. It is a local activity.
func (a *Activities) Expect(ctx context.Context, task run.ExpectTask) (store.Digest, error) {
	var base gate.Baseline
	p, err := plan.Load(ctx, a.Store, task.Plan)
	if err = cmp.Or(err, a.Store.GetJSON(ctx, task.Baseline, &base)); err != nil {
		return "", a.failure(ctx, err)
	}
	digest, err := a.Store.PutJSON(ctx, gate.Expect(p, base, task.Fixes))
	return digest, a.failure(ctx, err)
}

// RunGate judges one tree by one gate, in sandboxes that no agent has touched.
func (a *Activities) RunGate(ctx context.Context, task run.GateTask) (evidence.Record, error) {
	var record evidence.Record
	err := a.check(ctx, task.Task, func(ctx context.Context, site *workspace.Site) error {
		g, err := gate.Named(task.Gate)
		if err != nil {
			return err
		}
		c, err := a.caseOf(ctx, site, task.Candidate, task.Baseline)
		if err != nil {
			return err
		}
		c.Expectations, c.Observed, c.Advances = task.Expectations, task.Observed, task.Advances
		c.Stabilised, c.Grilling, c.Acknowledgement = task.Stabilised, task.Grilling, task.Acknowledgement
		if record, err = g.Judge(ctx, c); err == nil {
			telemetry.Gate(ctx, g.Name, string(record.Result), record.Seconds)
		}
		return err
	})
	return record, err
}

func (a *Activities) caseOf(ctx context.Context, site *workspace.Site, candidate tree.Candidate, baseline store.Digest) (c gate.Case, err error) {
	c = gate.Case{Site: site, Candidate: candidate}
	if c.Change, err = site.Source.Change(ctx, candidate); err == nil {
		err = a.Store.GetJSON(ctx, baseline, &c.Baseline)
	}
	return c, err
}
