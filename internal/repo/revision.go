package repo

import (
	"context"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/git"
)

// Commit gives the commit that a user's revision names. One that names none is bad input.
func (r *Repo) Commit(ctx context.Context, revision string) (commit string, err error) {
	if !strings.HasPrefix(revision, "-") { // which git would take for an option
		if commit, err = r.resolve(ctx, revision+"^{commit}"); err != nil {
			return "", err
		}
	}
	if commit == "" || strings.HasPrefix(commit, "^") {
		return "", fault.BadInput("%q names no commit in %s", revision, r.Root)
	}
	return commit, nil
}

// MainBranch names the branch that changes are merged into. A repo that has none has only HEAD.
func (r *Repo) MainBranch(ctx context.Context) string {
	for _, name := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"} {
		if _, err := r.Commit(ctx, name); err == nil {
			return name
		}
	}
	return "HEAD"
}

// MergeBase is the commit at which head left base.
func (r *Repo) MergeBase(ctx context.Context, base, head string) (string, error) {
	from, err := r.Commit(ctx, base)
	if err != nil {
		return "", err
	}
	to, err := r.Commit(ctx, head)
	if err != nil {
		return "", err
	}
	commit, err := r.git.Line(ctx, nil, "merge-base", from, to)
	if git.ExitCode(err) == 1 {
		return "", fault.BadInput("%s and %s have no commit in common here. In a shallow clone, run `git fetch --unshallow`", base, head)
	}
	return commit, err
}

// HasTree gives the commit that a revision names, and reports whether it holds exactly that tree: as
// git stores it, or as a checkout converts it.
func (r *Repo) HasTree(ctx context.Context, revision, treeID string) (commit string, same bool, err error) {
	if commit, err = r.Commit(ctx, revision); err != nil {
		return "", false, err
	}
	held, err := r.git.With(noReplacements).Line(ctx, nil, "rev-parse", "--verify", commit+"^{tree}")
	if err != nil || held == treeID {
		return commit, err == nil, err
	}
	export, err := r.Export(ctx, commit)
	if err != nil {
		return commit, false, err
	}
	defer export.Close()
	manifest, err := export.Manifest()
	return commit, err == nil && manifest.ID() == treeID, err
}
