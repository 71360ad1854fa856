package workflows

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// world is the real workflow on fake activities. A tree's first word is the gate that refuses it, and its
// length is the size of its change.
type world struct {
	*testsuite.TestWorkflowEnvironment
	agentTasks []run.AgentTask
	gates      []run.GateStep
	gatesRun   []string
	recorded   run.Status
	released   bool
	leftover   string // the tree of an attempt that breaks off
	unsignable error
	oversight  run.Oversight
	queue      string

	recipe   run.Recipe
	grill    *run.Grill
	tactics  run.Tactics
	ladder   []run.Rung
	prepared run.Prepared // its Route and Partition
	statuses sync.Map     // by digest
	mu       sync.Mutex   // for activities that run side by side
}

func newWorld(agent func(run.AgentTask) (run.Work, error)) *world {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(quiet)
	w := &world{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), leftover: "hidden"}
	w.RegisterActivity(do)
	w.RegisterWorkflow(Attempt)
	w.RegisterWorkflow(Review)
	w.ladder = []run.Rung{{Priced: true}, {Priced: true}}
	w.gates = []run.GateStep{{Name: "protected"}, {Name: "visible", Applies: true}, {Name: "hidden", Applies: true}}
	w.OnActivity(do.Prepare, mock.Anything, mock.Anything).Return(func(context.Context, run.Task) (run.Prepared, error) {
		w.prepared.Base, w.prepared.Gates = run.Baseline{Failing: []string{"check"}, Distance: evidence.Distance{Failing: 2}, Failure: "failure"}, w.gates
		return w.prepared, nil
	})
	w.OnActivity(do.Expect, mock.Anything, mock.Anything).Return(store.Digest("expected"), nil)
	if agent != nil {
		w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).Return(func(_ context.Context, task run.AgentTask) (run.Work, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.agentTasks = append(w.agentTasks, task)
			return agent(task)
		})
	}
	w.OnActivity(do.RunGate, mock.Anything, mock.Anything).Return(w.gate)
	w.OnActivity(do.Salvage, mock.Anything, mock.Anything).Return(func(context.Context, run.Task) (run.Work, error) { return work(w.leftover, 30), nil })
	w.OnActivity(do.Release, mock.Anything, mock.Anything).Return(func(context.Context, string) error { w.released = true; return nil })
	w.OnActivity(do.Seal, mock.Anything, mock.Anything).Return(func(_ context.Context, s run.Status) (string, error) {
		return "receipt of " + string(s.Outcome.V), w.unsignable
	})
	w.OnActivity(do.Record, mock.Anything, mock.Anything, mock.Anything).Return(func(_ context.Context, s run.Status, _ store.Fence) (store.Digest, error) {
		digest := store.Digest(fmt.Sprintf("%p", &s))
		w.recorded = s
		w.statuses.Store(digest, &s)
		return digest, nil
	})
	w.OnActivity(do.Recall, mock.Anything, mock.Anything).Return(func(_ context.Context, digest store.Digest) (run.Status, error) {
		s, _ := w.statuses.Load(digest)
		return *s.(*run.Status), nil
	})
	w.OnActivity(do.Dismiss, mock.Anything, mock.Anything).Return(nil)
	w.OnActivity(do.Measure, mock.Anything, mock.Anything).Return(func(_ context.Context, task run.TreesTask) (int, error) { return len(task.Trees[0].ID), nil })
	return w
}

func (w *world) gate(_ context.Context, task run.GateTask) (evidence.Record, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.gatesRun = append(w.gatesRun, task.Candidate.ID+"@"+task.Gate)
	record := evidence.Record{Name: task.Gate, Tree: task.Candidate.ID, Result: evidence.Pass}
	switch name, _, _ := strings.Cut(task.Candidate.ID, " "); name {
	case task.Gate:
		record.Result, record.Distance.Failing = evidence.Fail, 1
	case "doubtful":
		record.Result, record.Findings = evidence.Inconclusive, []evidence.Finding{{Weight: evidence.Doubt}}
		if task.Gate == "visible" {
			record = evidence.Record{Tree: task.Candidate.ID, Result: evidence.Pass}
		}
	case "elsewhere":
		record.Tree = "right"
	case "unjudgeable":
		return record, errors.New("the engine is down")
	case "endless":
		return record, temporal.NewNonRetryableApplicationError("time is up", run.TimeUpError, nil)
	}
	return record, nil
}

func work(tree string, cents money.USD) run.Work {
	return run.Work{
		Tree: run.Known(tree), Change: store.Digest(tree),
		Spend: run.Spend{Cost: cents * money.Dollar / 100}, Duration: run.Seconds{Duration: 8 * time.Minute},
	}
}

func trees(names ...string) func(run.AgentTask) (run.Work, error) {
	return func(task run.AgentTask) (run.Work, error) { return work(names[task.Attempt-1], 10), nil }
}

func (w *world) input() RepairInput {
	return RepairInput{
		ID: "r", BaseTree: "base", Ladder: w.ladder, Tactics: w.tactics, Recipe: w.recipe, Grill: w.grill, Oversight: w.oversight, Queue: w.queue,
		Limits: run.Limits{
			Attempts: 6, Budget: money.Dollar,
			AttemptTimeout: run.Seconds{Duration: 10 * time.Minute}, RunTimeout: run.Seconds{Duration: 30 * time.Minute},
		},
	}
}

// repair returns what a user would see, which is the same in the store and in the query.
func (w *world) repair(t *testing.T) (s RepairResult) {
	w.ExecuteWorkflow(Repair, w.input())
	s = w.status(t)
	assert.Equal(t, w.recorded, s)
	assert.Equal(t, run.Ended, s.State)
	assert.True(t, w.released)
	if w.unsignable == nil {
		assert.Equal(t, "receipt of "+string(s.Outcome.V), s.Receipt.V)
	}
	return s
}

func (w *world) status(t *testing.T) (s RepairResult) {
	answer, err := w.QueryWorkflow("status")
	require.NoError(t, err)
	require.NoError(t, answer.Get(&s))
	return s
}

func TestARunIsVerifiedOnlyByEveryGate(t *testing.T) {
	w := newWorld(trees("visible", "hidden", "visible", "right"))
	s := w.repair(t)
	require.NoError(t, w.GetWorkflowError())
	assert.Equal(t, run.End(run.Verified, ""), s.Ending)
	assert.Equal(t, []string{"right", "proofloop/r", "$0.40"}, []string{s.Tree.V, s.Branch.V, s.Cost.String()})
	assert.Equal(t, []string{"visible@visible", "hidden@visible", "hidden@hidden", "right@visible", "right@hidden"}, w.gatesRun)
	assert.Equal(t, run.Repeated, s.Attempts[2].Result)

	last := w.agentTasks[3]
	assert.Equal(t, "$0.70", last.Allowance.String(), "an attempt is granted what is left")
	assert.Equal(t, 6*time.Minute, last.Time.Duration)
}

func TestAFaultOfTheInfrastructureUsesNoAttempt(t *testing.T) {
	faults := 3
	w := newWorld(func(run.AgentTask) (run.Work, error) {
		if faults--; faults >= 0 {
			return run.Work{}, errors.New("the engine is down")
		}
		return work("right", 10), nil
	})
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Len(t, s.Attempts, 1)
}

func TestARunThatBreaksKeepsWhatWasPaidFor(t *testing.T) {
	for name, c := range map[string]struct {
		agent      func(run.AgentTask) (run.Work, error)
		ending     run.Ending
		tree, cost string
	}{
		"in an attempt": {
			func(run.AgentTask) (run.Work, error) { return run.Work{}, errors.New("the provider is down") },
			run.End(run.Failed, "the provider is down"), "hidden", "$0.30",
		},
		"in a gate":       {trees("unjudgeable"), run.End(run.Failed, "the engine is down"), "unjudgeable", "$0.10"},
		"by a slow check": {trees("endless"), run.End(run.BudgetExhausted, run.OutOfTime), "endless", "$0.10"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.agent)
			s := w.repair(t)
			assert.Equal(t, c.ending, s.Ending)
			assert.Equal(t, c.ending.Outcome.V == run.Failed, w.GetWorkflowError() != nil)
			assert.Equal(t, []string{c.tree, "", c.cost}, []string{s.Tree.V, s.Branch.V, s.Cost.String()})
			assert.Equal(t, run.NotAccepted, s.Attempts[0].Result)
		})
	}
}

func TestAFixIsVerifiedThoughItsAttemptBrokeOff(t *testing.T) {
	w := newWorld(func(run.AgentTask) (run.Work, error) { return run.Work{}, errors.New("the provider is down") })
	w.leftover = "right"
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, []string{"right@visible", "right@hidden"}, w.gatesRun)
}

func TestARunThatCannotBeSignedKeepsItsResult(t *testing.T) {
	w := newWorld(trees("right"))
	w.unsignable = errors.New("the key is unreadable")
	s := w.repair(t)
	require.NoError(t, w.GetWorkflowError())
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Empty(t, s.Receipt.V)
}

func TestCancel(t *testing.T) {
	w := newWorld(nil)
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).After(9*time.Minute).Return(run.Work{}, temporal.NewCanceledError())
	w.RegisterDelayedCallback(func() {
		assert.Equal(t, run.Running, w.status(t).State)
		assert.Equal(t, 1, w.status(t).Current.N)
		w.CancelWorkflow()
	}, time.Minute)
	s := w.repair(t)
	assert.True(t, temporal.IsCanceledError(w.GetWorkflowError()))
	assert.Equal(t, run.End(run.Cancelled, ""), s.Ending)
	assert.Equal(t, "$0.30", s.Cost.String())
	assert.Empty(t, w.gatesRun)
}
