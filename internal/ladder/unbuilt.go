package ladder

import (
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
)

// unbuilt reports whether a tree has no code. The spec gate lets such a tree by, with only a word of why, and so it
// gets through more gates than one that is half built.
func unbuilt(a run.Attempt) bool {
	return slices.ContainsFunc(a.Gates, func(r evidence.Record) bool { return r.Name == "spec" && !r.Applied && len(r.NotShown) > 0 })
}
