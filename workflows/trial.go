package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// maxRestarts bounds how often a Harbor trial begins again for want of a container.
const maxRestarts = 2

type (
	// TrialInput names a task, a set-up and their stored plan.
	TrialInput = batch.Ticket
	// TrialResult is a row of a results file, and what it took of its benchmark's budget.
	TrialResult = batch.Landing
)

// Trial plays one task with one set-up, as a child of Benchmark, and has a grader say how it went.
// It returns a result even if it broke or was cancelled, because what it spent must still be counted.
func Trial(ctx workflow.Context, ticket TrialInput) (TrialResult, error) {
	i, err := begin(ctx, run.Begin(ticket.Run))
	if err != nil {
		return TrialResult{}, err
	}
	t := &sample{repair: repair{i}, ticket: ticket}
	if ticket.Form == batch.Harbor {
		err = t.conclude(ctx, run.End(run.Finished, ""), t.playSteps(ctx))
	} else {
		err = t.playRepo(ctx)
	}
	return t.land(ctx, err), nil
}

type sample struct {
	repair
	ticket batch.Ticket
	play   batch.Play
}

// playRepo lets the loop, or one agent, do what it can, and only then shows its tree to the grader.
func (t *sample) playRepo(ctx workflow.Context) error {
	loop := t.run
	if t.ticket.Form == batch.Lone {
		loop = t.runAlone
	}
	ending, err := loop(ctx)
	if isType(err, run.SpoiledError) && t.Base != nil { // the agent's own doing, so it is graded on what it had saved
		ending, err = run.End(run.Blocked, run.Spoiled), nil
	}
	err = t.conclude(ctx, ending, err)
	if status, _ := batch.Ungraded(t.Status); status != "" {
		return err
	}
	ending = t.Ending
	return t.conclude(ctx, ending, t.grade(ctx))
}

func (t *sample) runAlone(ctx workflow.Context) (run.Ending, error) {
	if err := t.reproduce(ctx); err != nil {
		return run.Ending{}, err
	}
	step := t.nextStep()
	attempt, err := t.runAgent(ctx, step)
	t.submit(ctx, step, attempt.Work)
	return run.End(run.Finished, ""), err
}

func (t *sample) grade(ctx workflow.Context) error {
	if _, err := t.publish(ctx, run.Verifying); err != nil {
		return err
	}
	task := run.GradeTask{Task: t.task(t.ticket.Patience.Duration), Candidate: tree.Candidate{ID: t.BaseTree}, Baseline: t.Base.Results}
	if answer, ok := batch.Answer(t.Status); ok {
		task.Candidate = answer.Candidate()
	}
	task.Attempt = len(t.Attempts)
	err := t.perform(ctx, job{title: "grade", task: &task.Task, activity: do.Grade, input: &task}, &t.play.Grade)
	if isType(err, run.TimeUpError) { // the grader's commands have their own timeouts, so this is none of the loop's
		return fmt.Errorf("the grader's sandbox was not ready in %s", t.ticket.Patience)
	}
	return err
}

// playSteps takes a Harbor task through its steps, in one container. If that is lost there is nothing
// to go on from, so the trial begins again, and says so.
func (t *sample) playSteps(ctx workflow.Context) error {
	next := run.StepTask{Then: t.ticket.Then}
	for {
		result, err := t.runStep(ctx, next)
		switch {
		case isType(err, run.LostError) && t.play.Restarts < maxRestarts:
			t.release(ctx)
			t.play.Restarts, t.play.Steps, t.prepared, next = t.play.Restarts+1, nil, t.Elapsed.Duration, run.StepTask{}
			continue
		case err != nil:
			return err
		}
		if t.play.Steps = append(t.play.Steps, result.Step); result.Grade != nil {
			t.play.Grade = *result.Grade
			return nil
		}
		next = run.StepTask{Earlier: append(next.Earlier, result.Step.Rewards), Sandbox: result.Sandbox}
	}
}

func (t *sample) runStep(ctx workflow.Context, task run.StepTask) (result run.StepResult, err error) {
	step := t.nextStep()
	if task.AgentTask, err = t.grant(ctx, step); err != nil {
		return result, err
	}
	title := fmt.Sprintf("step %d · %s", len(task.Earlier)+1, step.Agent)
	if err = t.perform(ctx, job{title, &task.Task, do.RunStep, &task, t.ticket.Patience}, &result); err != nil {
		result.Work = t.salvage(ctx, task.AgentTask)
	}
	t.charge(result.Work)
	t.submit(ctx, step, result.Work)
	return result, err
}

func (t *sample) submit(ctx workflow.Context, step *run.Step, work run.Work) {
	attempt := run.Attempt{Step: *step, Work: work, Result: run.Submitted, Gates: []evidence.Record{}}
	t.Attempts = append(t.Attempts, attempt)
	countAttempt(ctx, attempt)
}

// land leaves the trial where `proofloop logs` finds it. The benchmark keeps the result either way.
func (t *sample) land(ctx workflow.Context, cause error) TrialResult {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	t.play.Prepared, t.play.EndedAt = t.prepared, workflow.Now(ctx)
	landing := batch.Sample(t.ticket, t.Status, t.play)
	if t.Trial = &landing.Trial; cause != nil || t.ticket.Form != batch.Harbor { // whose last step removes its container
		t.release(ctx)
	}
	if t.ticket.Form == batch.Repair {
		t.remember(ctx)
		t.seal(ctx)
	}
	if _, err := t.publish(ctx, run.Ended); err != nil {
		workflow.GetLogger(ctx).Warn("The trial's status was not stored.", "error", err)
	}
	return landing
}
