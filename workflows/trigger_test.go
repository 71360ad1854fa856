package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

// office is the real workflow on fake activities. The wait for a seat takes an hour, and the run another.
type office struct {
	*testsuite.TestWorkflowEnvironment
	did       []string
	moved     string
	failure   string
	elsewhere string
}

func newOffice(outcome run.Outcome, undelivered error) *office {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(quiet)
	o := &office{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment()}
	some := mock.Anything
	note := func(what string) func(mock.Arguments) { return func(mock.Arguments) { o.did = append(o.did, what) } }
	o.RegisterActivity(handle)
	o.OnActivity(handle.VetEvent, some, some).Return(func(_ context.Context, c trigger.Case) (activities.Vetting, error) {
		return activities.Vetting{Case: c}, nil
	})
	o.OnActivity(handle.RevisitEvent, some, some).Return(func(_ context.Context, c trigger.Case) (activities.Vetting, error) {
		return activities.Vetting{Case: c, Why: o.moved}, nil
	})
	o.OnActivity(handle.SeatEvent, some, some).After(time.Hour).Return(trigger.Seat{}, nil)
	o.OnActivity(handle.PlanEventRun, some, some, some).Run(note("plan")).Return("run", nil)
	o.OnActivity(handle.AwaitEventRun, some, some, some).After(time.Hour).Return(trigger.Result{Fate: trigger.Ran, Ending: run.End(outcome, "why")}, nil)
	o.OnRequestCancelExternalWorkflow(some, "run", "").Run(note("cancel")).Return(nil)
	o.OnActivity(handle.TellSuperseded, some, some).Run(note("tell")).Return(nil)
	o.OnActivity(handle.HandOverEvent, some, some, some).Run(note("deliver")).Return(trigger.Result{Fate: trigger.Ran}, undelivered)
	o.OnActivity(handle.CloseEvent, some, some, some, some).Run(note("close")).Return(func(_ context.Context, _ trigger.Case, _ trigger.Result, failure string) (string, error) {
		o.failure = failure
		return o.elsewhere, nil
	})
	return o
}

func TestASupersededEventDeliversNothing(t *testing.T) {
	for name, c := range map[string]struct {
		kind   trigger.Kind
		after  time.Duration
		signal bool
		want   []string
	}{
		"in the queue":       {trigger.Failure, 30 * time.Minute, true, []string{"close"}},
		"at work":            {trigger.Failure, 90 * time.Minute, true, []string{"plan", "cancel", "close"}},
		"with no word of it": {trigger.Comment, 90 * time.Minute, false, []string{"plan", "tell", "close"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOffice(run.Verified, nil)
			o.RegisterDelayedCallback(func() {
				if o.moved = "a newer commit"; c.signal {
					o.SignalWorkflow(trigger.MovedSignal, nil)
				}
			}, c.after)
			o.ExecuteWorkflow(Trigger, TriggerInput{Kind: c.kind})
			assert.Equal(t, c.kind == trigger.Failure, temporal.IsCanceledError(o.GetWorkflowError()), "whether its id may be used again")
			assert.Equal(t, c.want, o.did)
			assert.Empty(t, o.failure)
		})
	}
}

func TestAnEventThatFailsElsewhereAsItGivesWayBeginsAgain(t *testing.T) {
	o := newOffice(run.Verified, nil)
	o.moved, o.elsewhere = "the branch is gone", "main"
	o.ExecuteWorkflow(Trigger, TriggerInput{Kind: trigger.Failure})
	assert.True(t, workflow.IsContinueAsNewError(o.GetWorkflowError()))
}

func TestASignalAloneSupersedesNothing(t *testing.T) {
	o := newOffice(run.Verified, nil)
	o.RegisterDelayedCallback(func() { o.SignalWorkflow(trigger.MovedSignal, nil) }, 90*time.Minute)
	o.ExecuteWorkflow(Trigger, TriggerInput{Kind: trigger.Failure})
	require.NoError(t, o.GetWorkflowError())
	assert.Equal(t, []string{"plan", "deliver", "close"}, o.did)
}

func TestACancelledEventCancelsItsRunAndIsNoFailure(t *testing.T) {
	o := newOffice(run.Cancelled, nil)
	o.RegisterDelayedCallback(o.CancelWorkflow, 90*time.Minute)
	o.ExecuteWorkflow(Trigger, TriggerInput{})
	require.NoError(t, o.GetWorkflowError(), "or its id could be used again")
	assert.Equal(t, []string{"plan", "cancel", "close"}, o.did)
	assert.Empty(t, o.failure)
}

func TestAnEventIsKeptIfItsRunOrItsDeliveryFails(t *testing.T) {
	for want, o := range map[string]*office{"its run failed: why": newOffice(run.Failed, nil), "refused": newOffice(run.Verified, errors.New("refused"))} {
		o.ExecuteWorkflow(Trigger, TriggerInput{})
		require.Error(t, o.GetWorkflowError())
		assert.Equal(t, want, o.failure)
	}
}
