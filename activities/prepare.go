package activities

import (
	"context"
	"time"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Prepare makes the run's snapshot, runs its checks on the base, and makes sure that its agents can start.
func (a *Activities) Prepare(ctx context.Context, task run.Task) (run.Prepared, error) {
	var prepared run.Prepared
	started := time.Now()
	err := a.check(ctx, task, func(ctx context.Context, site *workspace.Site) error {
		summary, results, err := gate.Reproduce(ctx, site)
		prepared.Base = summary
		for _, g := range gate.All {
			prepared.Gates = append(prepared.Gates, run.GateStep{
				Name: g.Name, Title: g.Title, Criterion: g.Criterion, Static: g.Static, Applies: g.Applies(site.Plan, results),
			})
		}
		if site.Plan.Tactics.Council != nil {
			prepared.Gates = append(prepared.Gates, council.Gate)
		}
		switch {
		case err != nil:
			return err
		case site.Plan.Review != nil:
			site.Stock(ctx)
		case site.Plan.Recipe != "":
		case summary.Reproduced():
			if err := a.sizeUp(ctx, site.Plan, task, results.Failures(site.Plan, site.Source.Manifest), &prepared); err != nil {
				return err
			}
		case len(site.Plan.Visible) > 0:
			return nil
		}
		return probeAgents(ctx, site)
	})
	prepared.Duration.Duration = time.Since(started)
	return prepared, err
}

// probeAgents finds out now, before any spend, what would otherwise stop the run on a later rung.
func probeAgents(ctx context.Context, site *workspace.Site) error {
	probed := map[string]bool{"": true} // the agents that need only a shell have no bundle
	for _, rung := range site.Plan.Hands() {
		kit, err := site.Kit(ctx, rung, func(string) {})
		if err != nil {
			return err
		}
		if probed[kit.Bundle] {
			continue
		}
		probed[kit.Bundle] = true
		w, err := site.ForAgent(ctx, site.Plan.Base.Unchanged(), kit)
		if err != nil {
			return err
		}
		err = agent.Probe(ctx, adapter.All[rung.Agent], w, site.Plan.Sandbox.Image)
		if w.Discard(); err != nil {
			return err
		}
	}
	return nil
}
