package repo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
)

// Folder opens dir as a repo of its own, whatever repo it may lie in. If it is no checkout, only its
// own .gitignore files apply, so it gives the same tree on any machine. The caller closes it.
func Folder(ctx context.Context, dir string) (*Repo, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, _ := os.Stat(root); err != nil || !info.IsDir() {
		return nil, fault.BadInput("%s is not a folder", dir)
	}
	if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
		return Open(ctx, root)
	}
	g, err := git.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	r := &Repo{Root: root, git: g.With("GIT_DIR="+filepath.Join(g.Dir, ".git"), "GIT_WORK_TREE="+root), scratch: g.Dir}
	r.git.Dir = root
	return r, nil
}

// Close removes what Folder made.
func (r *Repo) Close() error { return os.RemoveAll(r.scratch) }

// Fetch gives a repo under cache that has a commit of url. Only a commit that is not there yet is fetched.
func Fetch(ctx context.Context, cache, url, commit string) (*Repo, error) {
	dir := filepath.Join(cache, fmt.Sprintf("%.12x", sha256.Sum256([]byte(url))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	unlock, err := background.Lock(ctx, dir+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	r := &Repo{Root: dir, git: git.At(dir).With("GIT_TERMINAL_PROMPT=0")}
	if _, err := r.git.Run(ctx, nil, "init", "--quiet", "--template="); err != nil {
		return nil, err
	}
	// Not every server gives out a commit by its id.
	for _, wanted := range [][]string{{"--depth=1", "--", url, commit + ":refs/kept/" + commit}, {"--depth=2147483647", "--", url, "+refs/*:refs/remote/*"}} {
		if found, err := r.resolve(ctx, commit+"^{commit}"); found != "" || err != nil {
			return r, err
		}
		if _, err := r.git.Run(ctx, nil, append([]string{"fetch", "--quiet", "--no-tags"}, wanted...)...); err != nil && wanted[0] != "--depth=1" {
			return nil, fault.BadInput("%s could not be fetched: %w", url, err)
		}
	}
	return r, nil
}
