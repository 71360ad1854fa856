package gate

import (
	"context"
	"errors"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// record notes what an app that has booted answered, and what its page looks like.
func (b booting) record(ctx context.Context, l launch) error {
	shown := l.Recipe.Redacted(b.Plan.Sandbox.Env)
	b.v.app = &evidence.App{Start: text.Line(shown.Start, 200), Port: shown.Port, Health: text.Line(shown.Health, 200), Status: l.Status}
	b.v.find(evidence.Note, "the app boots: "+l.says(b.Plan))
	if l.Status/100 != 2 {
		b.v.doesNotShow("The app's %s gives %d, which shows only that a server answers: name a better path with app.health.", shown.Health, l.Status)
	}
	if page := l.Page(ctx); page != "" {
		if err := b.picture(ctx, l, page); err != nil {
			return err
		}
	}
	return b.weighAilment(ctx, l)
}

// weighAilment holds against a candidate only what does not ail the base, which is booted to find that out.
func (b booting) weighAilment(ctx context.Context, l launch) error {
	ailment, err := l.Ailment(ctx)
	if ailment == nil {
		return err
	} else if !b.Baseline.Boot.booted() {
		b.v.find(evidence.Doubt, "the app boots, but is not well: "+text.Line(ailment.Error(), 600))
		return nil
	}
	base, err := b.bootBaseAgain(ctx)
	if err != nil {
		return err
	}
	defer base.close()
	before := base.failure
	if base.Running != nil {
		if before, err = base.Ailment(ctx); err != nil {
			return err
		}
	}
	switch {
	case base.Running != nil && before == nil:
		b.refuse("the app is well on the base, and not with the change", ailment)
	case before != nil && before.Reason == ailment.Reason:
		b.v.find(evidence.Note, "as on the base, "+ailment.Reason)
	default:
		b.v.find(evidence.Doubt, "the app is not well, and nor is the base's, in another way: "+text.Line(ailment.Error(), 600))
	}
	return nil
}

func (b booting) picture(ctx context.Context, l launch, page string) error {
	picture, err := b.screenshot(ctx, l, page)
	if err != nil { // which says nothing of the candidate
		b.v.find(evidence.Note, "no screenshot was taken: "+err.Error())
		return ctx.Err()
	}
	if b.v.app.Page = page; page != "/" {
		b.v.app.Page = b.v.app.Health
	}
	b.v.app.Screenshot, err = b.Store.Put(ctx, picture)
	return err
}

func (b booting) screenshot(ctx context.Context, l launch, page string) (picture []byte, err error) {
	image := b.Plan.App.Browser
	browser, err := b.site.ForBrowser(ctx, image)
	if err == nil {
		defer browser.Discard()
		picture, err = l.Screenshot(ctx, browser, page)
	}
	if errors.Is(err, app.ErrNoBrowser) || browser == nil && errors.Is(err, sandbox.ErrNotFound) {
		err = errors.New(plan.NoBrowser(image))
	}
	return picture, err
}
