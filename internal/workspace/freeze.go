package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Frozen is an agent's work, taken out of its sandbox.
type Frozen struct {
	Candidate tree.Candidate // zero: the change was too large to take
	Files     int            // changed from the base
	Notes     []string       // on what was left out
}

// Freeze makes a candidate of what has changed. The files are hostile input: the sandbox's .git is
// never read, and the rules on what may enter a tree are applied here, not there.
func (w *Workspace) Freeze(ctx context.Context) (Frozen, error) {
	files, err := w.changed(ctx)
	if errors.Is(err, tree.ErrTooLarge) || errors.Is(err, sandbox.ErrTooManyChanges) {
		return Frozen{Notes: []string{fmt.Sprintf("the change was discarded: it is larger than the limit of %d files and %d MiB",
			tree.MaxChangedFiles, tree.MaxChangedBytes>>20)}}, nil
	} else if err != nil {
		return Frozen{}, err
	}
	admitted, refused := w.site.Source.Manifest.Admit(files)
	frozen := Frozen{Files: len(admitted)}
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(refused)) {
		byReason[refused[name]] = append(byReason[refused[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		frozen.Notes = append(frozen.Notes, fmt.Sprintf("left out because %s: %s", reason, text.List(byReason[reason], 3)))
	}
	frozen.Candidate, err = w.site.Source.Save(ctx, admitted)
	return frozen, err
}

// changed reads the files that differ from the base, less the new ones that are ignored by its
// rules or by the agent's.
func (w *Workspace) changed(ctx context.Context) (tree.Files, error) {
	changes, err := w.Changes(ctx, w.Dir("."))
	if err != nil {
		return nil, err
	}
	source := w.site.Source
	var files tree.Files
	var edited, added, ignoreFiles []string
	for _, c := range changes {
		switch _, inBase := source.Manifest[c.Path]; {
		case c.Removed && !inBase: // set-up made it
		case c.Removed:
			files = append(files, tree.File{Path: c.Path})
		case inBase:
			edited = append(edited, c.Path)
		default:
			added = append(added, c.Path)
		}
	}
	if added, err = source.Unignored(ctx, added); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(edited, added) {
		if tree.IsIgnoreFile(name) && tree.SafePath(name) {
			ignoreFiles = append(ignoreFiles, name)
		}
	}
	rules, err := w.Get(ctx, w.Dir("."), ignoreFiles, tree.MaxChangedBytes)
	if err != nil {
		return nil, err
	}
	if added, err = tree.Unignored(ctx, rules, added); err != nil {
		return nil, err
	}
	if len(added) > tree.MaxChangedFiles {
		return nil, tree.ErrTooLarge
	}
	written, err := w.getChanged(ctx, slices.Concat(edited, added))
	if files = append(files, written...); len(files) > tree.MaxChangedFiles {
		return nil, tree.ErrTooLarge
	}
	return files, err
}

// getChanged reads in batches and keeps only what differs, because a formatter or a `git stash`
// can touch far more than the limit on a change while changing none of it.
func (w *Workspace) getChanged(ctx context.Context, paths []string) (files tree.Files, err error) {
	const batch = 500
	var size int
	for some := range slices.Chunk(paths, batch) {
		read, err := w.Get(ctx, w.Dir("."), some, 2*tree.MaxChangedBytes)
		if err != nil {
			return nil, err
		}
		for _, file := range slices.DeleteFunc(read, w.site.Source.Manifest.Holds) {
			if files, size = append(files, file), size+len(file.Content); size > tree.MaxChangedBytes {
				return nil, tree.ErrTooLarge
			}
		}
	}
	return files, nil
}
