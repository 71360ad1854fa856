package plan

import (
	"context"
	"fmt"
	"os"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Recipe is how any worker can build an image. No two builds have the same id, so a plan names it by its Tag.
type Recipe struct {
	Context    store.Digest `json:"context"` // tree.Files
	Dockerfile string       `json:"dockerfile"`
	Args       []string     `json:"args,omitempty"`
	Platform   string       `json:"platform,omitempty"`
	Offline    bool         `json:"offline,omitempty"`
}

// Fleet is the workers that a plan is for. Its Backend only describes and pulls images.
type Fleet interface {
	sandbox.Backend
	// Make has a worker build an image, which Image then describes by its tag.
	Make(context.Context, Recipe) error
}

// Tag changes with all that goes into the image.
func (r Recipe) Tag() string { return fmt.Sprintf("proofloop-build:%.24s", Hash(r)) }

// Build makes the image on an engine, for a home to prune.
func (r Recipe) Build(ctx context.Context, s *store.Store, backend sandbox.Backend, home string) error {
	files, err := tree.Load(ctx, s, r.Context)
	if err != nil {
		return err
	}
	return buildFrom(ctx, backend, home, files, sandbox.Build{Tag: r.Tag(), Dockerfile: r.Dockerfile, Args: r.Args, Platform: r.Platform, Offline: r.Offline})
}

func buildFrom(ctx context.Context, backend sandbox.Backend, home string, files tree.Files, build sandbox.Build) (err error) {
	if build.Dir, err = os.MkdirTemp("", "proofloop-build-"); err != nil {
		return err
	}
	defer os.RemoveAll(build.Dir)
	if err := files.WriteFolder(build.Dir); err != nil {
		return err
	}
	build.Label = "proofloop.home=" + home // as snapshots have, so that it is pruned with them
	return backend.Build(ctx, build)
}
