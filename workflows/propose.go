package workflows

import (
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

type (
	// ProposeInput names a proposer's plan, and the prompt and the evidence that it is given.
	ProposeInput = run.Submission
	// ProposeResult is a proposer's last draft, and what it took of its optimisation's budget.
	ProposeResult = run.Proposed
)

// Propose has an agent change a prompt and say why, as a child of Optimize, and gives it another try
// while what it leaves is malformed. Like a Trial, it returns a result even if it broke or was cancelled.
func Propose(ctx workflow.Context, in ProposeInput) (ProposeResult, error) {
	i, err := begin(ctx, run.Begin(in))
	if err != nil {
		return ProposeResult{}, err
	}
	p := proposer{repair{i}}
	var draft run.Draft
	for again := true; again; again = err == nil && draft.Malformed != "" && !draft.Work.Refused && len(p.Attempts) < p.Limits.Attempts {
		draft, err = p.draft(ctx)
	}
	proposal := study.Proposal{ID: in.ID, Draft: draft.Draft, Tries: len(p.Attempts), Evidence: in.Commission.Evidence}
	if err = p.conclude(ctx, run.End(run.Finished, ""), err); err != nil {
		proposal.Fault = explain(err)
	}
	p.leave(ctx)
	refused := draft.Malformed != "" && draft.Work.Refused && !draft.Work.OutOfTokens
	return ProposeResult{Proposal: proposal, Spend: p.Spend, Refused: refused}, nil
}

type proposer struct{ repair }

func (p proposer) draft(ctx workflow.Context) (draft run.Draft, err error) {
	step := p.nextStep()
	task, err := p.grant(ctx, step)
	if err != nil {
		return draft, err
	}
	err = p.perform(ctx, job{title: step.Title(), task: &task.Task, activity: do.RunProposer, input: &task}, &draft)
	if err != nil {
		draft.Work = p.salvage(ctx, task)
	}
	if isType(err, run.SpoiledError) { // its own doing
		draft.Malformed, err = "the proposer left its sandbox unfit for use", nil
	}
	p.charge(draft.Work)
	attempt := run.Attempt{Step: *step, Work: draft.Work, Result: run.Submitted, Gates: []evidence.Record{}}
	if draft.Malformed != "" {
		attempt.Result, attempt.Notes = run.NotAccepted, append([]string{draft.Malformed}, attempt.Notes...)
		draft.Malformed = text.Line(strings.Join(attempt.Notes, "; "), 800)
	}
	p.Attempts = append(p.Attempts, attempt)
	countAttempt(ctx, attempt)
	return draft, err
}

func (p proposer) leave(ctx workflow.Context) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	p.release(ctx)
	if _, err := p.publish(ctx, run.Ended); err != nil {
		workflow.GetLogger(ctx).Warn("The proposer's status was not stored.", "error", err)
	}
}
