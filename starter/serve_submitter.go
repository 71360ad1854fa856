package starter

import (
	"context"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

// submitter is an activities.Submitter. An event's run is submitted just as a command's is, so every command works on it.
type submitter struct{ server *app }

func (s submitter) about(id string) *app {
	a := s.server.fork()
	a.label = id + ": "
	return a
}

func (s submitter) Repair(ctx context.Context, id string, e trigger.Case, c *contract.Contract, checkout *repo.Repo, occasion string) error {
	a := s.about(id)
	p, baseCommit, err := a.build(ctx, plan.Request{Contract: c, Repo: checkout}, false)
	if err != nil {
		return err
	}
	p.Occasion, e.Text = occasion, ""
	_, err = a.submit(ctx, id, p, checkout, origin{Repo: checkout.Root, BaseCommit: baseCommit, Event: e})
	return err
}

func (s submitter) Reopen(ctx context.Context, id, file string, budget money.USD) error {
	a := s.about(id)
	o := revisionOptions{file: file, retry: true, limits: contract.Limits{Budget: new(contract.Dollars(budget))}}
	v, err := a.look(ctx, id)
	if err == nil {
		err = a.reopenable(ctx, v, o)
	}
	if err != nil {
		return err
	}
	return a.withOrigin(ctx, id, func(from *origin) error { return a.reopen(ctx, v, o, course{by: "serve retry"}, from) })
}

func (s submitter) Benchmark(ctx context.Context, file, results string) (id string, err error) {
	a, o := s.server.fork(), benchRunOptions{file: file, outputs: outputs{Results: results}}
	c, err := a.readCorpus(ctx, &o)
	if err != nil {
		return "", err
	}
	v, done, err := a.submitLacking(ctx, c, o)
	if err != nil {
		return "", err
	} else if done != nil {
		return lastRun(done), nil
	}
	return v.ID, nil
}

func (s submitter) Await(ctx context.Context, id string) (*run.Status, error) {
	a := s.about(id)
	v, err := a.look(ctx, id)
	if err == nil && v.State != run.Ended {
		if _, _, err = a.reach(ctx, v); err == nil {
			v, err = a.work(ctx, v, role{quiet: true})
		}
	}
	if err == nil {
		err = a.deliver(ctx, v.Status)
	}
	if err == nil {
		err = a.keepPartial(ctx, v)
	}
	return v.Status, err
}

func (s submitter) Publish(ctx context.Context, status *run.Status, terms publish.Terms) error {
	if terms.Topic == "" {
		p, err := plan.Load(ctx, s.server.store, status.Plan)
		if err != nil {
			return err
		}
		terms.Topic = topicOf(p)
	}
	a := s.about(status.ID)
	if err := a.withOrigin(ctx, status.ID, func(from *origin) error { from.Event.Branch = terms.Base; return nil }); err != nil { // it may have moved
		return err
	}
	return a.publishRun(ctx, status, terms)
}
