// Package activities holds the effects of a run, one to a method. Each takes digests, never paths
// of a host, so any worker with the store can run it; and each is safe to run twice.
//
// Its names are exported for the workflows and the worker, not for other programs.
package activities

import (
	"context"
	"net/http"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/harbor/berth"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// afterlife is how long past its step's time a sandbox waits for a worker that died.
const afterlife = time.Hour

// Activities holds what the effects need.
type Activities struct {
	Home    home.Home
	Store   *store.Store
	Backend sandbox.Backend
	Spares  *workspace.Spares
	Yard    *berth.Yard
	Getenv  func(string) string
	Models  func(endpoint plan.Endpoint, id string, gateway http.RoundTripper) chat.Model

	// Worker names one of a fleet. A run's own has no name.
	Worker string
	// Grace is how long a step goes on once its worker has been told to stop.
	Grace time.Duration
	// Halt ends the worker as a kill would, and does not return. It is for a full disk, where to report a
	// failure would use up a run's tries, and then end it.
	Halt func(error)
}

// HeartbeatInterval is also how soon an activity hears that its run was cancelled. A fleet's is longer,
// because a namespace takes only so many calls a second.
func HeartbeatInterval(fleet bool) time.Duration {
	if fleet {
		return time.Second
	}
	return 400 * time.Millisecond
}

func (a *Activities) interval() time.Duration { return HeartbeatInterval(a.Worker != "") }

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
	err := a.beating(ctx, func(ctx context.Context) error {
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
	return a.failure(ctx, err)
}

// beating does work that spends nothing, with a heartbeat, until its worker stops.
func (a *Activities) beating(ctx context.Context, work func(context.Context) error, details ...any) error {
	working, stop := context.WithCancel(ctx)
	defer stop()
	a.onWorkerStop(working, stop)
	// Not with working: the SDK sends a held heartbeat later, and cancels the activity if its context has ended.
	defer every(a.interval(), func() { activity.RecordHeartbeat(ctx, details...) })()
	return work(working)
}

// onWorkerStop calls f if the worker begins to stop, and its grace runs out, before ctx ends. There is then
// still time to save and to hand the activity back.
func (a *Activities) onWorkerStop(ctx context.Context, f func()) {
	stopping := activity.GetWorkerStopChannel(ctx)
	go func() {
		select {
		case <-stopping:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(a.Grace):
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
