package trigger

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
)

func docketPath(h home.Home) string { return filepath.Join(h.Serve(), "docket.json") }

// Read gives a home's docket as it was last saved.
func Read(h home.Home) (*Docket, error) {
	d := &Docket{Version: run.Version}
	if err := home.Load(docketPath(h), run.Version, d); err != nil {
		return nil, err
	}
	return d, nil
}

// Edit changes a home's docket while nobody else can. What edit has changed is saved even if it returns an error.
func Edit(ctx context.Context, h home.Home, edit func(*Docket) error) error {
	unlock, err := background.Lock(ctx, docketPath(h)+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	d, err := Read(h)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(d)
	refusal := edit(d)
	if after, err := json.Marshal(d); err != nil || !bytes.Equal(before, after) {
		return cmp.Or(home.Save(docketPath(h), d), refusal)
	}
	return refusal
}
