package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tidy"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

// role is what a command is to the run that it waits for.
type role struct {
	// clerk means that it only lets the workflow hear what it has been told, and starts no agent.
	clerk bool
	quiet bool            // it shows no progress
	until func(view) bool // nil: the run's end
	// interrupted is called on Ctrl-C, while the run still has its worker.
	interrupted func(view)
}

// work waits for a run, and is its worker meanwhile, unless another process or a fleet is.
func (a *app) work(ctx context.Context, v view, r role) (view, error) {
	var backend sandbox.Backend
	if v.Queue == "" {
		release, err := background.Hold(ctx, a.home.WorkerLock(v.ID))
		if errors.Is(err, background.ErrHeld) {
			background.Wake(a.home.WorkerLock(v.ID))
			return a.follow(ctx, v.ID, r, nil)
		} else if err != nil {
			return v, err
		}
		defer release()
		if backend, err = sandbox.NewDocker(); err != nil {
			return v, err
		}
		defer backend.Close()
		stop, err := a.serveRun(ctx, v.ID, backend, r.clerk)
		if err != nil {
			return v, err
		}
		defer stop()
	}

	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	var closedBy, waitErr error
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		closedBy, waitErr = a.client.Wait(waiting, v.ID)
	}()
	now, err := a.follow(ctx, v.ID, r, closed)
	switch {
	case err != nil, now.State == run.Ended, r.until != nil && r.until(now):
		return now, err
	case waitErr != nil:
		return now, fmt.Errorf("%w; %s", waitErr, resumeOrCancel(v.ID))
	case now.Reopening().N != v.Reopening().N: // by somebody else, so it is the last workflow that has closed
		return now, fmt.Errorf("run %s has ended and been reopened: `proofloop watch %[1]s` follows it", v.ID)
	}
	now.working, now.Worker = false, new(false)
	return now, a.bury(ctx, backend, now.Status, run.End(run.Failed, fmt.Sprint(workflowClosed, closedBy)))
}

// serveRun also removes the home's orphans, among them what this run's last worker left.
func (a *app) serveRun(ctx context.Context, id string, backend sandbox.Backend, clerk bool) (stop func(), err error) {
	const patience = 5 * time.Second // an engine that does not answer is for the run to find
	yard := tidy.Yard{Home: a.home, Store: a.store, Backend: backend, Own: id}
	listing, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listed, _ := yard.Sandboxes(listing)
	halt := a.haltFor(resumeOrCancel(id))
	stopServing, err := a.client.Serve(ctx, id, workers.Means{Store: a.store, Backend: backend, Halt: halt}, clerk)
	if err != nil {
		return nil, err
	}
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		_, _ = yard.Reap(ctx, listed) // `proofloop gc` says why, if any is left
	}()
	stopMinding := a.mindDisk(halt)
	return func() { stopServing(); stopMinding(); <-reaped }, nil
}

// haltFor gives a function that ends this process at once, which any run survives.
func (a *app) haltFor(next string) func(error) {
	return func(cause error) {
		a.halting.Do(func() {
			fmt.Fprintf(os.Stderr, "\nproofloop: %s\nNothing is lost. Free some space, as `proofloop gc` may; then %s\n", text.Safe(cause.Error()), next)
			os.Exit(int(exitCouldNotRun))
		})
	}
}

// mindDisk halts when the disk is full. The embedded server would only wait for room, and say nothing.
func (a *app) mindDisk(halt func(error)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ctx.Err() == nil {
			if err := a.home.CheckRoom(); err != nil {
				halt(err)
			}
			time.Sleep(time.Second)
		}
	}()
	return stop
}

// steer has a run's workflow act on what it has been told, until done. Where it has no worker, this process
// stands in as a clerk. It gives errUnserved if the run is a fleet's, and no worker of that answers.
func (a *app) steer(ctx context.Context, v view, r role) (_ view, err error) {
	ctx, unserved := context.WithCancelCause(ctx)
	defer unserved(nil)
	if v.Queue != "" {
		go func() {
			for a.client.Served(ctx, v.ID) {
				time.Sleep(2 * time.Second)
			}
			unserved(errUnserved)
		}()
	}
	now := v
	for r.clerk = true; err == nil && now.State != run.Ended && (r.until == nil || !r.until(now)); { // again, if the worker that it was left to dies
		now, err = a.work(ctx, now, r)
	}
	if err != nil {
		return now, cmp.Or(context.Cause(ctx), err)
	}
	return now, nil
}

var errUnserved = errors.New("no worker of its fleet answers")
