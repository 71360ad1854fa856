package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/witness"
)

var suite = Gate{
	Name:      contract.SuiteName,
	Title:     "the repo's suite",
	Criterion: "what passes on the base still passes",
	applies:   func(_ *plan.Plan, base Baseline) bool { return base.hasSuite() },
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		r, passed, err := p.try(ctx, b, *p.Plan.Suite, v)
		if passed && len(p.Plan.Visible) == 0 && r.counted() && len(r.tests(witness.Passed)) == 0 {
			v.find(evidence.Doubt, "the suite passed no test, and there is no other check")
		}
		return err
	}),
}
