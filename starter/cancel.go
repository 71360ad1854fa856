package starter

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

func (a *app) cancelCommand() *cobra.Command {
	return a.runCommand(&cobra.Command{
		Use:   "cancel RUN",
		Short: "End a run, stop its agent and remove its sandboxes",
		Long: `Cancel ends a run for good, whether or not it has a worker, and returns once it has ended.
The run keeps its best candidate for diff.`,
		Example: "  proofloop cancel k3x7q2ma",
	}, a.cancel)
}

func (a *app) cancel(ctx context.Context, v view) (err error) {
	if v.Of != "" {
		return v.partOnly()
	}
	if v.State == run.Ended {
		a.tell("run " + v.ID + " has already ended")
	} else if v, err = a.end(ctx, v); err != nil {
		return err
	}
	if err := errors.Join(a.deliver(ctx, v.Status), a.keepPartial(ctx, v)); err != nil {
		return err
	}
	return a.result(v, func() { a.stdout.summary(report.Summarize(v.Status)) })
}

func (a *app) end(ctx context.Context, v view) (view, error) {
	if _, _, err := a.reach(ctx, v); err != nil {
		return v, err
	}
	if err := a.client.Cancel(ctx, v.ID); err != nil {
		return v, err
	}
	now, err := a.steer(ctx, v, role{})
	if !errors.Is(err, errUnserved) {
		a.outlastWorker(ctx, now)
		return now, err
	}
	a.tell(err.Error() + ", so the run is ended from here")
	if err := a.client.Terminate(ctx, v.ID, "it was cancelled, and had no worker"); err != nil {
		return v, err
	}
	if v, err = a.look(ctx, v.ID); err != nil || v.State == run.Ended {
		return v, err
	}
	v.Worker = new(false)
	return v, a.bury(ctx, nil, v.Status, run.End(run.Cancelled, ""))
}

// outlastWorker waits for another process that was the run's worker, which removes its sandboxes as it leaves.
func (a *app) outlastWorker(ctx context.Context, v view) {
	const patience = 10 * time.Second
	for began := time.Now(); v.State == run.Ended && background.Held(a.home.WorkerLock(v.ID)) && ctx.Err() == nil && time.Since(began) < patience; {
		time.Sleep(background.Poll)
	}
}
