package workflows

import (
	"cmp"
	"fmt"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

// maxCommissions bounds how often a round's proposer is started anew after a fault of the infrastructure.
const maxCommissions = 3

func (o optimization) audition(ctx workflow.Context) error {
	task := o.task(overhead)
	return o.perform(ctx, job{title: "start the proposer once", task: &task, activity: do.Audition, input: &task}, nil)
}

// sweep plays a prompt on a partition, and has its trials scanned and marked. It is recorded even if it is
// cut short: it has been paid for.
func (o optimization) sweep(ctx workflow.Context, order study.Order) (study.Sweep, error) {
	if err := o.rest(ctx); err != nil {
		return study.Sweep{}, err
	}
	c, before := o.Course, o.Cost
	order.ID = o.nextPart(order.Title())
	task := run.SweepTask{
		Order: order, Of: o.ID, Dossier: o.Plan, Budget: o.left(order.Round),
		Dropped: *c.Dropped.Of(order.Partition), Overt: *c.Overt.Of(order.Partition),
	}
	sweep := study.Sweep{Order: order}
	err := o.play(ctx, task)
	if err == nil {
		err = workflow.ExecuteActivity(clerical(ctx, "scan "+order.ID), do.AssessSweep, task).Get(ctx, &sweep)
	}
	sweep.Cost = o.Cost - before
	c.Charge(sweep)
	return sweep, cmp.Or(o.record(ctx, study.Entry{Sweep: &sweep}), err)
}

// play runs a sweep's benchmark, which goes on from what the last one had learnt of costs and faults.
func (o optimization) play(ctx workflow.Context, task run.SweepTask) error {
	var submission run.Submission
	if err := workflow.ExecuteActivity(clerical(ctx, "deal "+task.ID), do.DealSweep, task).Get(ctx, &submission); err != nil {
		return err
	}
	submission.Queue = o.Queue
	c, arm, played := o.Course, string(task.Purpose), run.Begin(submission)
	if played.Standing.Recent = c.Recent; c.Peak > 0 {
		played.Standing.Peaks = map[string]money.USD{arm: c.Peak}
	}
	if err := o.delegate(ctx, Benchmark, *played, played, func() money.USD { return o.left(task.Round) }); err != nil {
		return err
	}
	o.Spend, c.Recent, c.Peak = o.Plus(played.Spend), played.Standing.Recent, played.Standing.Peaks[arm]
	switch {
	case played.Standing.Starved:
		return o.outOfMoney(task.Title())
	case played.Standing.Fault != "":
		return study.Halt{Stop: study.TooManyFaults, Why: "too many trials met a fault of the infrastructure; the last: " + played.Standing.Fault}
	}
	return nil
}

// propose gives a proposer the round's evidence, and as much of the budget as it may have.
func (o optimization) propose(ctx workflow.Context, r study.Round) (p study.Proposal, err error) {
	var s run.Submission
	task, title := run.BriefTask{Round: r}, fmt.Sprintf("round %d · proposer", r.N)
	if task.Status, err = o.publish(ctx, run.Running); err != nil {
		return p, err
	}
	if err := workflow.ExecuteActivity(clerical(ctx, "gather the evidence"), do.Brief, task).Get(ctx, &s); err != nil {
		return p, err
	}
	own := s.Limits.Budget
	for range maxCommissions {
		if err := o.rest(ctx); err != nil {
			return p, err
		}
		s.ID, s.StartedAt, s.Limits.Budget = o.nextPart(title), workflow.Now(ctx), min(own, o.left(r.N))
		s.Lease, s.Queue = s.Limits.Budget, o.Queue
		result, before := ProposeResult{Proposal: study.Proposal{ID: s.ID}}, o.Cost
		if err = o.delegate(ctx, Propose, s, &result, func() money.USD { return 0 }); err != nil {
			result.Proposal.Fault = explain(err)
		}
		o.Spend = o.Plus(result.Spend)
		p = result.Proposal
		p.Round, p.Cost = r.N, o.Cost-before
		switch err = cmp.Or(o.record(ctx, study.Entry{Proposal: &p}), err, ctx.Err()); {
		case err != nil:
			return p, err
		case result.Refused && s.Limits.Budget < own:
			return p, o.outOfMoney(title)
		case p.Fault == "":
			return p, nil
		}
		own = max(0, own-p.Cost)
	}
	return p, study.Halt{Stop: study.TooManyFaults, Why: fmt.Sprintf("the proposer met a fault %d times running; the last: %s", maxCommissions, p.Fault)}
}

func (o optimization) attribute(ctx workflow.Context, r study.Round) (digest store.Digest, err error) {
	if r.Reason != study.InvalidProposal {
		err = workflow.ExecuteActivity(clerical(ctx, "score the rationale"), do.Attribute, run.AttributeTask{Dossier: o.Plan, Round: r}).Get(ctx, &digest)
	}
	return digest, err
}

func (o optimization) nextPart(title string) (id string) {
	c := o.Course
	c.Parts++
	c.Part, c.Doing = run.TrialID(o.ID, c.Parts), title
	return c.Part
}

// delegate runs the latest part as a child. If that returns nothing, the run is charged what the store says of it.
func (o optimization) delegate(ctx workflow.Context, part, input, result any, budget func() money.USD) error {
	if _, err := o.publish(ctx, run.Running); err != nil {
		return err
	}
	id := o.Course.Part
	played := workflow.ExecuteChildWorkflow(child(ctx, id, o.Course.Doing, enums.PARENT_CLOSE_POLICY_TERMINATE), part, input)
	o.starting = []workflow.Future{played.GetChildWorkflowExecution()}
	o.oversee(ctx, played, budget)
	err := played.Get(ctx, result)
	if err != nil {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		var spend run.Spend
		if workflow.ExecuteLocalActivity(storing(ctx, "reckon "+id), do.Reckon, id).Get(ctx, &spend) != nil {
			spend = run.Spend{Cost: o.left(0), UpperBound: true}
		}
		o.Spend = o.Plus(spend)
	}
	return err
}

// oversee passes orders on to the part under way, with the budget that it now has, and is paused while that is.
func (o optimization) oversee(ctx workflow.Context, played workflow.Future, budget func() money.USD) {
	rested := workflow.GetSignalChannel(ctx, run.RestedSignal)
	for !played.IsReady() && ctx.Err() == nil {
		_ = o.attend(ctx, func() bool { return played.IsReady() || rested.Len() > 0 }, func(orders []run.Order) {
			for _, order := range orders {
				o.forward(ctx, run.Order{Kind: order.Kind, By: order.By, Now: order.Now, Raise: run.Limits{Budget: budget()}}, o.Course.Part)
			}
			if o.Pause == nil {
				o.State = run.Running
			}
			o.acknowledge(ctx)
		})
		if part := ""; rested.ReceiveAsync(&part) && part == o.Course.Part && o.Pause != nil {
			_, _ = o.publish(ctx, run.Paused)
		}
	}
	o.State = run.Running
}

// left is what a part may spend. One of a round must leave enough for the last sweeps.
func (o optimization) left(round int) money.USD {
	left := o.Limits.Budget - o.Cost
	if round > 0 {
		left -= o.Course.Reserve()
	}
	return max(0, left)
}

func (o optimization) outOfMoney(title string) error {
	return study.Halt{Stop: study.CostCeiling, Why: fmt.Sprintf("the budget of %s ended in: %s", o.Limits.Budget, title)}
}

// record adds an entry to what the store keeps of the run.
func (o optimization) record(ctx workflow.Context, entry study.Entry) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	c := o.Course
	c.Entries, c.Part, o.Elapsed.Duration = c.Entries+1, "", workflow.Now(ctx).Sub(o.StartedAt)
	err := workflow.ExecuteLocalActivity(storing(ctx, "record the entry"), do.RecordEntry, *o.Status, entry, o.place(ctx)).Get(ctx, nil)
	if err != nil {
		c.Entries--
	}
	return err
}
