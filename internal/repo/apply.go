package repo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// ErrConflict means that the working tree has changed where the fix would change it.
var ErrConflict = errors.New("the fix conflicts with what has changed since the run began")

// Applied says what Apply did.
type Applied struct {
	Changed []string // written or removed
	Merged  []string // those of Changed that the user had edited too
}

// Apply puts a change in the working tree, given the files as they were before it. Edits made
// since are merged. If any file conflicts, nothing is written.
func (r *Repo) Apply(ctx context.Context, before, change tree.Files) (Applied, error) {
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return Applied{}, err
	}
	defer root.Close()

	var applied Applied
	var writes tree.Files
	var conflicts []string
	removed, _ := change.Split()
	for i, fixed := range change {
		now, err := tree.ReadFile(root, fixed.Path)
		if err != nil {
			return Applied{}, err
		}
		wanted, ok, err := merge(ctx, now, before[i], fixed)
		switch {
		case err != nil:
			return Applied{}, err
		case !ok, !tree.SafePath(fixed.Path), wanted.Mode != tree.Removed && obstructed(root, fixed.Path, removed.Paths()):
			conflicts = append(conflicts, fixed.Path)
		case !wanted.Same(now):
			if writes = append(writes, wanted); !wanted.Same(fixed) {
				applied.Merged = append(applied.Merged, fixed.Path)
			}
		}
	}
	if len(conflicts) > 0 {
		return Applied{}, fmt.Errorf("%w, in %s; nothing was written", ErrConflict, text.List(conflicts, 5))
	}
	for _, file := range slices.Concat(writes.Split()) {
		if err := write(root, file); err != nil {
			return applied, fmt.Errorf("write %s: %w", file.Path, err)
		}
		applied.Changed = append(applied.Changed, file.Path)
	}
	return applied, nil
}

// merge gives the file that has both the user's edits and the fix, if there is one.
func merge(ctx context.Context, now, before, fixed tree.File) (merged tree.File, ok bool, err error) {
	if now.Same(before) || now.Same(fixed) {
		return fixed, true, nil
	}
	for _, file := range []tree.File{now, before, fixed} {
		if file.Mode != tree.Regular && file.Mode != tree.Executable {
			return now, false, nil
		}
	}
	if merged = now; fixed.Mode != before.Mode {
		merged.Mode = fixed.Mode
	}
	merged.Content, ok, err = git.MergeText(ctx, now.Content, before.Content, fixed.Content)
	return merged, ok, err
}

// obstructed reports whether something that the fix does not remove is in the way of a file: a
// file or link where it needs a folder, or a folder's contents where it needs a file.
func obstructed(root *os.Root, name string, removed []string) (found bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := tree.Lstat(root, dir); err == nil && !info.IsDir() && !slices.Contains(removed, dir) {
			return true
		}
	}
	if info, err := tree.Lstat(root, name); err != nil || !info.IsDir() {
		return false
	}
	_ = fs.WalkDir(root.FS(), name, func(inside string, entry fs.DirEntry, err error) error {
		found = found || err != nil || !entry.IsDir() && !slices.Contains(removed, inside)
		return nil
	})
	return found
}

func write(root *os.Root, file tree.File) error {
	dir := path.Dir(file.Path)
	if file.Mode == tree.Removed {
		err := root.Remove(file.Path)
		for dir != "." && root.Remove(dir) == nil {
			dir = path.Dir(dir)
		}
		return err
	}
	// Asked again here: where case is folded, a link just written may now be one of the folders.
	if obstructed(root, file.Path, nil) {
		return ErrConflict
	}
	if err := root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	perm := fs.FileMode(0o666)
	if old, err := root.Lstat(file.Path); err == nil && old.Mode().IsRegular() {
		perm = old.Mode().Perm() &^ 0o111 // a private file stays private
	} else if err == nil && old.IsDir() {
		if err := root.RemoveAll(file.Path); err != nil { // it holds nothing but folders
			return err
		}
	}
	if file.Mode == tree.Executable {
		perm |= perm & 0o444 >> 2
	}

	temporary := path.Join(dir, ".proofloop-"+rand.Text())
	defer func() { _ = root.Remove(temporary) }()
	var err error
	if file.Mode == tree.Link {
		err = root.Symlink(string(file.Content), temporary)
	} else {
		err = root.WriteFile(temporary, file.Content, perm)
	}
	if err != nil {
		return err
	}
	return root.Rename(temporary, file.Path)
}
