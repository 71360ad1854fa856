package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

// proceed takes a run that has not ended to its end: as its worker, in the background, or, if it
// has a worker already, by watching.
func (a *app) proceed(ctx context.Context, client *workers.Client, v view, detach bool) error {
	id := v.ID
	link, err := client.Start(ctx, v.Submission)
	if err != nil {
		return err
	}
	a.tell(fmt.Sprintf("run %s · %s", id, report.Terms(v.Status)))
	a.tell("timeline: " + link)
	if detach {
		return a.detach(ctx, id)
	}
	v, err = a.work(ctx, client, id, false)
	if ctx.Err() != nil {
		if v, err = a.look(context.WithoutCancel(ctx), id); err != nil {
			return err
		}
		return errors.Join(fmt.Errorf("interrupted with %s spent: %s", report.Cost(v.Spend), resumeOrCancel(id)), a.keepPartial(context.WithoutCancel(ctx), v))
	} else if err != nil {
		return err
	}
	return a.conclude(ctx, v)
}

// work is the run's worker until its workflow closes, unless another process is.
func (a *app) work(ctx context.Context, client *workers.Client, id string, windDown bool) (view, error) {
	release, err := background.Hold(ctx, a.workerLock(id))
	if errors.Is(err, background.ErrHeld) {
		return a.follow(ctx, id, nil)
	} else if err != nil {
		return view{}, err
	}
	defer release()
	backend, err := sandbox.NewDocker()
	if err != nil {
		return view{}, err
	}
	defer backend.Close()
	stop, err := client.Serve(ctx, id, a.store, backend, windDown)
	if err != nil {
		return view{}, err
	}
	defer stop()

	var closedBy, waitErr error
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		closedBy, waitErr = client.Wait(ctx, id)
	}()
	v, err := a.follow(ctx, id, closed)
	if ctx.Err() != nil && v.calling {
		a.tell(fmt.Sprintf("waiting up to %s for the model call in flight; Ctrl-C again gives it up, and counts its worst case as spent",
			text.Duration(gateway.DrainTime)))
	}
	switch {
	case err != nil, v.State == run.Ended:
		return v, err
	case waitErr != nil:
		return v, fmt.Errorf("%w; %s", waitErr, resumeOrCancel(id))
	}
	v.Worker = false
	return v, a.bury(ctx, client, backend, v.Status, fmt.Sprintf("its workflow was closed: %v", closedBy))
}

// detach leaves the run to `proofloop resume` in the background, with this shell's keys.
func (a *app) detach(ctx context.Context, id string) error {
	log := a.home.Run(id, "worker.log")
	exited, err := background.Start(log, append(os.Environ(), home.Env+"="+string(a.home)), "resume", id)
	if err != nil {
		return fmt.Errorf("start the worker: %w", err)
	}
	for gone := false; ; {
		v, err := a.look(ctx, id)
		switch {
		case err != nil:
			return err
		case v.State == run.Ended:
			return a.conclude(ctx, v)
		case v.Worker:
			a.tell(fmt.Sprintf("working in the background: follow it with `proofloop watch %s`", id))
			return a.result(v, func() { a.stdout.line(id) })
		case gone:
			return fmt.Errorf("the worker did not start: see %s", log)
		}
		select {
		case <-time.After(background.Poll):
		case <-exited:
			gone = true
		}
	}
}

// result prints a value as JSON if that was asked for, and otherwise calls plain.
func (a *app) result(value any, plain func()) error {
	if a.json {
		return a.stdout.encode(value)
	}
	plain()
	return nil
}
