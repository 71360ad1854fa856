package purse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// Entry is a run that was granted a budget.
type Entry struct {
	Run    string    `json:"run_id"`
	Repo   string    `json:"repo"`
	Budget money.USD `json:"budget_usd"`
	At     time.Time `json:"granted_at"`
}

// Ledger lists the grants that may still count. It is a file, so that no restart and no second server makes money.
type Ledger struct {
	Version int     `json:"version"`
	Entries []Entry `json:"grants"`

	path string
	lock *flock.Flock
}

// Open reads the ledger in a folder, and keeps everybody else from it until Close.
func Open(ctx context.Context, dir string) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	l := &Ledger{Version: run.Version, path: filepath.Join(dir, "ledger.json"), lock: flock.New(filepath.Join(dir, "ledger.lock"))}
	if _, err := l.lock.TryLockContext(ctx, background.Poll); err != nil {
		return nil, err
	}
	if err := l.read(); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Ledger) read() error {
	data, err := os.ReadFile(l.path)
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	switch {
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("read %s, without which what is left of the budget is unknown: %w", l.path, err)
	case l.Version > run.Version:
		return fault.Permanent("%s was written by a later proofloop (format %d): upgrade to open it", l.path, l.Version)
	}
	return nil
}

// Add writes down a grant, with the entries as they now are.
func (l *Ledger) Add(e Entry) error {
	l.Entries = append(l.Entries, e)
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return renameio.WriteFile(l.path, data, 0o600)
}

// Close lets others have the ledger.
func (l *Ledger) Close() error { return l.lock.Close() }
