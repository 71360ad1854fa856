package activities

import (
	"context"
	"errors"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/sandbox"
)

// Inquiry is what a machine that submits to a fleet would otherwise ask of its own shell and engine.
type Inquiry struct {
	Rungs    []plan.Rung  `json:"rungs,omitempty"` // whose models must be within reach
	Image    string       `json:"image,omitempty"`
	Pull     bool         `json:"pull,omitempty"`
	Platform string       `json:"platform,omitempty"`
	Recipe   *plan.Recipe `json:"recipe,omitempty"`
}

// Survey answers an Inquiry, with the image if the engine has it. That comes through the store, which shows that
// the two machines have the same one.
func (a *Activities) Survey(ctx context.Context, inquiry store.Digest) (image *sandbox.Image, err error) {
	err = a.beating(ctx, func(ctx context.Context) error {
		var asked Inquiry
		if err := a.Store.GetJSON(ctx, inquiry, &asked); errors.Is(err, store.ErrNotFound) {
			return fault.BadInput("the worker %s has another store, %s: give both the same %s", a.Worker, a.Store, store.Env)
		} else if err != nil {
			return err
		}
		if err := (&plan.Plan{Ladder: asked.Rungs}).CheckKeys(a.Getenv); err != nil {
			return fault.BadInput("on the worker %s, %w", a.Worker, err)
		}
		image, err = a.describe(ctx, asked)
		return err
	})
	return image, a.failure(ctx, err)
}

func (a *Activities) describe(ctx context.Context, asked Inquiry) (*sandbox.Image, error) {
	var unmade error
	switch {
	case asked.Pull:
		unmade = errors.Unwrap(a.Backend.Pull(ctx, asked.Image, asked.Platform))
	case asked.Recipe != nil:
		unmade = asked.Recipe.Build(ctx, a.Store, a.Backend, a.Home.ID())
	}
	if unmade != nil {
		return nil, fault.Permanent("on the worker %s: %w", a.Worker, unmade)
	}
	image, err := a.Backend.Image(ctx, asked.Image)
	if errors.Is(err, sandbox.ErrNotFound) {
		return nil, nil
	}
	return &image, err
}
