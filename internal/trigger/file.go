package trigger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
)

func docketPath(h home.Home) string { return filepath.Join(h.Serve(), "docket.json") }

// Read gives a home's docket as it was last saved.
func Read(h home.Home) (*Docket, error) {
	d := &Docket{Version: run.Version}
	data, err := os.ReadFile(docketPath(h))
	if err == nil {
		err = json.Unmarshal(data, d)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", docketPath(h), err)
	} else if d.Version > run.Version {
		return nil, fault.Permanent("%s was written by a later proofloop (format %d): upgrade to open it", docketPath(h), d.Version)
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
	after, err := json.Marshal(d)
	if err == nil && !bytes.Equal(before, after) {
		err = renameio.WriteFile(docketPath(h), after, 0o600)
	}
	if err != nil {
		return err
	}
	return refusal
}
