package plan

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// review makes the plan one for a change that exists already.
func (b *builder) review(ctx context.Context, p *Plan) error {
	source, err := tree.Open(ctx, b.Store, p.Base)
	if err != nil {
		return err
	}
	change, err := b.Head.ChangeFrom(source.Manifest)
	switch {
	case err != nil:
		return err
	case len(change) == 0:
		return fault.BadInput("there is no change to verify: the head has the same files as its base, %.12s. For the last commit, pass --base HEAD~1", b.Base.Commit)
	}
	b.headFiles = b.Head.Listing(source.Manifest.With(change).InSandbox())
	candidate, err := source.Save(ctx, change)
	p.Review = &run.Review{Candidate: candidate, Files: len(change), BaseCommit: b.Base.Commit}
	p.Objective = cmp.Or(strings.TrimSpace(b.Contract.Objective), "Verify a change.")
	return err
}

// rel gives the place of a host's path in the repo. The change under review may have removed it.
func (b *builder) rel(hostPath string) (rel string, inside bool) {
	if b.Base == nil {
		return b.Repo.Rel(hostPath)
	}
	return b.Repo.Spelled(hostPath)
}

// asInBase gives the base's copy of a path in the repo, since the rules never come from the change.
func (b *builder) asInBase(hostPath string) string {
	if b.Head == nil {
		return hostPath
	}
	if rel, inside := b.rel(hostPath); inside {
		if _, err := os.Lstat(filepath.Join(b.Base.Dir, rel)); err == nil {
			return filepath.Join(b.Base.Dir, rel)
		}
	}
	return hostPath
}
