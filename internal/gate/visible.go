package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/workspace"
)

var visible = Gate{
	Name:      "visible",
	Title:     "visible checks",
	Criterion: "each visible check passes every time that it is run, with no fewer tests than on the base",
	judge: func(ctx context.Context, c Case, v *verdict) error {
		w, err := c.ForChecks(ctx, c.Candidate)
		if err != nil {
			return err
		}
		defer w.Discard()
		for _, check := range c.Plan.Visible {
			if err := passEveryTime(ctx, w, check, c.Baseline.Checks[check.Name], v); err != nil {
				return err
			}
		}
		return nil
	},
}

func passEveryTime(ctx context.Context, w *workspace.Workspace, check plan.Check, base Result, v *verdict) error {
	var took time.Duration
	for runs := 0; runs == 0 || again(check, runs, took); runs++ {
		// Each run gets the exact tree, whatever the last one did to it.
		if err := w.Restore(ctx); err != nil {
			return err
		}
		r, err := runCheck(ctx, w, check, true)
		if err != nil {
			return err
		}
		if took += r.took; runs == 0 || !r.Passed() {
			v.log = append(v.log, r.logged()...)
		}
		switch shortfall := r.shortfall(base); {
		case !r.Passed() && runs > 0:
			v.refuse(r, fmt.Sprintf("is flaky on this tree: it passed, and then %s", r.ending()), r.distance())
		case !r.Passed():
			v.refuse(r, r.ending(), r.distance())
		case shortfall != "":
			v.refuse(r, "exited 0 but "+shortfall, unranked)
		default:
			continue
		}
		break
	}
	return nil
}

// unranked is the distance of a tree that hides its tests, which must never become the incumbent.
var unranked = evidence.Distance{Broken: true, Failing: 1 << 20}
