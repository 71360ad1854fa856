package effort

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/home"
)

// keptAt is beside the receipts that it is about, where gc removes nothing. No run's id begins with a dot.
func keptAt(h home.Home) string { return h.Run(".effort", "calibration.json") }

// Keep makes c the home's calibration, in place of any other.
func (c Calibration) Keep(h home.Home) error {
	c.Skipped = []Skip{}
	data, err := json.Marshal(c)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(keptAt(h)), 0o700)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(keptAt(h), data, 0o600)
}

// Relabel gives an estimate the label that the home's calibration gives it now. One that is missing or cannot be
// read vouches for nothing.
func (e *Estimate) Relabel(h home.Home) {
	if !e.Known() {
		return
	}
	var c Calibration
	if data, err := os.ReadFile(keptAt(h)); err != nil || json.Unmarshal(data, &c) != nil {
		c = Calibration{}
	}
	e.Label = c.Label(e.Estimator)
}
