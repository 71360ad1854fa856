package home

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/fault"
)

// Load reads one of a home's JSON files into v, which stays as it is if there is none. A format later than known is
// refused before it is decoded, since its keys may have other types.
func Load(path string, known int, v any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var format struct {
		Version int `json:"version"`
	}
	if err == nil && json.Unmarshal(data, &format) == nil && format.Version > known {
		return fault.Permanent("%s was written by a later proofloop (format %d): upgrade to open it", path, format.Version)
	} else if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Save replaces one of a home's JSON files, whole or not at all.
func Save(path string, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
