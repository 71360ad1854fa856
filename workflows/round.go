package workflows

import (
	"cmp"
	"errors"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// Attempt is one candidate's attempt, or one cluster's, as a child of Repair. It puts its tree through every gate
// but the council's.
func Attempt(ctx workflow.Context, e ErrandInput) (ErrandResult, error) {
	i, err := beginErrand(ctx, e)
	if err != nil {
		return ErrandResult{}, err
	}
	r := repair{i}
	attempt, err := r.employ(ctx, e.Step, e.AgentTask)
	err = r.settle(ctx, attempt, err)
	report := run.Report{Attempt: run.Unjudged(*e.Step, attempt.Work)}
	if len(r.Attempts) > 0 && r.Attempts[len(r.Attempts)-1].N == e.Attempt {
		report.Attempt = r.Attempts[len(r.Attempts)-1]
	}
	if err = r.conclude(ctx, run.Ending{}, err); err != nil {
		report.Fault = explain(err)
		r.dismiss(ctx, e.Task)
	}
	if ctx, _ = workflow.NewDisconnectedContext(ctx); e.Step.Entrant > 0 && report.Attempt.Change != "" {
		task := run.TreesTask{Plan: r.Plan, Trees: []tree.Candidate{report.Attempt.Candidate()}}
		_ = workflow.ExecuteLocalActivity(quick(ctx, "measure the change"), do.Measure, task).Get(ctx, &report.Attempt.Lines) // which only breaks ties
	}
	report.Elapsed = r.Elapsed
	return report, nil
}

// race has a rung's candidates try side by side, and lets the evidence choose.
func (r repair) race(ctx workflow.Context, steps []run.Step) error {
	err := r.round(ctx, steps, r.Ladder[steps[0].Rung-1].First)
	if n, ok := ladder.Chosen(r.Status); ok {
		r.Attempts[n-1].Chosen = true
	}
	return err
}

// divide has an agent mend each cluster, merges their trees and verifies the whole: two passing halves prove
// nothing. After a conflict, the ladder goes on with one agent, from the best of them.
func (r repair) divide(ctx workflow.Context, steps []run.Step) error {
	err := r.round(ctx, steps, false)
	parts := ladder.Mergers(r.Status, r.Attempts[steps[0].N-1:])
	if err != nil || len(parts) == 0 {
		return err
	}
	step, task := run.Step{N: len(r.Attempts) + 1, Rung: steps[0].Rung, Agent: steps[0].Agent, Model: steps[0].Model}, run.TreesTask{Plan: r.Plan}
	for _, part := range parts {
		step.Merges, task.Trees = append(step.Merges, part.N), append(task.Trees, part.Candidate())
	}
	var merged run.Merged
	if err := workflow.ExecuteActivity(clerical(ctx, "merge the clusters"), do.Merge, task).Get(ctx, &merged); err != nil || merged.Conflict != "" {
		r.Partition.Conflict = merged.Conflict
		return err
	}
	r.Current = &step
	return r.judge(ctx, run.Attempt{Step: step, Work: merged.Work, Uncounted: true})
}

// round makes attempts side by side. One that breaks uses no attempt, and the round fails only if they all do.
func (r repair) round(ctx workflow.Context, steps []run.Step, first bool) error {
	r.Round, r.Current = steps, &steps[len(steps)-1]
	defer func() { r.Round, r.Current = nil, nil }()
	status, err := r.publish(ctx, run.Running)
	if err != nil {
		return err
	}
	gates := r.mechanical()
	errands := r.errands(status, steps, ladder.Allowance(r.Status, steps[0].Rung), min(r.Limits.AttemptTimeout.Duration, ladder.TimeLeft(r.Status)))
	for n := range errands {
		errands[n].Gates = gates
	}
	var won bool
	reports := r.abreast(ctx, Attempt, errands, func(report run.Report) bool {
		won = won || first && ladder.Flawless(report.Attempt, len(gates))
		return won
	})
	for _, report := range reports {
		r.Attempts = append(r.Attempts, ladder.Enter(report, len(r.gates), won))
	}
	err = r.choose(ctx, r.Attempts[steps[0].N-1:])
	for _, attempt := range r.Attempts[steps[0].N-1:] {
		countAttempt(ctx, attempt)
	}
	switch {
	case ladder.Latest(r.Status).Result == run.Accepted && ctx.Err() == nil:
		return nil
	case err == nil && ctx.Err() == nil && !slices.ContainsFunc(reports, func(report run.Report) bool { return report.Fault == "" }):
		return errors.New(reports[0].Fault)
	}
	return cmp.Or(err, ctx.Err())
}

// choose has the council, if there is one, review the trees of a round that have passed all else: the best first,
// and only until one is accepted.
func (r repair) choose(ctx workflow.Context, round []run.Attempt) (err error) {
	var accepted bool
	for _, n := range ladder.Finalists(round, len(r.mechanical())) {
		switch attempt := &r.Attempts[n-1]; {
		case attempt.Result == run.Accepted, err != nil:
		case accepted:
			attempt.Outrun = true
		case slices.ContainsFunc(round, func(a run.Attempt) bool { return a.Tree == attempt.Tree && len(a.Opinions) > 0 }):
			attempt.Result = run.Repeated // a tree that has been refused does not get a second opinion
		default:
			judged := *attempt // which no record of the status has half done
			r.Current = &judged.Step
			err = r.examine(ctx, &judged)
			judged.Result = ladder.Judge(judged.Tree.V, judged.Gates, len(r.gates))
			*attempt, accepted = judged, judged.Result == run.Accepted
		}
	}
	return err
}
