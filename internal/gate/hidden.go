package gate

import (
	"context"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// hidden writes no feedback, and its distance is the same for any failure. So nothing of a hidden
// check reaches an agent, not even through the choice of the tree that it starts from.
var hidden = Gate{
	Name:      "hidden",
	Title:     "hidden checks",
	Criterion: "each hidden check passes, in a sandbox of its own",
	applies:   func(p *plan.Plan, _ Baseline) bool { return len(p.Hidden) > 0 },
	judge: func(ctx context.Context, c Case, v *verdict) error {
		for _, check := range c.Plan.Hidden {
			w, err := c.ForChecks(ctx, c.Candidate)
			if err != nil {
				return err
			}
			r, err := runHidden(ctx, w, c.Store, check)
			w.Discard()
			if err != nil {
				return err
			}
			how, shortfall := r.ending(), r.shortfall(c.Baseline.Hidden[check.Name])
			switch v.log = append(v.log, r.logged()...); {
			case !r.Passed():
			case shortfall != "":
				how = "exited 0 but " + shortfall
			case r.Report.Closed && r.Report.Passed == 0 && !r.Clipped:
				how = "exited 0 but passed no test"
			default:
				continue
			}
			v.find(evidence.Blocking, "hidden check "+check.Name+" "+how)
			v.distance, v.failure = evidence.Distance{Failing: 1}, r.logged()
			break
		}
		return nil
	},
}

// runHidden leaves the check's files in the sandbox, which must then be thrown away.
func runHidden(ctx context.Context, w *workspace.Workspace, s *store.Store, check plan.Check) (Result, error) {
	overlay, err := tree.Load(ctx, s, check.Overlay)
	if err == nil {
		err = w.Put(ctx, w.Dir("."), overlay)
	}
	if err != nil {
		return Result{}, err
	}
	return runCheck(ctx, w, check, true)
}
