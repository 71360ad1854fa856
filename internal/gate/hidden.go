package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

const hiddenPrefix = "hidden check "

// hidden writes no feedback, and its distance is the same for any failure. So nothing of a hidden
// check reaches an agent, not even through the choice of the tree that it starts from.
var hidden = Gate{
	Name:      run.HiddenGate,
	Title:     "hidden checks",
	Criterion: "each hidden check passes, test by test and with its witnesses, in a sandbox of its own",
	applies:   func(p *plan.Plan, _ Baseline) bool { return len(p.Hidden) > 0 },
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		for _, check := range p.Plan.Hidden {
			overlay, err := tree.Load(ctx, p.Store, check.Overlay)
			if err != nil {
				return err
			}
			r, err := b.run(ctx, p.treeFor(check).With(overlay), check)
			if b.close(); err != nil {
				return err
			}
			v.log = append(v.log, r.logged()...)
			v.limitsOf(r)
			s := p.standardFor(check)
			if s.base, s.testless = p.Baseline.Hidden[check.Name], false; s.base.TimedOut {
				s.base = Result{Code: s.base.Code, TimedOut: true} // the probe stopped it, and so learned nothing of its tests
			}
			if l := s.assess(r); l.weight != "" {
				v.find(l.weight, hiddenPrefix+check.Name+" "+l.how)
			} else if !p.Plan.Gates[runnerName].Off {
				p.crossExamine(hiddenPrefix+check.Name, p.withOpenChecks(s.base), r, false, v)
			}
			if v.blocks() {
				v.distance, v.failure = evidence.Distance{Failing: 1}, r.logged()
				break
			}
		}
		return nil
	}),
}

// withOpenChecks adds to a hidden check's short probe what the project's own plugins were seen to patch.
func (c Case) withOpenChecks(probe Result) Result {
	for _, r := range c.Baseline.Checks {
		probe.Account.Tampered = append(probe.Account.Tampered, r.Account.Tampered...)
	}
	return probe
}
