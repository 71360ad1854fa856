package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"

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
	page, root := l.Page(ctx)
	if root >= http.StatusInternalServerError {
		b.v.find(evidence.Note, fmt.Sprint("the app is healthy, but GET / gives ", root))
	}
	if page == "" {
		return ctx.Err()
	}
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
