package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Review is one reviewer's reading of one tree, or the grill's of the base, as a child of Repair or of Verify.
func Review(ctx workflow.Context, e ErrandInput) (report ErrandResult, err error) {
	i, err := beginErrand(ctx, e)
	if err != nil {
		return report, err
	}
	if err := i.perform(ctx, job{title: e.Step.Title(), task: &e.Task, activity: do.RunReviewer, input: &e.AgentTask}, &report.Opinion); err != nil {
		report = broken(e, i.salvage(ctx, e.AgentTask), err)
		i.dismiss(ctx, e.Task)
	}
	report.Elapsed.Duration = i.Elapsed.Duration + report.Opinion.Duration.Duration
	return report, nil
}

// convene is the council's gate. A reviewer that breaks has given no reply, which leaves the tree in doubt.
func (i *inquiry) convene(ctx workflow.Context, attempt *run.Attempt) (evidence.Record, error) {
	if record, stands := ladder.StandingReview(i.Status, *attempt); stands {
		return record, nil
	}
	if i.Tactics.Council.Priced() { // and so is a boundary
		if err := i.rest(ctx); err != nil {
			return evidence.Record{}, err
		}
	}
	c := i.Tactics.Council
	i.Reviewing = council.Seats(c, attempt.N)
	defer func() { i.Reviewing = nil }()
	status, err := i.publish(ctx, run.Verifying)
	if err != nil {
		return evidence.Record{}, err
	}
	errands := i.errands(status, i.Reviewing, ladder.ForReview(i.Status), min(c.Timeout.Duration, ladder.TimeToVerify(i.Status)))
	for n := range errands {
		errands[n].Reviews = attempt.Candidate()
	}
	for n, report := range i.abreast(ctx, Review, errands, func(run.Report) bool { return false }) {
		attempt.Opinions = append(attempt.Opinions, opinionIn(report, c.Reviewers[n].Name, c.Reviewers[n].Model))
	}
	return council.Weigh(c, attempt.Tree.V, attempt.Opinions), ctx.Err()
}

func opinionIn(report run.Report, reviewer, model string) run.Opinion {
	opinion := report.Opinion
	if opinion.Reviewer, opinion.Model = reviewer, model; report.Fault != "" {
		opinion.Unread = text.Line(report.Fault, 300)
	}
	return opinion
}

// mechanical gives the gates that no model has a say in, which are all but the last of a run with a council.
func (i *inquiry) mechanical() []run.GateStep {
	if n := len(i.gates); n > 0 && i.gates[n-1].Name == run.ReviewGate {
		return i.gates[:n-1]
	}
	return i.gates
}
