package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/telemetry"
)

// course is how a command goes on with a run.
type course struct {
	detach bool
	// background is for the process that --detach leaves. It gives no order: the one that started it has.
	background bool
	raise      run.Limits
	by         string
}

// proceed takes a run that has not ended to its end: as its worker, in the background, or by watching the
// worker that it has. One that is paused is told to go on.
func (a *app) proceed(ctx context.Context, v view, c course) (err error) {
	telemetry.Tag(ctx, v.ID)
	link, started, err := a.reach(ctx, v)
	if err != nil {
		return err
	}
	if !started && !c.background {
		order := run.Order{Kind: run.ResumeOrder, By: a.person(ctx, c.by), Raise: c.raise}
		if terminal := a.attended(); terminal || !v.working {
			order.Terminal = &terminal
		}
		if err := a.client.Order(ctx, v.ID, order); err != nil {
			return err
		}
		v.Obey(order, time.Now())
	}
	a.tell(fmt.Sprintf("run %s · %s", v.ID, report.Terms(v.Status)))
	a.tell("timeline: " + link)
	if v.Approvals.Any() && !v.Attended() {
		a.tell("warning: with no terminal and no notify, whatever needs approval will end the run blocked")
	}
	if c.detach {
		return a.detach(ctx, v)
	}
	now, err := a.work(ctx, v, role{interrupted: func(v view) { a.interrupt(context.WithoutCancel(ctx), v) }})
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
		if now, err = a.look(ctx, v.ID); err != nil || now.State != run.Ended {
			return errors.Join(err, a.stopped(ctx, now))
		}
	} else if err != nil {
		return err
	}
	return a.conclude(ctx, now)
}

// reach makes sure that a run has a workflow to be told something. Its submitter may have been killed before it
// got that far, and a later resume would start one that had heard nothing.
func (a *app) reach(ctx context.Context, v view) (link string, started bool, err error) {
	if err := a.connect(ctx); err != nil {
		return "", false, err
	}
	if link, started, err = a.client.Start(ctx, v.Status); err == nil && !started && !v.working {
		err = a.client.Unstick(ctx, v.ID)
	}
	return link, started, err
}

// stopped is the error of a command that was interrupted.
func (a *app) stopped(ctx context.Context, v view) error {
	if v.Status == nil {
		return nil
	}
	how := "interrupted"
	if v.Pause != nil {
		how = "interrupted, and paused"
	} else if v.Queue != "" {
		how = "interrupted, but not seen to pause,"
	}
	return errors.Join(fmt.Errorf("%s with %s spent: %s", how, report.Cost(v.Spend), resumeOrCancel(v.ID)), a.keepPartial(ctx, v))
}

// detach leaves the run to its fleet, or to `proofloop resume` in the background, with this shell's keys.
func (a *app) detach(ctx context.Context, v view) (err error) {
	const patience = 5 * time.Second // for the run to show that it has heard
	id, log := v.ID, a.home.Run(v.ID, "worker.log")
	var exited <-chan struct{}
	if background.Wake(a.home.WorkerLock(id)); !v.working && v.Queue == "" {
		env := append(os.Environ(), home.Env+"="+string(a.home.Root()), "TRACEPARENT="+telemetry.Parent(ctx))
		if exited, err = background.Start(log, env, "resume", id, "--background"); err != nil {
			return fmt.Errorf("start the worker: %w", err)
		}
	}
	for gone, began, revisions := false, time.Now(), len(v.Revisions); ; {
		v, err := a.look(ctx, id)
		switch {
		case err != nil:
			return err
		case v.State == run.Ended:
			return a.conclude(ctx, v)
		case v.working && (v.Pause == nil && v.State != run.Paused && len(v.Revisions) >= revisions || time.Since(began) > patience):
			a.tell(fmt.Sprintf("working in the background: follow it with `proofloop watch %s`", id))
			return a.result(v, func() { a.stdout.line(id) })
		case gone && !v.working:
			return fmt.Errorf("the worker did not start: see %s", log)
		case exited == nil && !v.working:
			return fmt.Errorf("run %s has just lost its worker: %s", id, resumeOrCancel(id))
		}
		select {
		case <-time.After(a.lookInterval() / 10):
		case <-exited:
			gone, exited = true, nil
		}
	}
}
