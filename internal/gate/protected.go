package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

var protected = Gate{
	Name:      "protected",
	Title:     "protected paths",
	Criterion: "no protected path is added, changed or removed",
	Optional:  true,
	Static:    true,
	applies:   func(p *plan.Plan, _ Baseline) bool { return len(p.Protected) > 0 },
	judge: func(_ context.Context, c Case, v *verdict) error {
		touched := slices.DeleteFunc(c.Change.Paths(), func(name string) bool { return !matches(c.Plan.Protected, name) })
		if len(touched) > 0 {
			v.violate("changed a protected path: "+text.List(touched, 3)).At(touched[0], 0)
		}
		return nil
	},
}

func matches(globs []contract.Glob, name string) bool {
	return slices.ContainsFunc(globs, func(g contract.Glob) bool { return g.Match(name) })
}
