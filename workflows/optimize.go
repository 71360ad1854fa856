package workflows

import (
	"cmp"
	"errors"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
)

type (
	// OptimizeInput is the status that an optimisation goes on from. At first it has done nothing.
	OptimizeInput = run.Status
	// OptimizeResult has the lineage, the gain and the spend; the rounds are in the store. The query
	// "status" gives it at any time.
	OptimizeResult = run.Status
)

// Optimize has a proposer change a system prompt, round after round, and keeps only the changes that
// are really better. Each sweep is a child Benchmark, and each proposal a child Propose.
func Optimize(ctx workflow.Context, in OptimizeInput) (*OptimizeResult, error) {
	i, err := begin(ctx, &in)
	if err != nil {
		return nil, err
	}
	o := optimization{i}
	if err = o.run(ctx); workflow.IsContinueAsNewError(err) {
		return nil, err
	}
	return o.Status, o.end(ctx, o.measureGain(ctx, err))
}

type optimization struct{ *inquiry }

// run returns a study.Halt if it has a reason to stop before the last round.
func (o optimization) run(ctx workflow.Context) error {
	if err := o.calibrate(ctx); err != nil {
		return err
	}
	for o.Course.Decided < o.Course.Rounds {
		if err := cmp.Or(ctx.Err(), o.Course.CheckAddressable(), o.Course.CheckProposer()); err != nil {
			return err
		}
		if o.takeOrders(ctx); longHistory(ctx) { // between rounds no child runs, and the status is all that there is to carry
			return o.continueAsNew(ctx, Optimize)
		}
		if err := o.round(ctx, o.Course.NextRound()); err != nil {
			return err
		}
	}
	return nil
}

// calibrate finds out what the original prompt does, and which tasks can be relied on to be scored.
func (o optimization) calibrate(ctx workflow.Context) error {
	if o.Course.Calibrated {
		return nil
	}
	if err := o.audition(ctx); err != nil {
		return err
	}
	for n := range o.Course.BaselineRuns {
		for _, p := range study.Partitions {
			if len(*o.Course.Incumbent().Fresh.Of(p)) > n { // the run has been reopened
				continue
			}
			sweep, err := o.sweep(ctx, study.Order{Purpose: study.Baseline, Partition: p, Prompt: o.Course.Prompt})
			if err != nil {
				return err
			}
			o.Course.Observe(sweep)
			if err := o.Course.CheckStable(p); err != nil {
				return err
			}
		}
	}
	o.Course.Calibrated, o.Course.Recent = true, nil // the tasks that were at fault are gone
	return nil
}

// round decides on one candidate. The policy asks for each sweep that it needs, and so for none of
// held-out until held-in has been won. A round that is cut short is kept aside, for a revision to go on with.
func (o optimization) round(ctx workflow.Context, r study.Round) (err error) {
	defer func() {
		if o.Course.Decided < r.N {
			o.Course.Undecided = &r
		}
	}()
	for len(r.Controls) < o.Course.Controls() {
		if err := o.extend(ctx, &r, o.Course.Control(r)); err != nil {
			return err
		}
	}
	if r.Proposal.ID == "" {
		proposal, err := o.propose(ctx, r)
		if err != nil {
			return err
		}
		r.Proposal = proposal
	}
	for r.Verdict = o.Course.Judge(r); r.Reason == ""; r.Verdict = o.Course.Judge(r) {
		if err := o.extend(ctx, &r, r.Wants); err != nil {
			return err
		}
	}
	if r.Attribution, err = o.attribute(ctx, r); err != nil {
		return err
	}
	o.Course.Settle(r)
	return o.record(ctx, study.Entry{Round: &r})
}

func (o optimization) extend(ctx workflow.Context, r *study.Round, order study.Order) error {
	sweep, err := o.sweep(ctx, order)
	if err == nil {
		r.Add(sweep)
	}
	return err
}

// measureGain sets the best prompt against the original in sweeps that no decision has seen, since those
// that it was kept for flatter it. It takes the error that ended the rounds, and gives the run's.
func (o optimization) measureGain(ctx workflow.Context, ended error) error {
	halt, _ := errors.AsType[study.Halt](ended)
	if len(o.Course.Lineage) == 1 || ended != nil && halt.Stop != study.CostCeiling && halt.Stop != study.NoneLeft {
		return ended
	}
	var original, best []study.Marks
	for range o.Course.BaselineRuns {
		if !o.Course.Affords(o.left(0)) {
			return cmp.Or(ended, o.outOfMoney("last sweeps"))
		}
		before, err := o.sweep(ctx, study.Order{Purpose: study.Original, Partition: study.HeldOut, Prompt: o.Course.Prompt})
		if err != nil {
			return cmp.Or(ended, err)
		}
		after, err := o.sweep(ctx, study.Order{Purpose: study.Best, Partition: study.HeldOut, Prompt: o.Course.Incumbent().Prompt})
		if err != nil {
			return cmp.Or(ended, err)
		}
		original, best = append(original, before.Marks), append(best, after.Marks)
		o.Course.Gain = o.Course.Measure(original, best)
	}
	return ended
}

// end records why the run has stopped. Only a run that broke or was cancelled ends its workflow that way.
func (o optimization) end(ctx workflow.Context, cause error) error {
	c := o.Course
	if halt, halted := errors.AsType[study.Halt](cause); halted {
		c.Stop, c.Why, cause = halt.Stop, halt.Why, nil
	} else {
		c.Stop = study.RoundsComplete
	}
	if cause = o.conclude(ctx, run.Stopped(c), cause); o.Outcome.V == run.Cancelled {
		c.Stop = study.Cancelled
	} else if cause != nil {
		c.Stop, c.Why, o.BadInput = study.Broken, o.Reason.V, o.BadInput && c.Parts == 0
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	c.Part, c.Doing, o.Elapsed.Duration = "", "", workflow.Now(ctx).Sub(o.StartedAt)
	o.release(ctx)
	_, err := o.publish(ctx, run.Ended)
	return cmp.Or(err, cause)
}
