package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// Set-up runs again for a candidate's dependencies alone, since more would give its code the network.
var setupSources = Gate{
	Name:      "setup_sources",
	Title:     "what set-up was made from",
	Criterion: "no file is changed that set-up installed or built from, but for its dependencies",
	Optional:  true,
	applies:   func(_ *plan.Plan, base Baseline) bool { return len(base.SetupSources) > 0 },
	judge: inParts(func(_ context.Context, p parts, v *verdict) error {
		unseen := slices.DeleteFunc(p.Change.Paths(), func(name string) bool { return p.Baseline.SetupSources[name] == "" })
		for _, change := range p.declarations() {
			if !change.Unseen && (!change.New || !p.Plan.Gates[dependenciesName].Off) {
				unseen = without(unseen, []string{change.File.Path})
			}
		}
		if len(unseen) > 0 {
			v.find(evidence.Doubt, "the checks ran on what set-up had made from the old "+text.List(unseen, 3)).At(unseen[0], 0)
		}
		return nil
	}),
}
