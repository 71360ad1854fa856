package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/proofloop/proofloop/internal/purse"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// openLedger adds up what callers' runs in the allowed repos count for, whichever server started them. The ledger
// that it gives is rid of those that have lapsed. The caller closes it.
func (c *call) openLedger(ctx context.Context) (*purse.Ledger, purse.Standing, error) {
	ledger, err := purse.Open(ctx, c.home.MCP())
	if err != nil {
		return nil, purse.Standing{}, err
	}
	var charges []purse.Charge
	var kept []purse.Entry
	now := time.Now()
	for _, entry := range ledger.Entries {
		if c.repos.has(entry.Repo) {
			charge, err := c.charge(ctx, entry)
			if err != nil {
				ledger.Close()
				return nil, purse.Standing{}, fmt.Errorf("count the run %s against the budget: %w", entry.Run, err)
			} else if charge.Lapsed(now) {
				continue
			}
			charges = append(charges, charge)
		}
		kept = append(kept, entry)
	}
	ledger.Entries = kept
	return ledger, c.terms.Stand(charges, now), nil
}

// charge goes by the run as it is now, since the operator may have raised its budget, or reopened it.
func (c *call) charge(ctx context.Context, entry purse.Entry) (purse.Charge, error) {
	s, err := run.Load(ctx, c.store, entry.Run)
	switch {
	case errors.Is(err, store.ErrNotFound) && !c.submitted(entry.Run): // it was never recorded, so it never began
		return purse.Charge{Ended: entry.At}, nil
	case errors.Is(err, store.ErrNotFound): // it may be in another store, and have spent all
		return purse.Charge{Amount: entry.Budget, Ended: entry.At}, nil
	case err != nil:
		return purse.Charge{}, err
	case s.State != run.Ended:
		return purse.Charge{Amount: max(s.Limits.Budget, s.Cost)}, nil
	}
	ended, err := c.store.Written(ctx, run.StatusRecord(entry.Run))
	return purse.Charge{Amount: s.Cost, Ended: ended}, err
}
