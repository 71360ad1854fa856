package activities

import (
	"context"
	"fmt"
	"os"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

// subject is the same for two of a schedule's events of which the second would buy the first's work again.
func subject(c trigger.Case, terms terms) (string, error) {
	rules, err := os.ReadFile(terms.Contract)
	return plan.Hash([]any{c.Repo, c.Branch, c.Commit, rules}), err
}

// noteScheduled records that a schedule has a run.
func (t *Triggers) noteScheduled(ctx context.Context, c trigger.Case, terms terms, id string) error {
	if c.Kind != trigger.Scheduled {
		return nil
	}
	of, err := subject(c, terms)
	if err != nil {
		return err
	}
	return t.docket(ctx, func(d *trigger.Docket) error {
		if d.Latest == nil {
			d.Latest = map[string]trigger.Repair{}
		}
		d.Latest[c.Schedule] = trigger.Repair{Run: id, Of: of}
		return nil
	})
}

// alreadyTried says why a schedule's event is to have no run, if its last has worked on this very failure. Checks
// that passed are run again, since what they depend on can change when the commit does not.
func (t *Triggers) alreadyTried(ctx context.Context, c trigger.Case, terms terms) (why string, err error) {
	if c.Kind != trigger.Scheduled || c.Again || c.Resumed != "" {
		return "", nil
	}
	d, err := trigger.Read(t.Base.Home)
	if err != nil {
		return "", err
	}
	latest := d.Latest[c.Schedule]
	if of, err := subject(c, terms); err != nil || of != latest.Of {
		return "", err
	}
	s, err := t.earlier(ctx, latest.Run)
	if s == nil || s.Outcome.V == run.NotReproduced || s.Outcome.V == run.Failed || s.Outcome.V == run.Cancelled {
		return "", err
	}
	return fmt.Sprintf("run %s has worked on %.12s already, under the same contract", s.ID, c.Commit), nil
}
