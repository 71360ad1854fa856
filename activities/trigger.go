package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

// Submitter does for an event's run what the command that starts a run does. Each method is safe to repeat.
type Submitter interface {
	// Repair plans the checkout as it stands, and records a run of it.
	Repair(ctx context.Context, id string, e trigger.Case, c *contract.Contract, checkout *repo.Repo, occasion string) error
	// Reopen has a run that has ended go on, under a contract and a new budget.
	Reopen(ctx context.Context, id, contract string, budget money.USD) error
	// Benchmark records the trials that a results file lacks, and gives their run.
	Benchmark(ctx context.Context, file, results string) (id string, err error)
	// Await starts a run that has been recorded. It gives it once it has ended, and has its receipt and its local branch or its results.
	Await(ctx context.Context, id string) (*run.Status, error)
	Publish(ctx context.Context, s *run.Status, terms publish.Terms) error
}

// Triggers are the effects of an event's workflow. Unlike a run's, they belong to one machine: the one that has the
// operator's files, the token and the clones.
type Triggers struct {
	Base *Activities
	Serving
}

// Serving is what `serve` brings to them.
type Serving struct {
	File      *contract.Serve
	Forge     *forge.Client
	Submitter Submitter
	Tell      func(string)
}

// try does a step's work, with a heartbeat. How often it is retried is the operator's to say, and so is in no history.
func (t *Triggers) try(ctx context.Context, c trigger.Case, work func(context.Context) error) error {
	var stopped bool
	err := t.Base.beating(ctx, func(ctx context.Context) error {
		err := work(ctx)
		stopped = ctx.Err() != nil
		return err
	})
	switch tries := int(activity.GetInfo(ctx).Attempt); {
	case err == nil:
	case stopped:
		err = errHandedBack
	case fault.IsPermanent(err):
	case tries > int(*t.File.Retries):
		err = fault.Permanent("after %s: %w", text.Count(tries, "attempt"), err)
	default:
		t.say(c, "will try again: "+err.Error())
	}
	return t.Base.failure(ctx, err)
}

func (t *Triggers) say(c trigger.Case, news string) { t.Tell(c.ID + ": " + text.Line(news, 600)) }

func (t *Triggers) docket(ctx context.Context, edit func(*trigger.Docket) error) error {
	return trigger.Edit(ctx, t.Base.Home, edit)
}

// terms are the operator's for an event, from the file as it was when this server started.
type terms struct {
	contract.Served
	schedule contract.Schedule
	// withdrawn means that its schedule is gone. A run that it has is still delivered.
	withdrawn error
}

func (t *Triggers) terms(c trigger.Case) (found terms, err error) {
	var ok bool
	if found.schedule, ok = t.File.Schedule(c.Schedule); !ok && c.Schedule != "" {
		found.withdrawn = fault.Permanent("%s has no schedule %q", t.File.Path, c.Schedule)
	}
	if found.Served, ok = t.File.Repo(c.Repo); !ok && found.withdrawn != nil {
		return found, found.withdrawn
	} else if !ok && found.schedule.Bench == "" {
		return found, fault.Permanent("%s lists no repo %q", t.File.Path, c.Repo)
	}
	found.Contract = cmp.Or(found.schedule.Contract, found.Contract)
	return found, nil
}

// earlier is the run that an event has already, or nil.
func (t *Triggers) earlier(ctx context.Context, id string) (*run.Status, error) {
	s, err := run.Load(ctx, t.Base.Store, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return s, err
}

// SeatEvent returns once an event's run may begin, with what it may spend.
func (t *Triggers) SeatEvent(ctx context.Context, c trigger.Case) (seat trigger.Seat, err error) {
	err = t.try(ctx, c, func(ctx context.Context) error {
		need, err := t.need(ctx, c)
		for told := false; err == nil; told = true {
			err = t.docket(ctx, func(d *trigger.Docket) (err error) {
				seat, err = d.Seat(c, need, int(t.File.Concurrency), time.Now())
				return err
			})
			switch {
			case errors.Is(err, trigger.ErrSpent):
				return fault.Permanent("the daily budget of %s, %s, is spent until midnight UTC", c.Repo, need.Daily)
			case !errors.Is(err, trigger.ErrWait):
				return err
			case !told:
				t.say(c, err.Error())
			}
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
			err = ctx.Err()
		}
		return err
	})
	return seat, err
}

// need is nothing for a benchmark, which has a budget of its own, or for an earlier run that is not to be reopened: that
// has been charged.
func (t *Triggers) need(ctx context.Context, c trigger.Case) (need trigger.Need, err error) {
	terms, err := t.terms(c)
	if err != nil || terms.schedule.Bench != "" {
		return need, err
	}
	rules, err := contract.Read(terms.Contract)
	if err != nil {
		return need, err
	}
	need = trigger.Need{Wants: plan.Stated(rules.Limits, run.Limits{Budget: contract.DefaultBudget}).Budget, Daily: money.USD(*terms.DailyBudget)}
	var s *run.Status
	for n := 1; n == 1 || s != nil && s.Outcome.V == run.Cancelled && c.Resumed == ""; n++ {
		need.Run = cmp.Or(c.Resumed, c.RunID(n))
		s, err = t.earlier(ctx, need.Run)
	}
	if s == nil {
		return need, err
	}
	short := s.Ending == run.End(run.BudgetExhausted, run.OutOfMoney) && s.Limits.Budget < need.Wants
	if need.Spent = s.Cost; c.Again && (s.Outcome.V == run.Failed || short) {
		need.Wants, need.Reopens = max(0, need.Wants-s.Cost), s.Leg+1
	} else {
		need.Wants = 0
	}
	return need, nil
}

// CloseEvent takes an event off the docket, and charges its repo. One that has a failure is kept for `serve failed`.
// If it was superseded, and has since been told of on another branch, it is opened again on that one.
func (t *Triggers) CloseEvent(ctx context.Context, c trigger.Case, result trigger.Result, failure string) (branch string, err error) {
	err = t.docket(ctx, func(d *trigger.Docket) error {
		e := *d.Ensure(c)
		d.Close(c.ID, t.cost(ctx, e.Seat), text.Line(failure, 1000), time.Now().UTC().Truncate(time.Second))
		if result.Fate == trigger.Superseded && len(e.Also) > 0 {
			d.Ensure(e.Case).Also = e.Also
			branch = d.Move(c.ID)
		}
		return nil
	})
	switch {
	case err != nil:
	case failure != "":
		t.say(c, "failed, and is kept for `proofloop serve retry`: "+failure)
	case result.Fate != trigger.Ran:
		t.say(c, fmt.Sprintf("%s: %s", result.Fate, result.Why))
	}
	return branch, t.Base.failure(ctx, err)
}

// cost is all that a seat's repair has spent, or nil if it could yet spend more.
func (t *Triggers) cost(ctx context.Context, seat *trigger.Seat) *money.USD {
	if seat == nil || seat.Run == "" {
		return nil
	} else if s, err := t.earlier(ctx, seat.Run); err != nil || s != nil && s.State != run.Ended {
		return nil
	} else if s != nil {
		return &s.Cost
	}
	return new(money.USD)
}
