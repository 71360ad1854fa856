package starter

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
)

func (a *app) planReview(ctx context.Context, checkout *repo.Repo, o verifyOptions) (*plan.Plan, error) {
	against := cmp.Or(o.base, checkout.MainBranch(ctx))
	baseCommit, err := checkout.MergeBase(ctx, against, cmp.Or(o.head, "HEAD"))
	if err != nil {
		return nil, err
	}
	base, err := checkout.Export(ctx, baseCommit)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	head, err := a.exportHead(ctx, checkout, o.head)
	if err != nil {
		return nil, err
	}
	defer head.Close()

	here, _ := checkout.Rel(o.dir)
	c, found, err := a.readRules(o.file, checkout, base, head, here)
	if err == nil {
		err = c.ForReview(o.Flags)
	}
	if err != nil {
		return nil, err
	}
	request := plan.Request{Contract: c, Repo: checkout, Base: base, Head: head}
	if len(o.Checks) > 0 || c.Path == "" {
		request.CheckDir = here
	}
	p, _, err := a.build(ctx, request, found)
	if err == nil && o.head != "" {
		p.Review.HeadCommit = head.Commit
	}
	return p, err
}

func (a *app) exportHead(ctx context.Context, checkout *repo.Repo, head string) (*repo.Export, error) {
	if head != "" {
		commit, err := checkout.Commit(ctx, head)
		if err != nil {
			return nil, err
		}
		return checkout.Export(ctx, commit)
	}
	var skip []string
	if rel, inside := checkout.Rel(string(a.home.Root())); inside {
		skip = append(skip, rel)
	}
	captured, err := checkout.CommitWorkingTree(ctx, skip)
	if err != nil {
		return nil, err
	}
	captured.TellLeftOut(a.tell)
	return checkout.Export(ctx, captured.Commit)
}

// readRules reads the file that was named, or else the base's own contract, or else none.
func (a *app) readRules(named string, checkout *repo.Repo, base, head *repo.Export, here string) (c *contract.Contract, found bool, err error) {
	if named != "" {
		from := named
		if rel, inside := checkout.Spelled(named); inside && base.Read(rel) != nil && !bytes.Equal(base.Read(rel), head.Read(rel)) {
			a.tell(named + " is edited by the change, so the base's version of it is used. For other rules, name a file outside the repo")
			from = filepath.Join(base.Dir, rel)
		}
		c, err = contract.ReadCopy(named, from)
		return c, false, err
	}
	inBase, found := contract.Find(filepath.Join(base.Dir, here), base.Dir)
	if !found {
		if path, onDisk := contract.Find(filepath.Join(checkout.Root, here), checkout.Root); onDisk {
			a.tell(path + " is not in the base, so it is not used: a change cannot bring its own rules. To use it all the same, name it with -f")
		}
		return &contract.Contract{}, false, nil
	}
	rel, _ := filepath.Rel(base.Dir, inBase)
	if !base.Holds(inBase) {
		return nil, false, linkedOut(filepath.Join(checkout.Root, rel))
	}
	c, err = contract.ReadCopy(filepath.Join(checkout.Root, rel), inBase)
	return c, true, err
}
