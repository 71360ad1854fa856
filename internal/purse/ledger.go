package purse

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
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

	path   string
	unlock func()
}

// Open reads the ledger in a folder, and keeps everybody else from it until Close.
func Open(ctx context.Context, dir string) (*Ledger, error) {
	unlock, err := background.Lock(ctx, filepath.Join(dir, "ledger.lock"))
	if err != nil {
		return nil, err
	}
	l := &Ledger{Version: run.Version, path: filepath.Join(dir, "ledger.json"), unlock: unlock}
	if err := home.Load(l.path, run.Version, l); err != nil {
		unlock()
		return nil, fmt.Errorf("what is left of the budget is unknown: %w", err)
	}
	return l, nil
}

// Add writes down a grant, with the entries as they now are.
func (l *Ledger) Add(e Entry) error {
	l.Entries = append(l.Entries, e)
	return home.Save(l.path, l)
}

// Close lets others have the ledger.
func (l *Ledger) Close() { l.unlock() }
