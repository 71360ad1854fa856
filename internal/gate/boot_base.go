package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// guessingTime is when a search stops trying further ways to start a tree.
const guessingTime = 2 * time.Minute

// BaseBoot is how the base's app started.
type BaseBoot struct {
	Recipe   *app.Recipe `json:"recipe,omitempty"`   // nil: it has none, or that does not boot
	Failure  string      `json:"failure,omitempty"`  // why it does not
	Recalled bool        `json:"recalled,omitempty"` // it was an earlier run that saw it boot
}

// booted reports whether the base has an app that starts.
func (b BaseBoot) booted() bool { return b.Recipe != nil }

// start starts, in a workspace with any tree, the app that booted on the base, and logs in. If the tree is at
// fault, the error is an *app.Failure.
func (b BaseBoot) start(ctx context.Context, w *workspace.Workspace) (*app.Running, error) {
	if !b.booted() {
		return nil, &app.Failure{Reason: cmp.Or(b.Failure, "the base has no app")}
	}
	return app.Start(ctx, w, *b.Recipe)
}

// bootBase finds out how the base starts, unless its saved recipe has done so before.
func (r *reproduction) bootBase(ctx context.Context, site *workspace.Site) error {
	a := r.plan.App
	if a == nil {
		return nil
	}
	saved, here := app.Load(ctx, site.Store, a.Record), sceneOf(r.plan, a.Detected, r.plan.Base.ID)
	tries, proven := saved.Among(a.Ways, a.Declared, here)
	if proven {
		r.results.Boot, saved.Origin = BaseBoot{Recipe: &tries[0].Recipe, Recalled: true}, a.Origin
		r.note("the app has booted on this base before, by its saved recipe, so it is not started again")
		saved.Save(ctx, site.Store, a.Record, nil) // or gc would take a recipe that is in use
		return nil
	}
	l, err := firstToBoot(ctx, site, nil, tries)
	if err != nil {
		return err
	}
	defer l.close()
	if r.log = append(r.log, l.log...); l.Running == nil {
		r.noBoot(l.failure)
		return nil
	}
	r.results.Boot.Recipe = &l.Recipe
	learnt, how := app.Saved{Recipe: l.Recipe, Origin: a.Origin, Way: l.try.Way, Scene: here}, ""
	if l.try.Saved && saved.Origin == app.FromRepo {
		learnt.Origin = saved.Origin
	}
	if kept := learnt.Save(ctx, site.Store, a.Record, r.plan.Sandbox.Env); l.try.Saved {
		how = ", by its saved recipe"
	} else if kept {
		how = ", and its recipe is saved"
	}
	r.note(fmt.Sprintf("the app boots on the base%s: %s", how, l.says(r.plan)))
	return nil
}

// noBoot says why the base's app did not boot, if it has one. An agent hears of that only if it was declared.
func (r *reproduction) noBoot(failure *app.Failure) {
	if failure == nil {
		return
	}
	a, why := r.plan.App, text.Line(failure.Error(), 300)
	if r.results.Boot.Failure = why; !a.Declared {
		r.note("the detected app does not boot on the base: " + why)
		return
	}
	r.note("the declared app does not boot on the base: " + why)
	r.results.Feedback += fmt.Sprintf("the app does not boot: %s\n%s\n", why, a.Ways[0].Demands())
}

func (r *reproduction) note(note string) { r.summary.Notes = append(r.summary.Notes, note) }

func sceneOf(p *plan.Plan, detected, tree string) app.Scene {
	return app.Scene{Detected: detected, Setting: app.Mark(tree, p.Sandbox)}
}

// launch is what came of trying some ways to start a tree.
type launch struct {
	*app.Running // nil: none of them booted
	try          app.Try
	w            *workspace.Workspace
	failure      *app.Failure // of the likeliest way
	log          []byte
}

// firstToBoot gives each way a sandbox of its own, so that none boots on what another has left.
func firstToBoot(ctx context.Context, site *workspace.Site, change tree.Files, tries []app.Try) (l launch, err error) {
	began := time.Now()
	for _, try := range tries {
		if time.Since(began) > guessingTime {
			break
		}
		w, err := site.ForChecks(ctx, change)
		if err != nil {
			return l, err
		}
		if l.Running, err = app.Start(ctx, w, try.Recipe); err == nil {
			l.try, l.w = try, w
			l.log = fmt.Appendf(l.log, "%s[boot: GET %s gives %d]\n", l.Log(ctx), l.Recipe.Health, l.Status)
			break
		}
		w.Discard()
		failure, ok := errors.AsType[*app.Failure](err)
		if !ok {
			return l, err
		}
		if l.log = append(l.log, failure.Log...); !try.Saved { // which may only be stale
			l.failure = cmp.Or(l.failure, failure)
		}
	}
	return l, nil
}

func (l launch) close() {
	if l.Running != nil {
		l.Close()
		l.w.Discard()
	}
}

// says what an app that has booted was started by, and what it answered.
func (l launch) says(p *plan.Plan) string {
	r := l.Recipe.Redacted(p.Sandbox.Env)
	return fmt.Sprintf("`%s`, and GET %s on port %d gives %d", text.Line(r.Start, 100), text.Line(r.Health, 100), r.Port, l.Status)
}
