package repo

import (
	"context"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
)

// HasTree gives the commit that a revision names, and reports whether it holds exactly that tree.
// A revision that names no commit is bad input.
func (r *Repo) HasTree(ctx context.Context, revision, treeID string) (commit string, same bool, err error) {
	if !strings.HasPrefix(revision, "-") { // which git would take for an option
		if commit, err = r.resolve(ctx, revision+"^{commit}"); err != nil {
			return "", false, err
		}
	}
	if commit == "" || strings.HasPrefix(commit, "^") {
		return "", false, fault.BadInput("%q names no commit in %s", revision, r.Root)
	}
	// A replacement ref would let any commit borrow the tree of another.
	held, err := r.git.With("GIT_NO_REPLACE_OBJECTS=1").Line(ctx, nil, "rev-parse", "--verify", commit+"^{tree}")
	return commit, err == nil && held == treeID, err
}
