// Package workspace puts exact trees into sandboxes and takes them out again.
//
// Set-up leaves a snapshot that later runs share. On top of it a run has one of its own, with the
// base in it after one pass of its checks. Every sandbox of the run starts from that, and so
// needs only a candidate's changed files.
package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/adapter"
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
	Getenv   func(string) string
	Home     string // its id
	Run      string
	Of       string // the benchmark that the run is a trial of
	Attempt  int    // zero: the base
	Lifetime time.Duration

	Setup Setup // once Prepare has run

	declared tree.Files // manifests that set-up is given in place of the base's
}

// The labels that say whose a sandbox is.
const (
	HomeLabel      = "proofloop.home"
	RunLabel       = "proofloop.run"
	BenchmarkLabel = "proofloop.benchmark" // or whatever else the run is a part of
)

// Labels are those of every sandbox of a run.
func Labels(home, run string) map[string]string {
	return map[string]string{HomeLabel: home, RunLabel: run}
}

// TrialLabels are those of every sandbox of a benchmark's trials.
func TrialLabels(home, benchmark string) map[string]string {
	return map[string]string{HomeLabel: home, BenchmarkLabel: benchmark}
}

// Labels are those of the site's sandboxes.
func (s *Site) Labels() map[string]string {
	labels := TrialLabels(s.Home, s.Of) // set even if empty, or a snapshot's would show through
	maps.Copy(labels, Labels(s.Home, s.Run))
	labels["proofloop.attempt"] = fmt.Sprint(s.Attempt)
	return labels
}

// Workspace is a sandbox with a tree in it.
type Workspace struct {
	Box
	site   *Site
	change tree.Files // from the base to the tree that Restore brings back
	litter []string   // every file that checks have added
}

// Kit is what an agent from npm needs of its sandbox. Other agents have the zero Kit.
type Kit struct {
	Bundle string
	Hidden []string // paths of the tree to leave out, without that counting as a change
}

// Kit makes sure that the engine has a rung's agent.
func (s *Site) Kit(ctx context.Context, rung plan.Rung, tell func(string)) (Kit, error) {
	cli, fromNPM := adapter.All[rung.Agent]
	if !fromNPM {
		return Kit{}, nil
	}
	if err := s.fetch(ctx, s.Plan.Sandbox.Image, s.Plan.Sandbox.ImageID); err != nil {
		return Kit{}, err
	}
	bundle, err := s.Plan.InstallAgent(ctx, rung, s.Backend, s.Store, s.Getenv, tell)
	return Kit{bundle, cli.Hidden}, err
}

// ForAgent starts a sandbox whose repository has the base as its one commit, and the candidate as
// uncommitted changes.
func (s *Site) ForAgent(ctx context.Context, candidate tree.Candidate, kit Kit) (*Workspace, error) {
	change, err := s.Source.Change(ctx, candidate)
	if err != nil {
		return nil, err
	}
	w, err := s.startFromSnapshot(ctx, sandbox.Spec{Bundle: kit.Bundle})
	if err != nil {
		return nil, err
	}
	if w.change = change; len(kit.Hidden) > 0 {
		_, err = w.Run(ctx, sandbox.Command{Script: hide, Args: kit.Hidden})
	}
	// Marked first, so that Freeze sees the whole change from the base.
	if err = cmp.Or(err, w.Mark(ctx, w.Dir(".")), w.Put(ctx, w.Dir("."), change)); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// ForReader is ForAgent on a file system that even root cannot write to, but for a few empty folders.
func (s *Site) ForReader(ctx context.Context, candidate tree.Candidate, kit Kit) (*Workspace, error) {
	filled, err := s.ForAgent(ctx, candidate, Kit{Hidden: kit.Hidden})
	if err != nil {
		return nil, err
	}
	defer filled.Discard()
	spec := sandbox.Spec{Image: fmt.Sprintf("%s-%.6x", s.snapshotName(), sha256.Sum256(fmt.Append(nil, candidate.ID, kit.Hidden))), Bundle: kit.Bundle, Scratch: []string{"/tmp", RunDir, AgentDir}}
	if err := filled.Snapshot(ctx, spec.Image); err != nil {
		return nil, err
	}
	return s.start(ctx, spec)
}

// ForProposer starts a sandbox of the image alone, whose working folder has these files and nothing else.
func (s *Site) ForProposer(ctx context.Context, files tree.Files, kit Kit) (*Workspace, error) {
	w, err := s.startFromImage(ctx, kit)
	if err != nil {
		return nil, err
	}
	brought, err := w.Changes(ctx, w.Dir("."))
	var stale tree.Files
	for _, name := range append(pathsOf(brought), ".git") {
		top, _, _ := strings.Cut(name, "/")
		stale = append(stale, tree.File{Path: top})
	}
	if err = cmp.Or(err, w.Put(ctx, w.Dir("."), stale.With(files))); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// ForChecks starts a sandbox that is a clean checkout of the base with a change.
func (s *Site) ForChecks(ctx context.Context, change tree.Files) (w *Workspace, err error) {
	if w = s.spare(); w == nil {
		if w, err = s.startFromSnapshot(ctx, sandbox.Spec{}); err != nil {
			return nil, err
		}
	}
	if len(change) > 0 {
		if err = w.Overlay(ctx, change); err == nil {
			_, err = w.commit(ctx, amendCommit, w.change.Paths())
		}
	} else {
		err = w.Mark(ctx, w.Dir("."))
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// ForGrader starts a sandbox whose one commit is the base with an overlay, and which has the rest of
// a change staged. Where both have a file, the overlay's stands.
func (s *Site) ForGrader(ctx context.Context, change, overlay tree.Files) (*Workspace, error) {
	w, err := s.ForChecks(ctx, overlay)
	if err != nil {
		return nil, err
	}
	if err = w.Overlay(ctx, change.With(overlay)); err == nil {
		_, err = w.commit(ctx, stage, change.Paths())
	}
	if err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

// Overlay writes files over the tree, and makes them part of it.
func (w *Workspace) Overlay(ctx context.Context, files tree.Files) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f tree.File) bool { return f.Mode == tree.Submodule })
	if err := w.Put(ctx, w.Dir("."), files); err != nil {
		return err
	}
	w.change = w.change.With(files)
	return w.Mark(ctx, w.Dir("."))
}

// Files gives the wanted files of the tree, as they were put in the sandbox.
func (w *Workspace) Files(ctx context.Context, wanted func(path string) bool) (tree.Files, error) {
	base, err := w.site.Source.Files(ctx, slices.DeleteFunc(w.site.Source.Manifest.InSandbox(), func(name string) bool { return !wanted(name) }))
	_, written := base.With(w.change.Only(wanted)).Split()
	return written, err
}

// Attach finds an agent's sandbox again, or returns sandbox.ErrNotFound.
func (s *Site) Attach(ctx context.Context, id string) (*Workspace, error) {
	box, err := s.Backend.Attach(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.workspace(box), nil
}

// start completes spec from the plan.
func (s *Site) start(ctx context.Context, spec sandbox.Spec) (*Workspace, error) {
	planned := s.Plan.Sandbox
	spec.Runtime, spec.User, spec.CPUs, spec.Memory = planned.Runtime, planned.User, planned.CPUs, planned.Memory
	spec.Labels, spec.Lifetime = s.Labels(), s.Lifetime
	box, err := s.Backend.Start(ctx, spec)
	if err != nil {
		return nil, err
	}
	return s.workspace(box), nil
}

func (s *Site) workspace(box sandbox.Sandbox) *Workspace {
	return &Workspace{Box: Box{Sandbox: box, Getenv: s.Getenv}, site: s}
}

// Dir is where a folder of the tree is in the sandbox.
func (w *Workspace) Dir(inTree string) string { return path.Join(w.site.Plan.Sandbox.Workdir, inTree) }

// Run runs a command with the contract's environment. Its Dir is a folder of the tree.
func (w *Workspace) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	c.Dir, c.Env = w.Dir(c.Dir), slices.Concat(w.site.Plan.Sandbox.Env, c.Env)
	return w.Sandbox.Run(ctx, c)
}
