package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

func (w *world) order(after time.Duration, orders ...run.Order) {
	w.RegisterDelayedCallback(func() {
		for _, order := range orders {
			w.SignalWorkflow(run.OrderSignal, order)
		}
	}, after)
}

// reply gives where the reason will be, if the reply is refused.
func (w *world) reply(after time.Duration, reply run.Reply) (refusal *error) {
	refusal, reply.By = new(error), "on call"
	w.RegisterDelayedCallback(func() {
		w.UpdateWorkflow(run.ReplyUpdate, after.String(), &testsuite.TestUpdateCallback{
			OnReject: func(err error) { *refusal = err }, OnAccept: func() {}, OnComplete: func(any, error) {},
		}, reply)
	}, after)
	return refusal
}

// slowly has each attempt take five minutes.
func (w *world) slowly(agent func(run.AgentTask) (run.Work, error)) *world {
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).After(5 * time.Minute).Return(func(_ context.Context, task run.AgentTask) (run.Work, error) {
		w.agentTasks = append(w.agentTasks, task)
		return agent(task)
	})
	return w
}

func (w *world) notifies(err error) (notices *int) {
	notices, w.oversight.Notifies = new(int), true
	w.OnActivity(do.Notify, mock.Anything, mock.Anything).Return(func(context.Context, run.NotifyTask) error { *notices++; return err })
	return notices
}

func asksOnce(task run.AgentTask) (run.Work, error) {
	if task.Attempt > 1 {
		return work("right", 10), nil
	}
	asking := work("visible", 10)
	asking.Claim = run.Claim{Kind: "needs_input", Reason: "Which?"}
	return asking, nil
}

var pause, resume = run.Order{Kind: run.PauseOrder}, run.Order{Kind: run.ResumeOrder}

func TestAPauseWaitsForTheBoundaryAndStopsTheClock(t *testing.T) {
	w := newWorld(nil).slowly(trees("visible", "right"))
	w.order(time.Minute, pause)
	w.RegisterDelayedCallback(func() {
		assert.Equal(t, run.Paused, w.recorded.State)
		assert.Equal(t, []string{"visible@visible"}, w.gatesRun)
		assert.Len(t, w.agentTasks, 1)
	}, 100*time.Hour)
	w.order(101*time.Hour, run.Order{Kind: run.ResumeOrder, By: "on call", Raise: run.Limits{Budget: 2 * money.Dollar, Attempts: 1}})
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, 16*time.Minute, s.Elapsed.Duration)
	assert.Equal(t, "$1.90", w.agentTasks[1].Allowance.String())
	assert.Equal(t, 6, s.Limits.Attempts, "no order lowers a limit")
	require.Len(t, s.Revisions, 1)
	assert.Equal(t, "on call", s.Revisions[0].By)
}

func TestOrdersAreObeyedInTheOrderGiven(t *testing.T) {
	w := newWorld(nil).slowly(trees("visible", "right"))
	w.order(time.Minute, resume, pause, resume)
	assert.Equal(t, run.Verified, w.repair(t).Outcome.V)

	w = newWorld(nil).slowly(trees("visible", "right"))
	w.order(time.Minute, pause, resume, pause)
	w.RegisterDelayedCallback(w.CancelWorkflow, time.Hour)
	s := w.repair(t)
	assert.Equal(t, run.Cancelled, s.Outcome.V)
	assert.Len(t, s.Attempts, 1)
	assert.Nil(t, s.Pause)
}

func TestAQuestionWaitsForItsAnswer(t *testing.T) {
	w := newWorld(asksOnce)
	notices := w.notifies(nil)
	approval := w.reply(time.Hour, run.Reply{Request: 1, Decision: run.Approve})
	early := w.reply(2*time.Hour, run.Reply{Request: 2, Decision: run.Answer, Text: "That."})
	w.RegisterDelayedCallback(func() { assert.Equal(t, run.Waiting, w.recorded.State); assert.Len(t, w.agentTasks, 1) }, 3*time.Hour)
	answer := w.reply(23*time.Hour, run.Reply{Request: 1, Decision: run.Answer, Text: "This."})
	s := w.repair(t)
	require.ErrorContains(t, *approval, "it takes an answer")
	require.ErrorContains(t, *early, "waits on request 1, not 2")
	require.NoError(t, *answer)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, 1, *notices)
	assert.Equal(t, 16*time.Minute, s.Elapsed.Duration)
	assert.Equal(t, 23*time.Hour, s.Requests[0].Reply.At.Sub(s.Requests[0].AskedAt))
}

func TestAQuestionThatNobodyAnswersBlocksTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		attend func(*world)
		waits  time.Duration
	}{
		"nobody to ask":            {func(*world) {}, 0},
		"a notify that fails":      {func(w *world) { w.notifies(errors.New("no route")) }, 0},
		"a notify":                 {func(w *world) { w.notifies(nil) }, run.DefaultDeadline},
		"a terminal, all the same": {func(w *world) { w.notifies(errors.New("no route")); w.oversight.Terminal = true }, run.DefaultDeadline},
	} {
		w := newWorld(asksOnce)
		c.attend(w)
		began := w.Now()
		s := w.repair(t)
		assert.Equal(t, run.End(run.Blocked, run.WantsInput), s.Ending, name)
		assert.Equal(t, c.waits, w.Now().Sub(began).Truncate(time.Minute), name)
		assert.False(t, s.Requests[0].Open(), name)
	}
}

func TestADeliveryThatIsNotApprovedHasNoBranch(t *testing.T) {
	for decision, want := range map[run.Decision]run.Ending{
		run.Approve: run.End(run.Verified, ""), run.Deny: run.End(run.Blocked, run.Denied), run.Answer: run.End(run.Blocked, run.WantsInput),
	} {
		w := newWorld(trees("right"))
		w.oversight = run.Oversight{Terminal: true, Approvals: run.Approvals{Delivery: true}}
		w.reply(time.Hour, run.Reply{Request: 1, Decision: decision, Text: "so"})
		s := w.repair(t)
		assert.Equal(t, want, s.Ending)
		assert.Equal(t, decision == run.Approve, s.Branch.V != "")
	}
}

func TestAStepFollowsItsSandboxOnlySoOften(t *testing.T) {
	var queues []string
	w := newWorld(nil)
	w.queue, w.leftover = "q", "base"
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).Return(func(ctx context.Context, _ run.AgentTask) (run.Work, error) {
		queues = append(queues, activity.GetInfo(ctx).TaskQueue)
		return run.Work{}, temporal.NewNonRetryableApplicationError("it is elsewhere", run.ElsewhereError, nil, "other")
	})
	w.ExecuteWorkflow(Repair, w.input())
	assert.Equal(t, run.End(run.Failed, "it is elsewhere"), w.recorded.Ending)
	require.Len(t, queues, 1+maxMoves)
	assert.Equal(t, []string{run.SandboxQueue("q"), run.WorkerQueue("q", "other")}, queues[:2])
}
