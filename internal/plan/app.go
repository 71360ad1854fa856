package plan

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// BootGate names the gate that starts the app.
const BootGate = "boot"

// App is how the boot gate starts what the repo builds. A library has none. A saved recipe is no part of it, since
// a run that saves one must still be the same work afterwards.
type App struct {
	Declared bool `json:"declared,omitempty"` // by the contract, rather than detected or saved
	// Stated is what the contract says. Without a Start, it completes each guess.
	Stated app.Recipe   `json:"stated"`
	Ways   []app.Recipe `json:"ways,omitempty"` // to start the base, best first
	// Record names the repo's saved recipe in the store. A trial has none.
	Record   string     `json:"record,omitempty"`
	Origin   app.Origin `json:"origin,omitempty"`   // of a recipe that boots the base
	Detected string     `json:"detected,omitempty"` // for the base's app.Scene
	Browser  string     `json:"browser"`
}

// WaysIn gives the ways to start a tree, and the Detected of its app.Scene.
func (a *App) WaysIn(t detect.Tree) (ways []app.Recipe, detected string) {
	guesses := detect.Apps(t, a.Stated.Dir)
	if a.Stated.Start != "" {
		return []app.Recipe{a.Stated}, app.Mark(guesses)
	}
	for _, guess := range guesses {
		ways = append(ways, guess.With(a.Stated))
	}
	return ways, app.Mark(guesses)
}

// NoBrowser says how to get an image that takes screenshots.
func NoBrowser(image string) string {
	return "the engine has no image " + image + " with Chromium. Make " + contract.DefaultBrowser +
		" with `make image` in proofloop's source, or pull another and name it with app.browser"
}

func recipeRecord(h home.Home, root, dir string) string {
	return "recipes/" + app.Mark(h.ID(), root, dir) + ".json"
}

// SavedRecipe gives the recipe that runs in a folder of a repo have saved, unless there is none or it is stale.
func SavedRecipe(ctx context.Context, s *store.Store, h home.Home, root string, t detect.Tree, dir string) *app.Recipe {
	saved := app.Load(ctx, s, recipeRecord(h, root, dir))
	if saved.Detected != app.Mark(detect.Apps(t, dir)) {
		return nil
	}
	return &saved.Recipe
}

func (b *builder) app(ctx context.Context, p *Plan) (*App, error) {
	if p.Gates[BootGate].Off && !b.Contract.States("boundaries") {
		return nil, nil
	}
	a := b.statedApp()
	a.Record = recipeRecord(home.Home(b.Home), b.Repo.Root, b.checkDir())
	if _, inside := b.rel(b.Contract.Path); inside && a.Declared {
		a.Origin = app.FromRepo
	}
	expected := len(a.Ways) > 0 || p.Recipe == run.Implement
	if !expected && p.Review != nil {
		ways, _ := a.WaysIn(b.headFiles)
		expected = len(ways) > 0
	}
	switch {
	case expected:
	case a.Declared:
		return nil, b.Contract.Errorf("app", "no way to start the app was detected: give app.start")
	case app.Load(ctx, b.Store, a.Record).Serves(a.Detected):
	default:
		b.Tell("no app was detected, so none is booted: if this is no library, name one with app.start")
		return nil, nil
	}
	return a, nil
}

// trialApp is only ever declared, so that a task's hash covers all that judges its trials.
func (b *builder) trialApp() *App {
	if b.Contract.App == nil {
		return nil
	}
	return b.statedApp()
}

func (b *builder) statedApp() *App {
	written := *cmp.Or(b.Contract.App, &contract.App{})
	a := &App{Origin: app.FromBase, Browser: cmp.Or(written.Browser, contract.DefaultBrowser), Stated: app.Recipe{
		Install: written.Install, Seed: written.Seed, Start: written.Start, Login: written.Login, Env: written.Env,
		Port: int(written.Port), Health: written.Health, Status: int(written.Status), Timeout: time.Duration(written.Timeout),
	}}
	// To name a browser is not to say that there is an app.
	if a.Declared = app.Mark(a.Stated) != app.Mark(app.Recipe{}) || written.Dir != ""; a.Declared {
		a.Stated.Dir = path.Join(b.contractDir, written.Dir)
	} else {
		a.Stated.Dir = b.checkDir()
	}
	a.Stated = a.Stated.With(app.Recipe{Env: slices.Collect(maps.Keys(b.Contract.Sandbox.Env))})
	a.Ways, a.Detected = a.WaysIn(b.files)
	return a
}
