// Package activities holds the effects of a run, one to a method. Each takes digests, never paths
// of a host, so any worker with the store can run it; and each is safe to run twice.
//
// Its names are exported for the workflows and the worker, not for other programs.
package activities

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/harbor/berth"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// heartbeatInterval is also how soon an activity hears that its run was cancelled.
	heartbeatInterval = 400 * time.Millisecond
	// afterlife is how long past its step's time a sandbox waits for a worker that died.
	afterlife = time.Hour
)

// Activities holds what the effects need.
type Activities struct {
	Home    home.Home
	Store   *store.Store
	Backend sandbox.Backend
	Spares  *workspace.Spares
	Yard    *berth.Yard
	Getenv  func(string) string
	Models  func(endpoint plan.Endpoint, id string, gateway http.RoundTripper) chat.Model
}

// site loads what a step needs to make sandboxes.
func (a *Activities) site(ctx context.Context, task run.Task) (*workspace.Site, error) {
	p, err := plan.Load(ctx, a.Store, task.Plan)
	if err != nil {
		return nil, err
	}
	site := &workspace.Site{
		Backend: a.Backend, Spares: a.Spares, Store: a.Store, Plan: p, Getenv: a.Getenv,
		Home: a.Home.ID(), Run: task.Run, Of: task.Of, Attempt: task.Attempt, Lifetime: task.Time.Duration + afterlife,
	}
	if p.Base.ID != "" { // a Harbor task has no tree, and nor has a proposer
		site.Source, err = tree.Open(ctx, a.Store, p.Base)
	}
	return site, err
}

// check runs a step that has nothing to save, within its time, and with a heartbeat.
func (a *Activities) check(ctx context.Context, task run.Task, step func(context.Context, *workspace.Site) error) error {
	var timeUp bool
	err := beating(ctx, func(ctx context.Context) error {
		timed, cancel := context.WithTimeout(ctx, task.Time.Duration)
		defer cancel()
		site, err := a.site(timed, task)
		if err == nil {
			err = step(timed, site)
		}
		timeUp = err != nil && ctx.Err() == nil && timed.Err() != nil
		return err
	})
	if timeUp {
		return temporal.NewNonRetryableApplicationError("the run's time is up", run.TimeUpError, nil)
	}
	return failure(ctx, err)
}

// beating does work that spends nothing, with a heartbeat, until its worker stops.
func beating(ctx context.Context, work func(context.Context) error, details ...any) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	onWorkerStop(working, stop)
	// Not with working: the SDK sends a held heartbeat later, and cancels the activity if its context has ended.
	defer every(heartbeatInterval, func() { activity.RecordHeartbeat(ctx, details...) })()
	return work(working)
}

// failure tells Temporal whether an error is worth another try.
func failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case temporal.IsCanceledError(context.Cause(ctx)):
		return context.Cause(ctx)
	}
	message := text.Clip(text.Safe(err.Error()), 3000) // a history keeps at most 4 KiB of it
	switch {
	case fault.IsBadInput(err), errors.Is(err, sandbox.ErrInvalid):
		return temporal.NewNonRetryableApplicationError(message, run.BadInputError, nil)
	case fault.IsPermanent(err), errors.Is(err, store.ErrNotFound):
		return temporal.NewNonRetryableApplicationError(message, "Permanent", nil)
	case errors.Is(err, sandbox.ErrRefused):
		return temporal.NewApplicationError(message, run.SpoiledError)
	default:
		outage, _ := errors.AsType[gateway.Outage](err)
		return temporal.NewApplicationErrorWithOptions(message, "Infrastructure", temporal.ApplicationErrorOptions{NextRetryDelay: outage.RetryAfter})
	}
}

// onWorkerStop calls f if the worker begins to stop before ctx ends, which is while there is still
// time to save and to hand the activity back.
func onWorkerStop(ctx context.Context, f func()) {
	stopping := activity.GetWorkerStopChannel(ctx)
	go func() {
		select {
		case <-stopping:
			f()
		case <-ctx.Done():
		}
	}()
}

// every calls f at each interval. No call is under way once stop has returned.
func every(interval time.Duration, f func()) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-quit:
				return
			case <-time.After(interval):
				f()
			}
		}
	}()
	return func() { close(quit); <-done }
}
