// Package tidy finds what no run needs any more: sandboxes that have lost their worker, old snapshots, and what old
// runs have left in the store. It goes by a home's own label, and so never sees another's.
package tidy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// Yard is one home's part of an engine.
type Yard struct {
	Home    home.Home
	Store   *store.Store
	Backend sandbox.Backend

	// A worker, which holds a lock itself, says what that stands for. Own is the run that it has yet to begin
	// on; or if it is a fleet's, Works reports whether it has a step of a run under way.
	Own   string
	Works func(id string) bool
}

// Orphan is a sandbox, or a service of one, that nobody will come back to.
type Orphan struct {
	ID  string `json:"id"`
	Run string `json:"run_id"`
	Why string `json:"why"`
}

// Sandboxes lists the home's. Orphans must be given a list that was made before it was called: one that a
// worker starts meanwhile is then not in it.
func (y Yard) Sandboxes(ctx context.Context) ([]sandbox.Listed, error) {
	return y.Backend.List(ctx, map[string]string{workspace.HomeLabel: y.Home.ID()})
}

// Orphans picks them out. The sandbox of an attempt that can be resumed is none.
func (y Yard) Orphans(ctx context.Context, listed []sandbox.Listed) (orphans []Orphan, err error) {
	for _, box := range listed {
		why, unknown := y.forsaken(ctx, box)
		if err = errors.Join(err, unknown); unknown == nil && why != "" {
			orphans = append(orphans, Orphan{box.ID, box.Labels[workspace.RunLabel], why})
		}
	}
	return orphans, err
}

// Reap removes the orphans among listed.
func (y Yard) Reap(ctx context.Context, listed []sandbox.Listed) ([]Orphan, error) {
	orphans, err := y.Orphans(ctx, listed)
	return orphans, errors.Join(err, y.remove(ctx, orphans))
}

func (y Yard) remove(ctx context.Context, orphans []Orphan) (err error) {
	for _, orphan := range orphans {
		err = errors.Join(err, y.Backend.Remove(ctx, orphan.ID))
	}
	return err
}

func (y Yard) forsaken(ctx context.Context, box sandbox.Listed) (why string, err error) {
	id := box.Labels[workspace.RunLabel]
	root := run.Submission{ID: id, Of: box.Labels[workspace.BenchmarkLabel]}.Root()
	if strings.HasPrefix(id, ".") { // of no run, and it ends itself within a minute
		return "", nil
	}
	worked := y.Works != nil && y.Works(id) || root != y.Own && background.Held(y.Home.WorkerLock(root))
	whole, err := y.load(ctx, root)
	switch {
	case err != nil, worked:
		return "", err
	case whole != nil && whole.State == run.Ended:
		return "its run has ended", nil
	case (whole == nil || whole.Queue != "") && y.Works == nil && background.Held(y.Home.FleetLock()):
		return "", nil // that worker knows better
	case whole == nil:
		return "its run is not in the store", nil
	}
	s, err := y.load(ctx, id)
	if err != nil || s == nil || s.State == run.Ended {
		return "its trial is not under way", err
	}
	// A Harbor task's passes from one step to the next.
	for _, step := range append([]run.Step{{N: len(s.Attempts)}, {N: len(s.Attempts) + 1}}, s.Abreast()...) {
		saved, err := agent.LoadCheckpoint(ctx, y.Store, id, step.N)
		if err != nil || saved.Sandbox != "" && slices.Contains([]string{box.ID, box.Beside}, saved.Sandbox) {
			return "", err
		}
	}
	return "its worker has gone, and no attempt goes on in it", nil
}

// load gives nil for a run that the store does not have.
func (y Yard) load(ctx context.Context, id string) (*run.Status, error) {
	s, err := run.Load(ctx, y.Store, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return s, err
}
