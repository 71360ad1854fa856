package repo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// noReplacements keeps a replacement ref from letting one commit borrow the tree of another.
const noReplacements = "GIT_NO_REPLACE_OBJECTS=1"

// Export is a commit's files in a temporary folder, with the bytes that a checkout would give them.
type Export struct {
	Commit string
	Dir    string

	repo    *Repo
	entries tree.Manifest // with git's ids, which a conversion makes wrong
	bytes   int64
}

// Export checks a commit out, with those of its submodules that the repo has. The caller closes it.
func (r *Repo) Export(ctx context.Context, commit string) (*Export, error) {
	scratch, err := os.MkdirTemp("", "proofloop-export-")
	if err != nil {
		return nil, err
	}
	e := &Export{Commit: commit, Dir: filepath.Join(scratch, "tree"), repo: r, entries: tree.Manifest{}}
	if err := errors.Join(os.Mkdir(e.Dir, 0o700), e.add(ctx, r.git, commit, "")); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// Holds reports whether a path, with its links followed, leads to something in the folder.
func (e *Export) Holds(path string) bool {
	root, err := filepath.EvalSymlinks(e.Dir)
	_, inside := (&Repo{Root: root}).Rel(path)
	return err == nil && inside
}

// Close removes the folder.
func (e *Export) Close() error { return os.RemoveAll(filepath.Dir(e.Dir)) }

func (e *Export) add(ctx context.Context, g git.Git, commit, prefix string) error {
	g = g.With(noReplacements)
	records, err := g.Records(ctx, nil, "ls-tree", "-r", "-z", "--long", "--full-tree", commit)
	if err != nil {
		return err
	}
	role, submodules := tree.Editable, map[string]string{}
	if prefix != "" {
		role = tree.Carried
	}
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // mode, type, id, size
		size, _ := strconv.ParseInt(fields[3], 10, 64)
		entry := tree.Entry{Mode: parseMode(fields[0]), ID: fields[2], Role: role}
		if e.entries[path.Join(prefix, name)], e.bytes = entry, e.bytes+size; entry.Mode == tree.Submodule {
			submodules[path.Join(prefix, name)] = entry.ID
		}
	}
	if len(e.entries) > tree.MaxFiles || e.bytes > tree.MaxBytes {
		return fault.BadInput("the commit %.12s is larger than the limit of %d files and %d GiB", e.Commit, tree.MaxFiles, tree.MaxBytes>>30)
	}

	// An empty work tree of its own, so that the attributes are the commit's and not the user's checkout's.
	dir, index := filepath.Join(e.Dir, prefix), filepath.Join(filepath.Dir(e.Dir), "index-"+commit)
	own := g.With("GIT_INDEX_FILE=" + index)
	if _, err := own.Run(ctx, nil, "-c", "core.sparseCheckout=false", "read-tree", commit); err != nil {
		return err
	}
	if _, err := own.Run(ctx, nil, "-c", "core.symlinks=true", "--work-tree="+dir, "checkout-index", "--all", "--force"); err != nil {
		return err
	}
	for at, id := range submodules {
		sub := git.At(filepath.Join(e.repo.Root, at))
		if _, err := os.Lstat(filepath.Join(sub.Dir, ".git")); err != nil {
			continue // not checked out, so the user's own checks do without it too
		}
		if _, err := sub.Run(ctx, nil, "cat-file", "-e", id); err != nil {
			return fault.BadInput("the submodule %s lacks its commit %.12s: fetch it there", at, id)
		}
		if err := e.add(ctx, sub, id, at); err != nil {
			return err
		}
	}
	return nil
}

// Read gives a file, or nil if there is none. It follows links that stay in the commit.
func (e *Export) Read(name string) []byte {
	file, err := os.OpenInRoot(e.Dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(file)
	return content
}

// each reads the files one at a time, in order.
func (e *Export) each(visit func(tree.File, tree.Role) error) error {
	root, err := os.OpenRoot(e.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(e.entries)) {
		entry := e.entries[name]
		file := tree.File{Path: name, Content: []byte(entry.ID)}
		if entry.Mode != tree.Submodule {
			if file, err = tree.ReadFile(root, name); err != nil {
				return err
			}
		}
		file.Mode = entry.Mode
		if err := visit(file, entry.Role); err != nil {
			return err
		}
	}
	return nil
}

// Manifest lists the files as they were checked out.
func (e *Export) Manifest() (tree.Manifest, error) {
	manifest := tree.Manifest{}
	return manifest, e.each(func(file tree.File, role tree.Role) error {
		manifest[file.Path] = tree.Entry{Mode: file.Mode, ID: file.ID(), Role: role}
		return nil
	})
}

// Listing is these of the files, to be looked at where they lie.
func (e *Export) Listing(paths []string) Listing {
	return Listing{e.Dir, slices.Sorted(slices.Values(paths))}
}

// Capture stores the commit as a base. Paths under withhold stay in the tree but out of sandboxes.
func (e *Export) Capture(ctx context.Context, s *store.Store, withhold []string) (Captured, error) {
	builder, err := tree.NewBuilder()
	if err != nil {
		return Captured{}, err
	}
	defer builder.Close()
	ignore := tree.Files{e.repo.excludes(ctx)}
	err = e.each(func(file tree.File, role tree.Role) error {
		switch {
		case file.Mode == tree.Submodule:
			builder.Manifest[file.Path] = tree.Entry{Mode: file.Mode, ID: file.ID(), Role: role}
			return nil
		case role != tree.Carried && within(file.Path, withhold):
			role = tree.Withheld
		case file.Mode != tree.Link && tree.IsIgnoreFile(file.Path):
			ignore = append(ignore, file)
		}
		return builder.Add(file.Path, file.Mode, role, int64(len(file.Content)), bytes.NewReader(file.Content))
	})
	if err != nil {
		return Captured{}, err
	}
	base, err := builder.Save(ctx, s, ignore)
	return Captured{Base: base, Manifest: builder.Manifest, Commit: e.Commit}, err
}

// ChangeFrom gives what makes base into this commit.
func (e *Export) ChangeFrom(base tree.Manifest) (change tree.Files, err error) {
	for name := range base {
		if _, kept := e.entries[name]; !kept {
			change = append(change, tree.File{Path: name})
		}
	}
	var size int
	err = e.each(func(file tree.File, _ tree.Role) error {
		if !base.Holds(file) {
			change, size = append(change, file), size+len(file.Content)
		}
		if len(change) > tree.MaxChangedFiles || size > tree.MaxChangedBytes {
			return fault.BadInput("the change is larger than the limit of %d files and %d MiB: is --base the branch that it left?", tree.MaxChangedFiles, tree.MaxChangedBytes>>20)
		}
		return nil
	})
	return change, err
}
