package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/tree"
)

// Restore ends what a check left running and undoes what it did to the tree. Ignored files stay, as
// they would between two runs on the user's machine.
func (w *Workspace) Restore(ctx context.Context) error {
	if err := w.StopAll(ctx); err != nil {
		return err
	}
	changes, err := w.Changes(ctx, w.Dir("."))
	if err != nil || len(changes) == 0 {
		return err
	}
	for _, c := range changes {
		if c.Added {
			w.litter = append(w.litter, c.Path)
		}
	}
	touched, err := w.site.Source.Unignored(ctx, pathsOf(changes))
	if err != nil {
		return err
	}
	return w.putBack(ctx, touched)
}

// Scrub is Restore, and also removes the ignored files that checks have made. Output built from the
// base could otherwise pass a check that a fresh clone of a candidate would fail. Caches stay,
// since their tools know when they are stale.
func (w *Workspace) Scrub(ctx context.Context) error {
	if err := w.Restore(ctx); err != nil || len(w.litter) == 0 {
		return err
	}
	output := withoutCaches(w.litter)
	w.litter = nil
	return w.putBack(ctx, output)
}

func withoutCaches(paths []string) []string {
	caches := []string{"/__pycache__/", "/node_modules/.cache/"}
	for _, name := range paths {
		if path.Base(name) == "CACHEDIR.TAG" { // how Cargo, pytest and others mark theirs
			caches = append(caches, "/"+path.Dir(name)+"/")
		}
	}
	return slices.DeleteFunc(paths, func(name string) bool {
		return slices.ContainsFunc(caches, func(cache string) bool { return strings.Contains("/"+name, cache) })
	})
}

// putBack makes paths as the tree has them, which for most is absent, and marks the result.
func (w *Workspace) putBack(ctx context.Context, paths []string) error {
	files, err := w.site.Source.Files(ctx, paths)
	if err != nil {
		return err
	}
	changed := map[string]tree.File{}
	for _, file := range w.change {
		changed[file.Path] = file
	}
	for i, file := range files {
		if ours, ok := changed[file.Path]; ok {
			files[i] = ours
		}
	}
	if err := w.Put(ctx, w.Dir("."), files); err != nil {
		return err
	}
	return w.Mark(ctx, w.Dir("."))
}
