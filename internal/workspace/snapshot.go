package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// RunDir holds the files that pass between proofloop and an agent.
const RunDir = "/proofloop/run"

// baseAge backdates the base, so that no later version of a file has its size and its second.
const baseAge = time.Minute

// snapshotName changes with all that goes into a snapshot, so a later run reuses one only if it
// would have made the same.
func (s *Site) snapshotName() string {
	p := s.Plan
	inputs, _ := json.Marshal([]any{p.Version, p.Sandbox, p.Base, p.Visible, p.Suite})
	return fmt.Sprintf("proofloop-snapshot:%s-%.12x", s.Home, sha256.Sum256(inputs))
}

// Prepare gives a sandbox with the base in it, once warm has run there. Unless the engine has the
// run's snapshot already, or warm says that the run will not need one, it makes the snapshot, with
// the caches that warm filled.
func (s *Site) Prepare(ctx context.Context, warm func(*Workspace) (needed bool, err error)) (_ *Workspace, err error) {
	w, err := s.start(ctx, s.snapshotName())
	cold := errors.Is(err, sandbox.ErrNotFound)
	if cold {
		w, err = s.startFromImage(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			w.Discard()
		}
	}()

	if cold {
		err = w.setUp(ctx)
	} else {
		err = w.Mark(ctx, w.Dir("."))
	}
	if err != nil {
		return nil, err
	}
	needed, err := warm(w)
	if err != nil {
		return nil, err
	}
	if err = w.Scrub(ctx); err == nil && cold && needed {
		err = w.Snapshot(ctx, s.snapshotName())
	}
	return w, err
}

// startFromSnapshot first makes the snapshot again if another host prepared the run, or the image
// was pruned. Its caches are then cold, which costs only time.
func (s *Site) startFromSnapshot(ctx context.Context) (*Workspace, error) {
	w, err := s.start(ctx, s.snapshotName())
	if errors.Is(err, sandbox.ErrNotFound) {
		return s.Prepare(ctx, func(*Workspace) (bool, error) { return true, nil })
	}
	return w, err
}

// startFromImage starts the very image that the run was planned with.
func (s *Site) startFromImage(ctx context.Context) (*Workspace, error) {
	spec := s.Plan.Sandbox
	w, err := s.start(ctx, spec.ImageID)
	if errors.Is(err, sandbox.ErrNotFound) {
		if err := s.Backend.Pull(ctx, spec.Image, spec.Platform); err != nil {
			return nil, err
		}
		if w, err = s.start(ctx, spec.ImageID); errors.Is(err, sandbox.ErrNotFound) {
			return nil, fault.Permanent("the image %s is no longer the one that this run began with", spec.Image)
		}
	}
	return w, err
}

// setUp puts the base in a bare sandbox and runs the contract's set-up commands on it.
func (w *Workspace) setUp(ctx context.Context) error {
	if err := w.putBase(ctx); err != nil {
		return err
	}
	spec := w.site.Plan.Sandbox
	for _, script := range spec.Setup {
		exit, err := w.Run(ctx, sandbox.Command{Script: script, Dir: spec.SetupDir})
		if err != nil {
			return err
		}
		if exit.Code != 0 {
			return fault.BadInput("the set-up command `%s` exited %d (a sandbox has no network, so what it needs must be in the image):\n%s",
				text.Line(script, 200), exit.Code, diagnostic.Excerpt(exit.Output, 2000))
		}
	}
	if err := w.StopAll(ctx); err != nil {
		return err
	}
	// What set-up added is the environment. What it changed of the tree is put back, since the
	// evidence must be about that tree.
	changes, err := w.Changes(ctx, w.Dir("."))
	if err != nil {
		return err
	}
	return w.putBack(ctx, slices.DeleteFunc(pathsOf(changes), func(name string) bool { return !w.site.Source.Manifest[name].InSandbox() }))
}

func (w *Workspace) putBase(ctx context.Context) error {
	source := w.site.Source
	rules, err := tree.Load(ctx, w.site.Store, source.Base.Ignore)
	if err != nil {
		return err
	}
	rules = slices.DeleteFunc(rules, func(f tree.File) bool { return f.Path != tree.ExcludeFile })
	for i := range rules {
		rules[i].Path = path.Base(tree.ExcludeFile)
	}
	if err := w.Put(ctx, RunDir, rules); err != nil {
		return err
	}

	// An image may bring its own copy of the project. Only its ignored files, such as installed
	// dependencies, may stay: not its history, nor a file that the tree has lost.
	brought, err := w.Changes(ctx, w.Dir("."))
	if err != nil {
		return err
	}
	stale, err := source.Unignored(ctx, pathsOf(brought))
	if err != nil {
		return err
	}
	archive, err := source.Archive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := w.Write(ctx, sandbox.Files{Dir: w.Dir("."), Paths: append(stale, ".git"), Age: baseAge}, archive); err != nil {
		return err
	}

	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(source.Manifest)), func(name string) bool { return !source.Manifest[name].InSandbox() })
	if exit, err := w.commit(ctx, firstCommit, paths); err != nil {
		return err
	} else if exit.Code != 0 {
		return fault.BadInput("the image %s cannot run a shell and git on the tree: %s", w.site.Plan.Sandbox.Image, text.Line(string(exit.Output), 300))
	}
	return w.Mark(ctx, w.Dir("."))
}

func pathsOf(changes []sandbox.Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
