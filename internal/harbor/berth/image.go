package berth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// made is an image, or why there will be none. A task that cannot be built is not built again for each trial.
type made struct {
	sandbox.Image
	err error
}

func (s *Site) recipe(env harbor.Environment) string { return plan.Hash([]any{env.Image, env.Build}) }

// image pulls or builds an environment's image, once for all the trials of this worker.
func (s *Site) image(ctx context.Context, env harbor.Environment) (sandbox.Image, error) {
	recipe := s.recipe(env)
	done, err := s.Yard.making.Take(ctx, recipe)
	if err != nil {
		return sandbox.Image{}, err
	}
	defer done()
	if known, ok := s.Yard.images.Load(recipe); ok {
		return known.(made).Image, known.(made).err
	}
	name, fetch := env.Image, func() error { return s.pull(ctx, env.Image) }
	if env.Build != nil {
		files, err := tree.Load(ctx, s.Store, env.Build.Context)
		if err != nil {
			return sandbox.Image{}, err
		}
		name = s.tag(ctx, env.Build, files)
		fetch = func() error { return s.build(ctx, name, env.Build, files) }
	}
	image, err := s.Backend.Image(ctx, name)
	for try := 1; errors.Is(err, sandbox.ErrNotFound); try++ {
		failed := fetch()
		if image, err = s.Backend.Image(ctx, name); errors.Is(err, sandbox.ErrNotFound) && try == 2 { // and so the engine is well
			err = fault.Permanent("the task's image could not be made: %s", lastWords(fmt.Sprint(failed)))
		}
	}
	if err == nil || fault.IsPermanent(err) {
		s.Yard.images.Store(recipe, made{image, err})
	}
	return image, err
}

// lastWords are the lines at the end of a build's output, which say what failed.
func lastWords(output string) string {
	lines := strings.FieldsFunc(ansi.Strip(output), func(r rune) bool { return r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "Removing intermediate") || strings.HasPrefix(line, " ---> ")
	})
	return strings.Join(lines[max(0, len(lines)-3):], "; ")
}

func (s *Site) pull(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, plan.SetupTimeout)
	defer cancel()
	return s.Backend.Pull(ctx, name, "")
}

var from = regexp.MustCompile(`(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)`)

// tag changes with the context and with the images that it is built from, so a later run can use what it finds.
func (s *Site) tag(ctx context.Context, build *harbor.Build, files tree.Files) string {
	inputs := []any{build.Context, build.Dockerfile, build.Args}
	for _, line := range from.FindAllSubmatch(files.Find(build.Dockerfile).Content, -1) {
		base, _ := s.Backend.Image(ctx, string(line[1])) // it may be a stage, or yet to be pulled
		inputs = append(inputs, base.ID)
	}
	return fmt.Sprintf("proofloop-task:%.24s", plan.Hash(inputs))
}

func (s *Site) build(ctx context.Context, tag string, build *harbor.Build, files tree.Files) error {
	dir, err := os.MkdirTemp("", "proofloop-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := files.WriteFolder(dir); err != nil {
		return err
	}
	timed, cancel := context.WithTimeout(ctx, build.Timeout)
	defer cancel()
	err = s.Backend.Build(timed, sandbox.Build{Tag: tag, Dir: dir, Dockerfile: build.Dockerfile, Args: build.Args, Label: "proofloop.home=" + s.Home})
	if err != nil && timed.Err() != nil {
		return fmt.Errorf("its build took longer than build_timeout_sec, %s", build.Timeout)
	}
	return err
}
