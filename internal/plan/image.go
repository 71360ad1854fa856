package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// ErrNoDefaultImage is never mended by a pull: the default image is in no registry.
var ErrNoDefaultImage = errors.New("the default image " + contract.DefaultImage + " is missing: name one that has your tools with --image, " +
	"or make the default with `make image` in proofloop's source, or with docker/image.sh of a release's archive")

// Has tells Propose which images an engine has.
func Has(ctx context.Context, backend sandbox.Backend) func(image string) bool {
	return func(image string) bool {
		_, err := backend.Image(ctx, image)
		return err == nil
	}
}

// pin describes the image that key names, and pulls it first if the engine lacks it.
func (b *builder) pin(ctx context.Context, key, name string) (sandbox.Image, error) {
	platform := b.Contract.Sandbox.Platform
	image, err := b.Backend.Image(ctx, name)
	if errors.Is(err, sandbox.ErrNotFound) || err == nil && platform != "" && !strings.HasPrefix(platform+"/", image.Platform+"/") {
		if name == contract.DefaultImage {
			return image, b.Contract.Errorf(key, "%w", ErrNoDefaultImage)
		}
		b.Tell("pulling " + name)
		if err := b.Backend.Pull(ctx, name, platform); err != nil {
			return image, b.Contract.Errorf(key, "the image %s is missing and could not be pulled: %w", name, errors.Unwrap(err))
		}
		image, err = b.Backend.Image(ctx, name)
	}
	if errors.Is(err, sandbox.ErrInvalid) || fault.IsBadInput(err) {
		return image, b.Contract.Errorf(key, "%w", err)
	} else if err != nil {
		return image, NoEngine(err)
	}
	return image, nil
}

// buildNamed builds the contract's Dockerfile, which the user has agreed to, on the engine's network.
func (b *builder) buildNamed(ctx context.Context, written string) (tag string, err error) {
	file := b.Contract.HostPath(written)
	files, err := b.contextOf(ctx, file)
	if err == nil {
		tag, err = b.build(ctx, realPath(file), files, sandbox.Build{Dockerfile: filepath.Base(file)})
	}
	if err != nil {
		return "", b.Contract.Errorf("sandbox.dockerfile", "%s could not be built: %w", written, err)
	}
	return tag, nil
}

func (b *builder) contextOf(ctx context.Context, dockerfile string) (files tree.Files, err error) {
	if rel, inside := b.rel(dockerfile); inside && b.files.Has(rel) {
		return b.filesUnder(ctx, path.Dir(rel))
	} else if _, err = os.Stat(dockerfile); err == nil {
		files, _, err = tree.ReadFolder(realPath(filepath.Dir(dockerfile)), append(slices.Clip(b.private), b.wholeHome()))
	}
	return files, err
}

// buildDevcontainer gives the build no network: nobody has agreed to what a repo's Dockerfile does.
func (b *builder) buildDevcontainer(ctx context.Context, c *detect.Container) (tag string, err error) {
	const name = ".proofloop.Dockerfile" // the Dockerfile may lie outside its context
	files, err := b.filesUnder(ctx, c.Context)
	if err != nil {
		return "", err
	}
	files = append(files, tree.File{Path: name, Mode: tree.Regular, Content: []byte(b.files.Text(c.Dockerfile))})
	if tag, err = b.build(ctx, filepath.Join(b.Repo.Root, c.Dockerfile), files, sandbox.Build{Dockerfile: name, Args: c.Args, Offline: true}); err != nil {
		return "", fault.BadInput("%s could not be built with no network. To build it with one, put in a contract, under sandbox, dockerfile: %[1]s\n%w", c.Dockerfile, err)
	}
	return tag, nil
}

// filesUnder takes a context from the base, so that no hidden check and no secret can be copied into an image.
func (b *builder) filesUnder(ctx context.Context, dir string) (tree.Files, error) {
	source, err := tree.Open(ctx, b.Store, b.base)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(dir+"/", "./")
	files, err := source.Files(ctx, slices.DeleteFunc(slices.Clone(b.files.Paths()), func(name string) bool { return !strings.HasPrefix(name, prefix) }))
	for i := range files {
		files[i].Path = files[i].Path[len(prefix):]
	}
	return files, err
}

func (b *builder) build(ctx context.Context, dockerfile string, files tree.Files, build sandbox.Build) (tag string, err error) {
	b.Tell("building " + dockerfile)
	if build.Platform = b.Contract.Sandbox.Platform; b.Fleet == nil {
		build.Tag = fmt.Sprintf("proofloop-build:%.6x", sha256.Sum256([]byte(dockerfile)))
		return build.Tag, buildFrom(ctx, b.Backend, home.Home(b.Home).ID(), files, build)
	}
	b.recipe = &Recipe{Dockerfile: build.Dockerfile, Args: build.Args, Platform: build.Platform, Offline: build.Offline}
	if b.recipe.Context, err = files.Sorted().Save(ctx, b.Store); err != nil {
		return "", err
	}
	return b.recipe.Tag(), b.Fleet.Make(ctx, *b.recipe)
}

// NoEngine explains why an engine could not be asked about an image.
func NoEngine(err error) error {
	return fmt.Errorf("no Docker engine answers: start one, or set DOCKER_HOST (%w)", cmp.Or(errors.Unwrap(err), err))
}
