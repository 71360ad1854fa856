package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

var suite = Gate{
	Name:      "suite",
	Title:     "the repo's suite",
	Criterion: "what passes on the base still passes",
	applies: func(_ *plan.Plan, base Baseline) bool {
		_, ran := base.Checks[contract.SuiteName]
		return ran
	},
	judge: func(ctx context.Context, c Case, v *verdict) error {
		w, err := c.ForChecks(ctx, c.Candidate)
		if err != nil {
			return err
		}
		defer w.Discard()
		r, err := runCheck(ctx, w, *c.Plan.Suite, false)
		if err != nil {
			return err
		}
		v.log = r.logged()
		compareSuite(c.Baseline.Checks[contract.SuiteName], r, v)
		return nil
	},
}

// compareSuite excuses a failing suite only where its output shows that nothing new has failed.
func compareSuite(base, r Result, v *verdict) {
	broken := slices.DeleteFunc(slices.Clone(r.Report.Failed), func(test string) bool { return slices.Contains(base.Report.Failed, test) })
	whole := func(r Result) bool { return r.Report.Closed && !r.Report.Partial && !r.Clipped && !r.TimedOut }
	switch shortfall := r.shortfall(base); {
	case r.Passed() && shortfall == "":
	case r.Passed():
		v.refuse(r, "exited 0 but "+shortfall, unranked)
	case base.Passed(), whole(base) && !whole(r) && !r.Clipped:
		v.refuse(r, r.ending(), r.distance())
	case whole(base) && len(broken) > 0:
		v.refuse(r, "has tests that now fail: "+text.List(broken, 3), evidence.Distance{Failing: len(broken)})
	case shortfall != "" && !base.TimedOut:
		v.refuse(r, shortfall, r.distance())
	case whole(base) && whole(r) && len(r.Report.Failed) > 0:
		v.find(evidence.Note, "these tests failed on the base and still do: "+text.List(r.Report.Failed, 3))
	default:
		v.find(evidence.Doubt, "the suite fails with and without the change, and its output does not show whether anything new broke")
	}
}
