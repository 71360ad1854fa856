package corpus

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

const (
	// pageSize keeps a page, which goes into a history, far below Temporal's limit on a payload.
	pageSize = 100
	// setUpTime is for a grader's sandbox to be made, with the change's dependencies.
	setUpTime = 30 * time.Minute
)

// Submit stores all that a run needs to add these trials to facts, and gives its submission.
func (c *Corpus) Submit(ctx context.Context, s *store.Store, id string, facts results.Facts, slots []trial.Slot) (_ run.Submission, err error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	facts.Runs, facts.StartedAt = append(slices.Clip(facts.Runs), id), cmp.Or(facts.StartedAt, now)
	manifest := Manifest{Version: run.Version, Facts: facts, Rungs: c.Rungs(), Problems: c.Problems}
	terms := &run.Batch{
		Trials: len(slots), Concurrency: c.Width(), Prior: spent(facts),
		MaxInfraRate: float64(*cmp.Or(c.MaxInfraRate, new(contract.Share(contract.DefaultMaxInfraRate)))),
	}
	submission := run.Submission{ID: id, Batch: terms, Ladder: []run.Rung{}, Objective: text.Line("benchmark "+c.Path, 200), StartedAt: now}
	if c.Budget != nil {
		submission.Limits.Budget = money.USD(*c.Budget)
	}
	tickets, err := c.tickets(ctx, s, id, slots)
	if err != nil {
		return submission, err
	}
	for _, page := range slices.Backward(slices.Collect(slices.Chunk(tickets, pageSize))) {
		if terms.Tickets, err = s.PutJSON(ctx, batch.Page{Tickets: page, Next: terms.Tickets}); err != nil {
			return submission, err
		}
	}
	submission.Plan, err = s.PutJSON(ctx, manifest)
	return submission, err
}

// Width is how many trials run at once.
func (c *Corpus) Width() int { return cmp.Or(int(c.Concurrency), contract.DefaultConcurrency) }

func (c *Corpus) tickets(ctx context.Context, s *store.Store, id string, slots []trial.Slot) ([]batch.Ticket, error) {
	tasks, arms := map[string]Task{}, map[string]plan.Arm{}
	for _, t := range c.Tasks {
		tasks[t.Name] = t
	}
	for _, arm := range c.Arms {
		arms[arm.Name] = arm
	}
	tickets, alike := make([]batch.Ticket, len(slots)), map[[2]string]batch.Ticket{}
	for i, slot := range slots {
		ticket, known := alike[[2]string{slot.Task, slot.Arm}]
		if !known {
			var err error
			if ticket, err = ticketFor(ctx, s, tasks[slot.Task], arms[slot.Arm]); err != nil {
				return nil, err
			}
			alike[[2]string{slot.Task, slot.Arm}] = ticket
		}
		ticket.Slot, ticket.Run.ID, ticket.Run.Of = slot, run.TrialID(id, i+1), id
		if tickets[i] = ticket; ticket.Form == batch.Harbor && i >= c.Width() {
			tickets[i-c.Width()].Then = &run.Task{Run: ticket.Run.ID, Plan: ticket.Run.Plan, Of: id}
		}
	}
	return tickets, nil
}

func ticketFor(ctx context.Context, s *store.Store, task Task, arm plan.Arm) (t batch.Ticket, err error) {
	p := task.made.With(arm)
	t = batch.Ticket{Form: batch.Repair, Tags: task.Tags, Unmetered: unmetered(p), Run: run.Submission{
		Objective: text.Line(p.Objective, 200), BaseTree: p.Base.ID, Limits: p.Limits, Ladder: p.Rungs(),
	}}
	if p.Harbor != nil {
		t.Form, t.Patience.Duration = batch.Harbor, p.Harbor.Patience()
	} else if t.Patience.Duration = p.Grader.Patience() + setUpTime; len(p.Visible) == 0 {
		t.Form = batch.Lone
	}
	t.Run.Plan, err = s.PutJSON(ctx, p)
	return t, err
}

// unmetered reports whether a program that names no model has a network, on which it could use one.
func unmetered(p *plan.Plan) bool {
	online := len(p.Sandbox.AgentEgress) > 0 ||
		p.Harbor != nil && slices.ContainsFunc(p.Harbor.Steps, func(s harbor.Step) bool { return len(s.Agent.Network) > 0 })
	return online && slices.ContainsFunc(p.Ladder, func(r plan.Rung) bool { return r.Agent == contract.Command && r.Model == "" })
}
