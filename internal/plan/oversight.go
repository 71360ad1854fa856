package plan

import (
	"path/filepath"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/run"
)

// oversight fills in what needs a person, and how they are told.
func (b *builder) oversight(p *Plan) error {
	c := b.Contract
	p.Approvals = run.Approvals{Hosts: bool(c.Approvals.Hosts), RungAbove: (*money.USD)(c.Approvals.RungAbove), Delivery: bool(c.Approvals.Delivery)}
	for _, rung := range c.Approvals.Rungs {
		p.Approvals.Rungs = append(p.Approvals.Rungs, int(rung))
	}
	if p.Notify = (notify.Target{Command: c.Notify.Command, Webhook: c.Notify.Webhook, WebhookEnv: c.Notify.WebhookEnv}); c.Notify.Command != "" {
		p.Notify.Dir = filepath.Dir(realPath(c.Path))
	}
	if _, err := p.Notify.URL(b.Getenv); err != nil && b.Fleet == nil {
		return c.Errorf("notify.webhook_env", "%w", err)
	}
	return nil
}

// Oversight is the plan's, for a run that is started at a terminal or not.
func (p *Plan) Oversight(terminal bool) run.Oversight {
	return run.Oversight{Terminal: terminal, Notifies: p.Notify != notify.Target{}, Approvals: p.Approvals}
}
