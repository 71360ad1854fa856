package starter

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// deliver makes the branch of a run that has earned one, and the receipt of a fleet's. Every command that is
// about to name either calls it first, so a script never hears of one that is not there yet. No worker ever
// delivers, and nor does a machine that only shares the run's store.
func (a *app) deliver(ctx context.Context, s *run.Status) error {
	unsigned := s.Queue != "" && s.State == run.Ended && s.Of == "" && s.Batch == nil && s.Study == nil
	if !s.Delivers() && !unsigned {
		return nil
	} else if !a.submitted(s.ID) {
		s.Branch.V = ""
		return nil
	}
	var undelivered error
	err := a.withOrigin(ctx, s.ID, func(o *origin) error {
		if unsigned {
			a.sign(ctx, s, o)
		}
		if s.Delivers() && !o.Delivered {
			undelivered = a.makeBranch(ctx, s, *o)
			o.Delivered = undelivered == nil
		}
		return nil
	})
	if undelivered != nil {
		return fault.Permanent("the fix is safe, and `proofloop diff %s` shows it, but its branch could not be made: %s", s.ID, undelivered.Error())
	}
	return err
}

// submitted reports whether a run was submitted from this home.
func (a *app) submitted(id string) bool {
	_, err := os.Stat(a.home.Run(id, originFile))
	return err == nil
}

// undelivered reports whether a run may still have something to hand over, here or on the machine that submitted it.
func (a *app) undelivered(ctx context.Context, s *run.Status) bool {
	var mark struct{ Delivered bool }
	return s.Delivers() && (a.store.LoadIfSaved(ctx, run.DeliveryRecord(s.ID), &mark) != nil || !mark.Delivered) && !a.deliveredHere(ctx, s.ID)
}

func (a *app) deliveredHere(ctx context.Context, id string) bool {
	if !a.submitted(id) {
		return false
	}
	o, err := a.origin(ctx, id)
	return err == nil && o.Delivered
}

// sign seals what a fleet has recorded, once for each time that the run has ended.
func (a *app) sign(ctx context.Context, s *run.Status, o *origin) {
	if o.Signed <= s.Leg {
		if _, err := receipt.Seal(ctx, a.home, a.store, s); err != nil {
			a.tell("the run has no receipt: " + err.Error())
			return
		}
	}
	o.Signed, s.Receipt.V = s.Leg+1, receipt.Path(a.home, s.ID)
}

// signTrial is sign for a trial that was a whole repair. Few are ever asked for theirs.
func (a *app) signTrial(ctx context.Context, s *run.Status) (err error) {
	if s.Queue == "" || s.Trial == nil || !a.submitted(s.Root()) {
		return nil
	}
	p, err := plan.Load(ctx, a.store, s.Plan)
	if err == nil && len(p.Visible) > 0 {
		s.Receipt.V, err = receipt.Seal(ctx, a.home, a.store, s)
	}
	return err
}

func (a *app) makeBranch(ctx context.Context, s *run.Status, o origin) error {
	checkout, err := repo.Open(ctx, o.Repo)
	if err != nil {
		return err
	}
	commit, err := a.commitFix(ctx, checkout, s, o)
	if err != nil {
		return err
	}
	if err := checkout.MakeBranch(ctx, s.Branch.V, commit); err != nil {
		return err
	}
	_ = a.store.Save(ctx, run.DeliveryRecord(s.ID), map[string]bool{"delivered": true}) // without it, another machine's gc only keeps more
	return nil
}

// commitFix makes a run's commit from the store, so it is the verified one whatever has become of its branch.
func (a *app) commitFix(ctx context.Context, checkout *repo.Repo, s *run.Status, o origin) (string, error) {
	source, err := a.source(ctx, s)
	if err != nil {
		return "", err
	}
	best, _ := ladder.Best(s)
	change, err := source.Change(ctx, best.Candidate())
	if err != nil {
		return "", err
	}
	message := fmt.Sprintf("%s\n\nProofloop-Run: %s\nProofloop-Outcome: %s\nProofloop-Tree: %s", s.Objective, s.ID, s.Outcome.V, s.Tree.V)
	return checkout.CommitChange(ctx, o.BaseCommit, change, message, s.StartedAt.Add(s.Elapsed.Duration))
}

// source opens a run's base.
func (a *app) source(ctx context.Context, s *run.Status) (*tree.Source, error) {
	p, err := plan.Load(ctx, a.store, s.Plan)
	if err = cmp.Or(a.unpruned(ctx, view{Status: s}), err); err != nil {
		return nil, err
	} else if p.Harbor != nil {
		return nil, fault.BadInput("%s is a trial of a Harbor task, which has no tree: see `proofloop logs %[1]s`", s.ID)
	}
	return tree.Open(ctx, a.store, p.Base)
}
