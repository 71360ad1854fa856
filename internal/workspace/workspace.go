// Package workspace puts exact trees into sandboxes and takes them out again.
//
// A run has one snapshot: its image after set-up and one pass of its checks, with the base in it.
// Every sandbox of the run starts from that, and so needs only a candidate's changed files.
package workspace

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Site makes the sandboxes of one step of one run.
type Site struct {
	Backend  sandbox.Backend
	Spares   *Spares
	Store    *store.Store
	Plan     *plan.Plan
	Source   *tree.Source
	Home     string // its id
	Run      string
	Attempt  int // zero: the base
	Lifetime time.Duration
}

// Labels are those of every sandbox of a run.
func Labels(home, run string) map[string]string {
	return map[string]string{"proofloop.home": home, "proofloop.run": run}
}

// Workspace is a sandbox with a tree in it.
type Workspace struct {
	sandbox.Sandbox
	site   *Site
	change tree.Files // from the base to the tree that Restore brings back
	litter []string   // every file that checks have added
}

// ForAgent starts a sandbox whose repository has the base as its one commit, and the candidate as
// uncommitted changes.
func (s *Site) ForAgent(ctx context.Context, candidate tree.Candidate) (*Workspace, error) {
	return s.open(ctx, nil, candidate, func(w *Workspace) error {
		// Marked first, so that Freeze sees the whole change from the base.
		if err := w.Mark(ctx, w.Dir(".")); err != nil {
			return err
		}
		return w.Put(ctx, w.Dir("."), w.change)
	})
}

// ForChecks starts a sandbox that is a clean checkout of the candidate.
func (s *Site) ForChecks(ctx context.Context, candidate tree.Candidate) (*Workspace, error) {
	return s.open(ctx, s.Spares.take(s.Run), candidate, func(w *Workspace) error {
		if len(w.change) > 0 {
			if err := w.Put(ctx, w.Dir("."), w.change); err != nil {
				return err
			}
			if _, err := w.commit(ctx, amendCommit, w.change.Paths()); err != nil {
				return err
			}
		}
		return w.Mark(ctx, w.Dir("."))
	})
}

// Attach finds an agent's sandbox again, or returns sandbox.ErrNotFound.
func (s *Site) Attach(ctx context.Context, id string) (*Workspace, error) {
	box, err := s.Backend.Attach(ctx, id)
	if err != nil {
		return nil, err
	}
	return &Workspace{Sandbox: box, site: s}, nil
}

// open fills a sandbox of the snapshot: the spare, or if that is nil a new one.
func (s *Site) open(ctx context.Context, spare *Workspace, candidate tree.Candidate, fill func(*Workspace) error) (w *Workspace, err error) {
	if w = spare; w == nil {
		if w, err = s.startFromSnapshot(ctx); err != nil {
			return nil, err
		}
	}
	if w.change, err = s.Source.Change(ctx, candidate); err == nil {
		err = fill(w)
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

func (s *Site) start(ctx context.Context, image string) (*Workspace, error) {
	labels := Labels(s.Home, s.Run)
	labels["proofloop.attempt"] = fmt.Sprint(s.Attempt)
	spec := s.Plan.Sandbox
	box, err := s.Backend.Start(ctx, sandbox.Spec{
		Image: image, Runtime: spec.Runtime, User: spec.User, CPUs: spec.CPUs, Memory: spec.Memory,
		Labels: labels, Lifetime: s.Lifetime,
	})
	if err != nil {
		return nil, err
	}
	return &Workspace{Sandbox: box, site: s}, nil
}

// Dir is where a folder of the tree is in the sandbox.
func (w *Workspace) Dir(inTree string) string { return path.Join(w.site.Plan.Sandbox.Workdir, inTree) }

// Run runs a command with the contract's environment. Its Dir is a folder of the tree.
func (w *Workspace) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	c.Dir, c.Env = w.Dir(c.Dir), slices.Concat(w.site.Plan.Sandbox.Env, c.Env)
	return w.Sandbox.Run(ctx, c)
}

// Put writes and removes files under any folder of the sandbox.
func (w *Workspace) Put(ctx context.Context, dir string, files tree.Files) error {
	removed, written := files.Split()
	archive, err := written.Archive()
	if err != nil {
		return err
	}
	return w.Write(ctx, sandbox.Files{Dir: dir, Paths: removed.Paths()}, bytes.NewReader(archive))
}

// Get reads files under any folder of the sandbox, up to limit bytes. One that is not there comes
// back as a removal.
func (w *Workspace) Get(ctx context.Context, dir string, paths []string, limit int64) (tree.Files, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	archive, err := w.Read(ctx, sandbox.Files{Dir: dir, Paths: paths})
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	missing := map[string]bool{}
	for _, name := range paths {
		missing[name] = true
	}
	files, err := tree.ReadArchive(archive, limit, func(name string) bool {
		defer delete(missing, name)
		return missing[name]
	})
	for name := range missing {
		files = append(files, tree.File{Path: name})
	}
	return files.Sorted(), err
}
