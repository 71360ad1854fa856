package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
)

const visibleName = "visible"

var visible = Gate{
	Name:      visibleName,
	Title:     "visible checks",
	Criterion: "each visible check passes every time, and so does each test by name that ran on the base",
	applies:   func(p *plan.Plan, _ Baseline) bool { return len(p.Visible) > 0 },
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		for _, check := range p.Plan.Visible {
			if err := passEveryTime(ctx, p, b, check, v); err != nil {
				return err
			}
		}
		return nil
	}),
}

func passEveryTime(ctx context.Context, p parts, b *bench, check plan.Check, v *verdict) error {
	first, passed, err := p.try(ctx, b, check, v)
	for runs, took := 1, first.took; err == nil && passed && again(p.Plan, check, runs, took); runs++ {
		var r Result
		if r, err = b.run(ctx, b.change, check); err != nil {
			break
		}
		if l := p.standardFor(check).assess(r); l.weight == evidence.Blocking {
			v.log, passed = append(v.log, r.logged()...), false
			v.refuse(r, "is flaky on this tree: it passed, and then "+l.how, l.distance)
		}
		took += r.took
	}
	return err
}
