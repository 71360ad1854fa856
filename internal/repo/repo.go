// Package repo is all that proofloop does to the user's checkout: it reads the working tree, makes
// a branch, and, when asked, applies a fix. It never touches the index or the current branch.
package repo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/tree"
)

// Repo is a checkout: the main one, a linked worktree or a submodule.
type Repo struct {
	Root string
	git  git.Git
	// scratch is the repository that stands in for the one that a plain folder lacks.
	scratch string
}

// Open finds the checkout that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.BadInput("%s is not a folder: name the repository with --repo", dir)
	}
	said, err := git.At(dir).With("LC_ALL=C").Line(ctx, nil, "rev-parse", "--show-toplevel")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not installed, or is not on PATH")
	case err != nil:
		abs, _ := filepath.Abs(dir)
		if inside, _ := git.At(dir).Line(ctx, nil, "rev-parse", "--is-inside-git-dir"); inside == "true" {
			return nil, fault.BadInput("%s is a bare repository or a .git folder, and has no working tree: name a checkout with --repo", abs)
		}
		return nil, fault.BadInput("%s is not in a git repository that git will use: run `git init`, or name one with --repo (%w)", abs, err)
	}
	root, err := filepath.EvalSymlinks(said)
	return &Repo{Root: root, git: git.At(root)}, err
}

// Rel gives the place in the repo of a path that exists, as a slash path; "." is the root.
func (r *Repo) Rel(path string) (rel string, inside bool) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		rel, err = filepath.Rel(r.Root, path)
	}
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Spelled is Rel for a path that need not exist, and follows no link in the repo: a change under review
// could have made any part of it one.
func (r *Repo) Spelled(path string) (rel string, inside bool) {
	path, _ = filepath.Abs(path)
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, _ := filepath.EvalSymlinks(dir); resolved == r.Root {
			rel, _ = filepath.Rel(dir, path)
		}
	}
	if rel == "" {
		return r.Rel(path)
	}
	return filepath.ToSlash(rel), true
}

// resolve gives the id that a revision names, or "" if it names nothing.
func (r *Repo) resolve(ctx context.Context, revision string) (string, error) {
	id, err := r.git.Line(ctx, nil, "rev-parse", "--quiet", "--verify", revision)
	if git.ExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// list reads a commit's tree. No commit has an empty one.
func (r *Repo) list(ctx context.Context, commit string) (tree.Manifest, error) {
	entries := tree.Manifest{}
	if commit == "" {
		return entries, nil
	}
	records, err := r.git.Records(ctx, nil, "ls-tree", "-r", "-z", commit)
	for _, record := range records {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // mode, type, id
		entries[path] = tree.Entry{Mode: parseMode(fields[0]), ID: fields[2]}
	}
	return entries, err
}

func parseMode(octal string) tree.Mode {
	mode, _ := strconv.ParseUint(octal, 8, 32)
	return tree.Mode(mode)
}

// within reports whether path is one of dirs or lies under one.
func within(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") })
}
