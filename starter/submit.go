package starter

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// runID is the id that was asked for, or a new one.
func runID(asked string) (string, error) {
	if asked == "" {
		return strings.ToLower(rand.Text()[:8]), nil
	} else if !validID(asked) {
		return "", fault.BadInput("--id must be at most 100 letters, digits, - _ and single dots, so that it can name a branch, not %q", asked)
	}
	return asked, nil
}

// build makes a plan with this shell's engine and keys. A contract that was found must be trusted first.
func (a *app) build(ctx context.Context, request plan.Request, found bool) (p *plan.Plan, baseCommit string, err error) {
	if found {
		if err := a.trust(ctx, request.Contract); err != nil {
			return nil, "", err
		}
	}
	backend, err := a.engine(ctx)
	if err != nil {
		return nil, "", err
	}
	defer backend.Close()
	request.Home, request.Gates, request.Store = string(a.home), gate.Optional(), a.store
	request.Backend, request.Fleet, request.Getenv, request.Tell = backend, a.fleet(), os.Getenv, a.tell
	if p, baseCommit, err = plan.Build(ctx, request); err == nil && a.fleet() != nil {
		err = a.workers.Fit(ctx, p.Hands())
	}
	return p, baseCommit, err
}

// launchRun submits a plan, and takes its run to the end.
func (a *app) launchRun(ctx context.Context, id string, p *plan.Plan, checkout *repo.Repo, from origin, detach bool) error {
	// Before the run is recorded, so that a server that cannot be reached leaves no run behind.
	if err := a.connect(ctx); err != nil {
		return err
	}
	from.Repo = checkout.Root
	v, err := a.submit(ctx, id, p, checkout, from)
	if err != nil {
		return err
	}
	if v.State == run.Ended {
		a.tell("run " + v.ID + " has already ended, on this same tree and contract")
		return a.conclude(ctx, v)
	}
	return a.proceed(ctx, v, course{detach: detach})
}

// submit records a new run. An id that is taken joins its run only if that is the same work: an
// old verdict says nothing of another tree.
func (a *app) submit(ctx context.Context, id string, p *plan.Plan, checkout *repo.Repo, from origin) (view, error) {
	digest, err := a.store.PutJSON(ctx, p)
	if err != nil {
		return view{}, err
	}
	err = a.withOrigin(ctx, id, func(o *origin) error {
		existing, err := run.Load(ctx, a.store, id)
		var stored *plan.Plan
		if err == nil {
			if stored, err = plan.Load(ctx, a.store, existing.Plan); err != nil {
				return err
			}
		}
		switch {
		case err == nil && (!p.SameWork(stored) || o.Repo != from.Repo || existing.Queue != a.queue):
			return fault.BadInput("the id %s is taken by a run on another tree, contract or task queue: choose another, or see `proofloop status %[1]s`", id)
		case err == nil:
			o.OKIfPassing, o.SARIF, o.Markdown, o.Publication = from.OKIfPassing, from.SARIF, from.Markdown, from.Publication
			return nil
		case !errors.Is(err, store.ErrNotFound):
			return err
		}
		if err := checkout.CheckBranch(ctx, run.Branch(id)); err != nil && p.Review == nil {
			return err
		}
		return a.record(ctx, run.Submission{
			ID: id, Plan: digest, BaseTree: p.Base.ID, Limits: p.Limits, Ladder: p.Rungs(), Tactics: p.Tactics, Recipe: p.Recipe, Grill: p.GrillTerms(),
			Review: p.Review, Estimator: p.EstimatorModel(), Oversight: p.Oversight(a.attended()),
			Objective: text.Line(p.Objective, 200), StartedAt: time.Now().UTC().Truncate(time.Millisecond),
		}, from)
	})
	if err != nil {
		return view{}, err
	}
	return a.look(ctx, id)
}

// enrol records a run whose id is new.
func (a *app) enrol(ctx context.Context, s run.Submission, from origin) (view, error) {
	// First, so that a server that cannot be reached leaves no run behind.
	if err := a.connect(ctx); err != nil {
		return view{}, err
	}
	if err := a.withOrigin(ctx, s.ID, func(*origin) error { return a.record(ctx, s, from) }); err != nil {
		return view{}, err
	}
	return a.look(ctx, s.ID)
}
