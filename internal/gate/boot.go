package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
)

var boot = Gate{
	Name:      plan.BootGate,
	Title:     "boot the app",
	Criterion: "the app starts, and its health path answers",
	Optional:  true,
	applies:   func(p *plan.Plan, _ Baseline) bool { return p.App != nil },
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		site, err := p.site(ctx)
		if err != nil {
			return err
		}
		b := booting{parts: p, site: site, v: v}
		b.own, b.detected = p.Plan.App.WaysIn(p.base.After(p.Change))
		if p.Baseline.Boot.booted() {
			return b.asTheBaseDid(ctx)
		}
		return b.forTheFirstTime(ctx)
	}),
}

// booting is the gate at work on one candidate.
type booting struct {
	parts
	site     *workspace.Site
	v        *verdict
	own      []app.Recipe // the ways that the candidate's files give, which are hostile
	detected string
}

func (b booting) launch(ctx context.Context, ways ...app.Recipe) (launch, error) {
	l, err := firstToBoot(ctx, b.site, b.Change, app.Tries(ways))
	b.v.log = append(b.v.log, l.log...)
	return l, err
}

// asTheBaseDid holds the candidate to the recipe that booted the base.
func (b booting) asTheBaseDid(ctx context.Context) error {
	base := b.Baseline.Boot
	l, err := b.launch(ctx, *base.Recipe)
	if err != nil {
		return err
	}
	defer l.close()
	if l.Running != nil {
		if err := b.byItsOwnWord(ctx); err != nil || b.v.blocks() {
			return err
		}
		return b.record(ctx, l)
	}
	if base.Recalled { // a package or the engine may have changed since
		again, err := b.bootBaseAgain(ctx)
		if again.close(); err != nil {
			return err
		} else if again.Running == nil {
			app.Saved{}.Save(ctx, b.Store, b.Plan.App.Record, nil) // so that the next run searches
			b.v.find(evidence.Doubt, "the app does not boot, but nor does the base any longer: "+l.failure.Error())
			return nil
		}
	}
	return b.onlyByItsOwnWord(ctx, l.failure)
}

func (b booting) bootBaseAgain(ctx context.Context) (launch, error) {
	return firstToBoot(ctx, b.Site, nil, app.Tries([]app.Recipe{*b.Baseline.Boot.Recipe}))
}

// restated gives the ways in the file that said how to start the base, if the candidate has changed what that says.
func (b booting) restated() (ways []app.Recipe, changed bool) {
	base := *b.Baseline.Boot.Recipe
	ways = slices.DeleteFunc(slices.Clone(b.own), func(way app.Recipe) bool { return way.From != base.From })
	if !detect.StatesStart(base.From) || !slices.Contains(b.Change.Paths(), base.From) || slices.ContainsFunc(ways, base.SameCommands) {
		return nil, false
	}
	for i := range ways {
		ways[i] = ways[i].Answering(base)
	}
	return ways, true
}

// onlyByItsOwnWord is for a candidate that does not start as the base did. It may have moved its entry point, or be
// serving something else in the app's place: only a person can tell.
func (b booting) onlyByItsOwnWord(ctx context.Context, asTheBase *app.Failure) error {
	ways, _ := b.restated()
	l, err := b.launch(ctx, ways...)
	if err != nil {
		return err
	}
	defer l.close()
	if l.Running == nil {
		b.refuse("the app boots on the base, and not with the change", cmp.Or(l.failure, asTheBase))
		return nil
	}
	b.v.find(evidence.Doubt, "the app boots only as the new "+l.Recipe.From+" starts it. In the base's way, "+text.Line(asTheBase.Error(), 600)).At(l.Recipe.From, 0)
	return b.record(ctx, l)
}

// byItsOwnWord also starts a candidate as it says it is to be started, where it has changed that. This can only count against it.
func (b booting) byItsOwnWord(ctx context.Context) error {
	from := b.Baseline.Boot.Recipe.From
	ways, changed := b.restated()
	if !changed {
		return nil
	} else if len(ways) == 0 {
		b.v.find(evidence.Doubt, from+" no longer says how to start the app, in any way that is known").At(from, 0)
		return nil
	}
	l, err := b.launch(ctx, ways...)
	if l.close(); err == nil && l.Running == nil {
		b.refuse("the app does not boot as the new "+from+" starts it", l.failure)
	}
	return err
}

// forTheFirstTime is for a base with no app that boots. A candidate's word on how to start is taken only if the base
// has none to give, or if the run is there to build the app.
func (b booting) forTheFirstTime(ctx context.Context) error {
	a, building := b.Plan.App, b.Plan.Recipe == run.Implement
	ways := slices.Clone(a.Ways)
	if len(ways) == 0 || building {
		ways = append(ways, slices.DeleteFunc(slices.Clone(b.own), func(way app.Recipe) bool { return slices.ContainsFunc(a.Ways, way.SameCommands) })...)
	}
	l, err := b.launch(ctx, ways...)
	if err != nil {
		return err
	}
	defer l.close()
	failure := cmp.Or(l.failure, &app.Failure{Reason: "no way to start it was found, such as a Procfile with a web: line"})
	switch {
	case l.Running != nil:
		if b.v.advances = true; len(a.Ways) > 0 && !slices.ContainsFunc(a.Ways, l.Recipe.SameCommands) {
			b.v.find(evidence.Doubt, "the app boots only in a way that the change brings, and not in the base's").At(l.Recipe.From, 0)
		}
		b.offerRecipe(ctx, l)
		return b.record(ctx, l)
	case building && (a.Declared || len(ways) > 0):
		b.refuse("the app does not boot", failure)
	case a.Declared:
		b.v.find(evidence.Doubt, "the declared app boots neither on the base nor with the change: "+failure.Error())
	case len(ways) > 0:
		b.v.moot = true
		b.v.doesNotShow("What was detected as an app boots neither on the base nor with the change, so the guess may be wrong: %s.", failure)
	default:
		b.v.moot = true
		b.v.doesNotShow("No app was detected, so none was booted.")
	}
	return nil
}

// offerRecipe saves a candidate's recipe, which never replaces one that has booted a base.
func (b booting) offerRecipe(ctx context.Context, l launch) {
	record := b.Plan.App.Record
	if old := app.Load(ctx, b.Store, record); old.Origin == "" || old.Origin == app.FromCandidate {
		learnt := app.Saved{Recipe: l.Recipe, Origin: app.FromCandidate, Way: l.try.Way, Scene: sceneOf(b.Plan, b.detected, b.Candidate.ID)}
		learnt.Save(ctx, b.Store, record, b.Plan.Sandbox.Env)
	}
}

// refuse blocks, and tells the agent what the command at fault printed.
func (b booting) refuse(why string, f *app.Failure) {
	b.v.block(why + ": " + text.Line(f.Error(), 600))
	b.v.failure = append(b.v.failure, f.Output...)
	fmt.Fprintf(&b.v.feedback, "%s\n\n", diagnostic.Excerpt(f.Output, excerptBytes))
}
