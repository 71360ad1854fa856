package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// Set-up does not run again on a candidate, since that would give an agent's code the network.
var setupSources = Gate{
	Name:      "setup_sources",
	Title:     "what set-up was made from",
	Criterion: "no file is changed that set-up installed or built from",
	Optional:  true,
	applies:   func(_ *plan.Plan, base Baseline) bool { return len(base.SetupSources) > 0 },
	judge: func(_ context.Context, c Case, v *verdict) error {
		unseen := slices.DeleteFunc(c.Change.Paths(), func(name string) bool { return c.Baseline.SetupSources[name] == "" })
		if len(unseen) > 0 {
			v.find(evidence.Doubt, "the checks ran on what set-up had made from the old "+text.List(unseen, 3))
		}
		return nil
	},
}
