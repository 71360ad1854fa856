package workers

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workflows"
)

// surveyTimeout is for a worker to turn up, and to pull or build an image.
const surveyTimeout = time.Hour

// Fleet is a plan.Fleet: a task queue's workers, as a machine that submits to them sees them. It remembers each
// image, since the next worker to be asked may not be the one that pulled it.
type Fleet struct {
	sandbox.Backend // nil: only the methods below are for planning

	Queue   string
	Store   *store.Store
	Connect func(context.Context) (*Client, error)
	Tell    func(string)

	images map[string]*sandbox.Image
}

// Fit makes sure that a worker answers, and has this store, an engine, and the keys for some rungs.
func (f *Fleet) Fit(ctx context.Context, rungs []plan.Rung) error {
	return f.survey(ctx, activities.Inquiry{Rungs: rungs, Image: contract.DefaultImage})
}

// Image implements sandbox.Backend.
func (f *Fleet) Image(ctx context.Context, name string) (sandbox.Image, error) {
	if _, known := f.images[name]; !known {
		if err := f.survey(ctx, activities.Inquiry{Image: name}); err != nil {
			return sandbox.Image{}, err
		}
	}
	if f.images[name] == nil {
		return sandbox.Image{}, fmt.Errorf("image %s: %w", name, sandbox.ErrNotFound)
	}
	return *f.images[name], nil
}

// Pull implements sandbox.Backend.
func (f *Fleet) Pull(ctx context.Context, name, platform string) error {
	if err := f.survey(ctx, activities.Inquiry{Image: name, Pull: true, Platform: platform}); err != nil {
		return fmt.Errorf("pull %s: %w", name, err)
	}
	return nil
}

// Make implements plan.Fleet.
func (f *Fleet) Make(ctx context.Context, recipe plan.Recipe) error {
	err := f.survey(ctx, activities.Inquiry{Image: recipe.Tag(), Recipe: &recipe})
	if image := f.images[recipe.Tag()]; image != nil {
		image.ID = recipe.Tag()
	}
	return err
}

// Install leaves it to each worker, when it first needs the bundle.
func (f *Fleet) Install(context.Context, string, string, func(*tar.Writer) error) error { return nil }

// Close implements sandbox.Backend.
func (f *Fleet) Close() error { return nil }

func (f *Fleet) survey(ctx context.Context, inquiry activities.Inquiry) error {
	c, err := f.Connect(ctx)
	if err != nil {
		return err
	}
	digest, err := f.Store.PutJSON(ctx, inquiry)
	if err != nil {
		return err
	}
	if f.images == nil {
		f.images = map[string]*sandbox.Image{}
		defer time.AfterFunc(answerTimeout, func() {
			f.Tell(fmt.Sprintf("waiting for a worker: start one with `proofloop worker --task-queue %s`", f.Queue))
		}).Stop()
	}
	options := client.StartWorkflowOptions{ID: "survey:" + rand.Text(), TaskQueue: f.Queue, WorkflowExecutionTimeout: surveyTimeout}
	var image *sandbox.Image
	surveying, err := c.temporal.ExecuteWorkflow(ctx, options, workflows.Survey, digest)
	if err == nil {
		err = whileUnavailable(ctx, func() error { return surveying.Get(ctx, &image) })
	}
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok && refusal.Type() == run.BadInputError {
		return fault.BadInput("%s", refusal.Message())
	} else if ok {
		return errors.New(refusal.Message())
	} else if err != nil {
		return fmt.Errorf("ask a worker of %s: %w", f.Queue, err)
	}
	if f.images[inquiry.Image] = image; image != nil {
		f.images[image.ID] = image
	}
	return nil
}
