package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/turn"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// RunDir holds the files that pass between proofloop and an agent.
	RunDir = "/proofloop/run"
	// AgentDir holds a command agent's own files.
	AgentDir = "/agent"
)

// baseAge backdates the base, so that no later version of a file has its size and its second.
const baseAge = time.Minute

// preparing keeps the trials of one task from each making its snapshot.
var preparing turn.Keyed

// snapshotName changes with all that goes into a snapshot, so a later run reuses one only if it
// would have made the same.
func (s *Site) snapshotName() string {
	p := s.Plan
	inputs, _ := json.Marshal([]any{p.Version, p.Sandbox, p.Base, p.Visible, p.Suite, s.declared})
	return fmt.Sprintf("proofloop-snapshot:%s-%.12x", s.Home, sha256.Sum256(inputs))
}

// Prepare gives a sandbox with the base in it, once warm has run there. Unless the engine has the
// run's snapshot already, or warm says that the run will not need one, it makes the snapshot, with
// the caches that warm filled.
func (s *Site) Prepare(ctx context.Context, warm func(*Workspace) (needed bool, err error)) (_ *Workspace, err error) {
	w, err := s.start(ctx, sandbox.Spec{Image: s.snapshotName()})
	if errors.Is(err, sandbox.ErrNotFound) {
		done, waitErr := preparing.Take(ctx, s.snapshotName())
		if waitErr != nil {
			return nil, waitErr
		}
		defer done()
		if w, err = s.start(ctx, sandbox.Spec{Image: s.snapshotName()}); err == nil {
			done() // another trial has made it meanwhile
		}
	}
	cold := errors.Is(err, sandbox.ErrNotFound)
	if cold {
		w, err = s.startFromSetup(ctx)
	} else if len(s.Plan.Sandbox.Setup) > 0 {
		s.Setup.Notes = []string{reused}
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
		err = w.putBase(ctx, len(s.Plan.Sandbox.Setup) > 0)
	} else {
		err = w.Mark(ctx, w.Dir("."))
	}
	if err == nil && len(s.Plan.Sandbox.Setup) > 0 {
		s.Setup.Sources, err = w.sources(ctx)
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
func (s *Site) startFromSnapshot(ctx context.Context, spec sandbox.Spec) (*Workspace, error) {
	spec.Image = s.snapshotName()
	w, err := s.start(ctx, spec)
	if !errors.Is(err, sandbox.ErrNotFound) {
		return w, err
	}
	if w, err = s.Prepare(ctx, func(*Workspace) (bool, error) { return true, nil }); err != nil {
		return nil, err
	}
	w.Discard()
	return s.start(ctx, spec)
}

// startFromImage starts the very image that the run was planned with.
func (s *Site) startFromImage(ctx context.Context, kit Kit) (*Workspace, error) {
	if err := s.fetch(ctx, s.Plan.Sandbox.Image, s.Plan.Sandbox.ImageID); err != nil {
		return nil, err
	}
	return s.start(ctx, sandbox.Spec{Image: s.Plan.Sandbox.ImageID, Bundle: kit.Bundle})
}

// fetch makes sure that the engine has an image, which another host may have pinned.
func (s *Site) fetch(ctx context.Context, name, id string) error {
	_, err := s.Backend.Image(ctx, id)
	if !errors.Is(err, sandbox.ErrNotFound) {
		return err
	}
	if recipe := s.Plan.Sandbox.Recipe; recipe != nil && recipe.Tag() == id {
		return recipe.Build(ctx, s.Store, s.Backend, s.Home)
	}
	if err := s.Backend.Pull(ctx, name, s.Plan.Sandbox.Platform); err != nil {
		return fmt.Errorf("this engine lacks the image %s that the run began with, %.19s: %w", name, id, err)
	}
	if _, err = s.Backend.Image(ctx, id); errors.Is(err, sandbox.ErrNotFound) {
		return fault.Permanent("the image %s is no longer the one that this run began with", name)
	}
	return err
}

// putBase puts the base in a sandbox of the image, or of the set-up's snapshot.
func (w *Workspace) putBase(ctx context.Context, afterSetup bool) error {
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

	// What set-up left is the environment, and must not look newer than the sources that it came from.
	place := sandbox.Files{Dir: w.Dir(".")}
	if !afterSetup {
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
		place.Paths, place.Age = slices.Concat(stale, []string{".git"}), baseAge
	}
	archive, err := source.Archive(ctx)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := w.Write(ctx, place, archive); err != nil {
		return err
	}

	if exit, err := w.commit(ctx, firstCommit, source.Manifest.InSandbox()); err != nil {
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
