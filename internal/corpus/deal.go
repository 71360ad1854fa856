package corpus

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/harbor"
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

// Deck is what a benchmark's tickets are dealt from.
type Deck struct {
	Manifest
	Title        string  `json:"title"`
	Concurrency  int     `json:"concurrency"`
	MaxInfraRate float64 `json:"max_infra_rate"`
}

// Deck is for a run that adds to facts.
func (c *Corpus) Deck(facts results.Facts) Deck {
	return Deck{
		Manifest: Manifest{Version: run.Version, Facts: facts, Rungs: c.Rungs(), Problems: c.Problems},
		Title:    "benchmark " + c.Path, Concurrency: c.Width(),
		MaxInfraRate: float64(*cmp.Or(c.MaxInfraRate, new(contract.Share(contract.DefaultMaxInfraRate)))),
	}
}

// Width is how many trials run at once.
func (c *Corpus) Width() int { return cmp.Or(int(c.Concurrency), contract.DefaultConcurrency) }

// Submit stores all that a run needs to add these trials to facts, and gives its submission.
func (c *Corpus) Submit(ctx context.Context, s *store.Store, id string, facts results.Facts, slots []trial.Slot) (run.Submission, error) {
	tasks, arms := map[string]Task{}, map[string]plan.Arm{}
	for _, t := range c.Tasks {
		tasks[t.Name] = t
	}
	for _, arm := range c.Arms {
		arms[arm.Name] = arm
	}
	return c.Deck(facts).Deal(ctx, s, id, slots, func(slot trial.Slot) (*plan.Plan, error) { return tasks[slot.Task].Plan(arms[slot.Arm]), nil })
}

// Deal stores a ticket for each slot, and gives the submission of the benchmark that plays them.
func (d Deck) Deal(ctx context.Context, s *store.Store, id string, slots []trial.Slot, planOf func(trial.Slot) (*plan.Plan, error)) (_ run.Submission, err error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	d.Facts.Runs, d.Facts.StartedAt = append(slices.Clip(d.Facts.Runs), id), cmp.Or(d.Facts.StartedAt, now)
	terms := &run.Batch{Trials: len(slots), Concurrency: d.Concurrency, Prior: spent(d.Facts), MaxInfraRate: d.MaxInfraRate}
	submission := run.Submission{ID: id, Batch: terms, Ladder: []run.Rung{}, Objective: text.Line(d.Title, 200), StartedAt: now}
	if d.Facts.Budget != nil {
		submission.Limits.Budget = *d.Facts.Budget
	}
	tickets, err := d.tickets(ctx, s, id, slots, planOf)
	if err != nil {
		return submission, err
	}
	if terms.Tickets, err = putTickets(ctx, s, tickets); err == nil {
		submission.Plan, err = s.PutJSON(ctx, d.Manifest)
	}
	return submission, err
}

// putTickets gives the first of their pages.
func putTickets(ctx context.Context, s *store.Store, tickets []batch.Ticket) (first store.Digest, err error) {
	for _, page := range slices.Backward(slices.Collect(slices.Chunk(tickets, pageSize))) {
		if first, err = s.PutJSON(ctx, batch.Page{Tickets: page, Next: first}); err != nil {
			return "", err
		}
	}
	return first, nil
}

func (d Deck) tickets(ctx context.Context, s *store.Store, id string, slots []trial.Slot, planOf func(trial.Slot) (*plan.Plan, error)) ([]batch.Ticket, error) {
	tags := map[string][]string{}
	for _, t := range d.Facts.Tasks {
		tags[t.Name] = t.Tags
	}
	tickets, alike := make([]batch.Ticket, len(slots)), map[[2]string]batch.Ticket{}
	for i, slot := range slots {
		ticket, known := alike[[2]string{slot.Task, slot.Arm}]
		if !known {
			p, err := planOf(slot)
			if err == nil {
				ticket, err = ticketFor(ctx, s, p)
			}
			if err != nil {
				return nil, err
			}
			alike[[2]string{slot.Task, slot.Arm}] = ticket
		}
		ticket.Slot, ticket.Tags, ticket.Run.ID, ticket.Run.Of = slot, tags[slot.Task], run.TrialID(id, i+1), id
		if tickets[i] = ticket; ticket.Form == batch.Harbor && i >= d.Concurrency {
			tickets[i-d.Concurrency].Then = &run.Task{Run: ticket.Run.ID, Plan: ticket.Run.Plan, Of: id}
		}
	}
	return tickets, nil
}

func ticketFor(ctx context.Context, s *store.Store, p *plan.Plan) (t batch.Ticket, err error) {
	t = batch.Ticket{Form: batch.Repair, Unmetered: Unmetered(p), Run: run.Submission{
		Objective: text.Line(p.Objective, 200), BaseTree: p.Base.ID, Limits: p.Limits, Ladder: p.Rungs(), Tactics: p.Tactics,
	}}
	if p.Harbor != nil {
		t.Form, t.Patience.Duration = batch.Harbor, p.Harbor.Patience()
	} else if t.Patience.Duration = p.Grader.Patience() + setUpTime; len(p.Visible) == 0 {
		t.Form = batch.Lone
	}
	t.Run.Plan, err = s.PutJSON(ctx, p)
	return t, err
}

// Unmetered reports whether a program that names no model has a network, on which it could use one.
func Unmetered(p *plan.Plan) bool {
	online := len(p.Sandbox.AgentEgress) > 0 ||
		p.Harbor != nil && slices.ContainsFunc(p.Harbor.Steps, func(s harbor.Step) bool { return len(s.Agent.Network) > 0 })
	return online && slices.ContainsFunc(p.Hands(), func(r plan.Rung) bool { return r.Agent == contract.Command && r.Model == "" })
}
