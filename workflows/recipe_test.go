package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// reads has each reviewer and grill give one reply, for five cents.
func (w *world) reads(err error, findings ...run.Objection) (tasks *[]run.AgentTask) {
	tasks = new([]run.AgentTask)
	w.OnActivity(do.RunReviewer, mock.Anything, mock.Anything).Return(func(_ context.Context, task run.AgentTask) (run.Opinion, error) {
		*tasks = append(*tasks, task)
		return run.Opinion{Objections: findings, Spend: run.Spend{Cost: money.Dollar / 20}}, err
	})
	return tasks
}

func TestHealHasEachPhaseReviewedOnceAndValidatesTheLast(t *testing.T) {
	w := newWorld(func(task run.AgentTask) (run.Work, error) {
		done := work([]string{"tested", "visible", "untangled", "untangled"}[task.Attempt-1], 10)
		done.Duration.Duration = time.Minute
		return done, nil
	})
	w.recipe, w.gates = run.Heal, append(w.gates, council.Gate)
	w.tactics.Council = &run.Council{Reviewers: []run.Reviewer{{Name: "behaviour", Weight: 1}}, Timeout: run.Seconds{Duration: time.Minute}}
	reviews := w.reads(nil)
	s := w.repair(t)
	assert.Equal(t, run.End(run.Verified, ""), s.Ending)
	assert.Equal(t, []string{"untangled", "$0.50"}, []string{s.Tree.V, s.Cost.String()})
	assert.Len(t, *reviews, 2)
	assert.Equal(t, []string{"untangled@visible", "untangled@hidden", "untangled@visible", "untangled@hidden"}, w.gatesRun[3:])
	assert.Equal(t, []run.Stage{
		{Phase: run.Capture, State: run.Done}, {Phase: run.Stabilise, State: run.Done, Attempt: 1}, {Phase: run.Isolate, State: run.Done, Attempt: 3},
		{Phase: run.Modernise, State: run.Unchanged, Attempt: 4}, {Phase: run.Validate, State: run.Done, Attempt: 5},
	}, s.Stages)
}

func grilledWorld() *world {
	w := newWorld(trees("visible", "right"))
	w.grill = &run.Grill{Priced: true, Timeout: run.Seconds{Duration: time.Minute}}
	return w
}

var assumption = run.Objection{ID: "grill-1", Severity: "high", Message: "Halves round up."}

func TestTheGrillIsPaidOnceAndFirstFromTheOneBudget(t *testing.T) {
	w := grilledWorld()
	grillings := w.reads(nil, assumption)
	s := w.repair(t)
	require.Len(t, *grillings, 1)
	assert.Equal(t, []string{"base", "$0.20"}, []string{(*grillings)[0].Reviews.ID, (*grillings)[0].Allowance.String()})
	assert.Equal(t, "$0.95", w.agentTasks[0].Allowance.String())
	assert.Equal(t, []money.USD{money.Dollar / 4, money.Dollar / 4}, []money.USD{s.Cost, s.Counted().Cost})
	assert.Empty(t, s.Requests, "nobody is there to ask")
}

func TestAGrillThatBreaksIsChargedAndUnread(t *testing.T) {
	w := grilledWorld()
	w.reads(errors.New("the provider is down"))
	s := w.repair(t)
	assert.Equal(t, []string{"the provider is down", "$0.30"}, []string{s.Grilling.Unread, s.Grilling.Cost.String()})
}

func TestAssumptionsArePutToAPersonBeforeAnyWork(t *testing.T) {
	for decision, attempts := range map[run.Decision]int{run.Approve: 2, run.Deny: 0, "": 2} {
		w := grilledWorld()
		w.oversight.Terminal = true
		w.reads(nil, assumption)
		w.RegisterDelayedCallback(func() {
			assert.Empty(t, w.agentTasks)
			if decision != "" {
				w.UpdateWorkflowNoRejection(run.ReplyUpdate, "", t, run.Reply{Request: 1, Decision: decision, Signature: run.Signature{By: "owner"}})
			}
		}, time.Hour)
		s := w.repair(t)
		assert.Len(t, s.Requests, 1)
		assert.Len(t, s.Attempts, attempts)
		assert.Equal(t, decision == run.Approve, s.Acknowledgement() != nil)
		assert.Equal(t, decision == run.Deny, s.Ending == run.End(run.Blocked, run.Denied))
	}
}
