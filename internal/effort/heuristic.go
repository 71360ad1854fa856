package effort

import (
	"math"
	"strings"

	"github.com/proofloop/proofloop/internal/run"
)

// These are assumptions, in minutes, and were fitted to no data. docs/effort.md states them.
const (
	perTask    = 15 // to take it up, run the checks and hand it in
	perFile    = 5
	perLine    = 2
	perFailure = 3
	perStep    = 0.5
	perWord    = 0.02 // of the objective

	// The caps keep one cause with many symptoms, or a pasted log, from outweighing the change. mostSteps does
	// as much for an agent that flails.
	mostFailures = 10
	mostWords    = 1000

	// economy is the power to which files and lines are raised: the hundredth is quicker than the first.
	economy     = 0.8
	removedLine = 0.25 // of an added one
	// spread is the factor from the likeliest figure to each end of its range.
	spread = 3
)

var lineWeight = map[Kind]float64{Code: 1, Test: 0.5, Prose: 0.25}

func heuristic(w Work) run.Hours {
	var files, lines float64
	for _, f := range w.Files {
		if f.Added+f.Removed > 0 {
			files, lines = files+1, lines+lineWeight[f.Kind]*(float64(f.Added)+removedLine*float64(f.Removed))
		}
	}
	minutes := perTask + perFile*math.Pow(files, economy) + perLine*math.Pow(lines, economy) +
		perFailure*float64(min(w.Failing, mostFailures)) + perStep*float64(len(w.Steps)) +
		perWord*float64(min(len(strings.Fields(w.Objective)), mostWords))
	hours := minutes / 60
	return run.Hours{Likely: Round(hours), Low: Round(hours / spread), High: Round(hours * spread)}
}

// Round gives hours to the hundredth.
func Round(hours float64) float64 { return math.Round(hours*100) / 100 }
