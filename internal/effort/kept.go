package effort

import (
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/run"
)

// keptAt is beside the receipts that it is about, where gc removes nothing. No run's id begins with a dot.
func keptAt(h home.Home) string { return h.Run(".effort", "calibration.json") }

// Keep makes c the home's calibration, in place of any other.
func (c Calibration) Keep(h home.Home) error {
	c.Skipped = []Skip{}
	return home.Save(keptAt(h), c)
}

// Relabel gives an estimate the label that the home's calibration gives it now. One that is missing or cannot be
// read vouches for nothing.
func (e *Estimate) Relabel(h home.Home) {
	if !e.Known() {
		return
	}
	var c Calibration
	if home.Load(keptAt(h), run.Version, &c) != nil {
		c = Calibration{}
	}
	e.Label = c.Label(e.Estimator)
}
