package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/sandbox"
)

// ErrNoDefaultImage is never mended by a pull: the default image is in no registry.
var ErrNoDefaultImage = errors.New("the default image " + contract.DefaultImage + " is missing: name one that has your tools with --image, " +
	"or make the default with `make image` in proofloop's source")

// sandbox pins the image, and pulls it first if the engine lacks it.
func (b *builder) sandbox(ctx context.Context) (Sandbox, error) {
	written := b.Contract.Sandbox
	s := Sandbox{
		Image:    cmp.Or(written.Image, contract.DefaultImage),
		Platform: written.Platform,
		Runtime:  written.Runtime,
		CPUs:     float64(written.CPUs),
		Memory:   int64(written.Memory),
		Workdir:  path.Clean(cmp.Or(written.Workdir, contract.DefaultWorkdir)),
		Setup:    written.Setup,
		SetupDir: b.contractDir,
	}
	for _, name := range slices.Sorted(maps.Keys(written.Env)) {
		s.Env = append(s.Env, name+"="+written.Env[name])
	}

	image, err := b.Backend.Image(ctx, s.Image)
	if errors.Is(err, sandbox.ErrNotFound) || err == nil && !strings.HasPrefix(s.Platform+"/", image.Platform+"/") && s.Platform != "" {
		if s.Image == contract.DefaultImage {
			return s, b.Contract.Errorf("sandbox.image", "%w", ErrNoDefaultImage)
		}
		b.Tell("pulling " + s.Image)
		if err := b.Backend.Pull(ctx, s.Image, s.Platform); err != nil {
			return s, b.Contract.Errorf("sandbox.image", "the image %s is missing and could not be pulled: %w", s.Image, errors.Unwrap(err))
		}
		image, err = b.Backend.Image(ctx, s.Image)
	}
	if errors.Is(err, sandbox.ErrInvalid) {
		return s, b.Contract.Errorf("sandbox.image", "%w", err)
	} else if err != nil {
		return s, NoEngine(err)
	}
	for _, volume := range image.Volumes {
		if strings.HasPrefix(s.Workdir+"/", path.Clean(volume)+"/") {
			return s, b.Contract.Errorf("sandbox.workdir", "the image makes %s a volume, which no snapshot keeps: choose another sandbox.workdir", volume)
		}
	}
	s.ImageID, s.User = image.ID, cmp.Or(written.User, image.User)
	return s, nil
}

// NoEngine explains why an engine could not be asked about an image.
func NoEngine(err error) error {
	return fmt.Errorf("no Docker engine answers: start one, or set DOCKER_HOST (%w)", cmp.Or(errors.Unwrap(err), err))
}
