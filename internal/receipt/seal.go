package receipt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// ErrNone means that a run has not ended, ended before there were receipts, or could not be signed.
var ErrNone = errors.New("no receipt")

// Path is where a home keeps a run's receipt.
func Path(h home.Home, id string) string { return h.Run(id, "receipt.json") }

// List gives the runs that have a receipt in a home.
func List(h home.Home) (ids []string, err error) {
	runs, err := os.ReadDir(h.Run("", ""))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, folder := range runs {
		if _, missing := os.Stat(Path(h, folder.Name())); missing == nil {
			ids = append(ids, folder.Name())
		}
	}
	return ids, err
}

// Seal signs the receipt of a run that has its outcome, and gives the file's path. Sealing again
// keeps the waivers.
func Seal(ctx context.Context, h home.Home, from *store.Store, s *run.Status) (string, error) {
	r, err := Describe(ctx, h, from, s)
	if err == nil {
		err = r.checkEvidence()
	}
	if err == nil {
		err = revise(ctx, h, s.ID, func(old *Receipt) (*Receipt, error) {
			if old != nil {
				r.Waivers = old.Waivers
				if r.Accepts() && old.Tree == r.Tree && old.Effort.Known() && !r.Effort.Known() { // gc has pruned its base since
					r.Effort = old.Effort
				}
			}
			return r, nil
		})
	}
	if err != nil {
		return "", fmt.Errorf("sign the receipt of run %s: %w", s.ID, err)
	}
	return Path(h, s.ID), nil
}

// checkEvidence is the last guard against certifying one tree on the records of another, or on none.
func (r *Receipt) checkEvidence() error {
	if !r.Accepts() {
		return nil
	}
	if records := r.Gates(); len(records) == 0 || slices.ContainsFunc(records, func(record evidence.Record) bool {
		return record.Tree != r.Tree.V || record.Blocks()
	}) {
		return fault.Permanent("its gates' records do not bear out the outcome %s for tree %s", r.Outcome.V, r.Subject())
	}
	return nil
}

// Load reads a run's receipt, and verifies it against key. Another run's is invalid, however well signed.
// Its estimate has the label of the home's present calibration, which may be later than the signature.
func Load(ctx context.Context, h home.Home, id string, key Key) (*Receipt, error) {
	data, err := os.ReadFile(Path(h, id))
	if errors.Is(err, os.ErrNotExist) {
		return nil, ErrNone
	} else if err != nil {
		return nil, err
	}
	r, err := Verify(ctx, data, key)
	if err != nil {
		return nil, err
	} else if r.RunID != id {
		return nil, invalid("it is that of run %q", r.RunID)
	}
	r.Effort.Relabel(h)
	return r, nil
}

// revise replaces a run's receipt, which is nil if it has none, while no other process can. One
// that fails verification is left alone: to sign it again would bless the edit, and to replace it
// could drop a waiver.
func revise(ctx context.Context, h home.Home, id string, edit func(*Receipt) (*Receipt, error)) error {
	key, err := openSigner(ctx, h)
	if err != nil {
		return err
	}
	unlock, err := background.Lock(ctx, Path(h, id)+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	r, err := Load(ctx, h, id, key.Key)
	if err != nil && !errors.Is(err, ErrNone) {
		return err
	}
	if r, err = edit(r); err != nil {
		return err
	}
	data, err := r.sign(ctx, key)
	if err != nil {
		return err
	}
	return renameio.WriteFile(Path(h, id), data, 0o644)
}
