package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/purse"
	"github.com/proofloop/proofloop/internal/repo"
)

// startInput has no file, image or model. An image could be another repo's snapshot, and the rest are the operator's.
type startInput struct {
	Repo   string   `json:"repo,omitempty" jsonschema:"An allowed repo, or the folder of one in which the checks run. Default: the only one."`
	Checks []string `json:"checks,omitempty" jsonschema:"Shell commands that must exit 0, in a sandbox with no network. Default: the contract's."`
	Goal   string   `json:"goal,omitempty" jsonschema:"What the change is for."`
	Budget *float64 `json:"budget_usd,omitempty" jsonschema:"The most to spend. All of it is held until the run ends. Default: the contract's, or what is left of the operator's if that is less."`
	waitInput
}

type verifyInput struct {
	startInput
	Base   string `json:"base,omitempty" jsonschema:"The git revision that the change would be merged into. Default: the main branch."`
	Head   string `json:"head,omitempty" jsonschema:"The git revision that has the change. Default: the working tree."`
	Review bool   `json:"review,omitempty" jsonschema:"Also have a council of models review the change, which costs money."`
}

func (c *call) startRepair(ctx context.Context, in startInput) (runReport, error) {
	return c.start(ctx, in, func(checkout *repo.Repo, dir string) (*plan.Plan, string, error) {
		if err := ownContract(checkout, dir); err != nil && c.file == "" {
			return nil, "", err
		}
		o := repairOptions{Flags: c.flags, file: c.file, dir: dir}
		o.Checks, o.Goal = in.Checks, in.Goal
		return c.plan(ctx, checkout, o)
	})
}

func (c *call) startVerify(ctx context.Context, in verifyInput) (runReport, error) {
	return c.start(ctx, in.startInput, func(checkout *repo.Repo, dir string) (*plan.Plan, string, error) {
		o := verifyOptions{Flags: c.flags, file: c.file, dir: dir, base: in.Base, head: in.Head}
		if o.Checks, o.Goal, o.Agent = in.Checks, in.Goal, ""; in.Review { // a caller cannot turn the contract's off
			o.Review = new(true)
		}
		p, err := c.planReview(ctx, checkout, o)
		if err != nil {
			return nil, "", err
		}
		return p, p.Review.BaseCommit, nil
	})
}

// start plans a run, sets its budget aside and leaves it to a worker in the background.
func (c *call) start(ctx context.Context, in startInput, draw func(checkout *repo.Repo, dir string) (p *plan.Plan, baseCommit string, err error)) (none runReport, err error) {
	asked, budgetErr := in.budget()
	wait, waitErr := in.wait()
	checkout, dir, err := c.repos.enter(ctx, in.Repo)
	if err = errors.Join(budgetErr, waitErr, err); err != nil {
		return none, err
	}
	p, baseCommit, err := draw(checkout, dir)
	if err != nil {
		return none, err
	}
	if err := c.connect(ctx); err != nil {
		return none, err
	}
	// From here a caller that hangs up would leave a run that holds money and has no worker.
	const patience = 2 * time.Minute
	launching, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	v, err := c.admit(launching, p, checkout, baseCommit, asked)
	if err != nil {
		return none, err
	}
	err = c.proceed(launching, v, course{detach: true})
	if _, ended := errors.AsType[verdict](err); err != nil && !ended {
		return none, fmt.Errorf("run %s: %w", v.ID, err)
	}
	return c.await(ctx, v.ID, wait)
}

func (in startInput) budget() (*money.USD, error) {
	if in.Budget == nil {
		return nil, nil
	}
	asked, err := money.Parse(strconv.FormatFloat(*in.Budget, 'g', -1, 64))
	if err != nil {
		return nil, fault.BadInput("budget_usd %w", err)
	}
	return &asked, nil
}

// admit records a run on the budget that it is granted, which then bounds its agents, its council and its grill
// alike. The ledger is held until the run is recorded, so whoever reads it next finds the run too.
func (c *call) admit(ctx context.Context, p *plan.Plan, checkout *repo.Repo, baseCommit string, asked *money.USD) (none view, err error) {
	ledger, standing, err := c.openLedger(ctx)
	if err != nil {
		return none, err
	}
	defer ledger.Close()
	priced := slices.ContainsFunc(p.Hands(), func(hand plan.Rung) bool { return hand.Priced })
	if p.Limits.Budget, err = c.terms.Grant(standing, purse.Wish{Priced: priced, Cap: p.Limits.Budget, Asked: asked}); err != nil {
		return none, err
	}
	if council := p.Tactics.Council; p.Review == nil && council.Priced() && council.Budget >= p.Limits.Budget {
		return none, fault.BadInput("the contract keeps %s for the review, which would leave the agents nothing of %s", council.Budget, p.Limits.Budget)
	}
	id, err := runID("")
	if err != nil {
		return none, err
	}
	if err := ledger.Add(purse.Entry{Run: id, Repo: checkout.Root, Budget: p.Limits.Budget, At: time.Now().UTC()}); err != nil {
		return none, err
	}
	return c.submit(ctx, id, p, checkout, origin{Repo: checkout.Root, BaseCommit: baseCommit})
}
