package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/workers"
)

func (a *app) pauseCommand() *cobra.Command {
	var now bool
	cmd := a.runCommand(&cobra.Command{
		Use:   "pause RUN",
		Short: "Have a run stop working, until it is resumed",
		Long: `Pause stops a run at its next boundary: when a repair has judged its attempt, or the trials of a
benchmark or an optimisation have ended. Its clock stops, and it spends nothing.

With --now it stops in the middle of them, as Ctrl-C does. A model call in flight is given 30s to
finish, and the agent stands still in its sandbox.`,
		Example: "  proofloop pause k3x7q2ma\n  proofloop pause k3x7q2ma --now",
	}, func(ctx context.Context, v view) error { return a.pause(ctx, v, now) })
	cmd.Flags().BoolVar(&now, "now", false, "do not wait for a boundary, and return once the run has stopped")
	return cmd
}

func (a *app) pause(ctx context.Context, v view, now bool) (err error) {
	if v.Of != "" {
		return v.partOnly()
	}
	if v.State != run.Ended {
		now = now || !v.working // it would never get to a boundary
		if _, _, err := a.reach(ctx, v); err != nil {
			return err
		}
		if err := a.client.Order(ctx, v.ID, run.Order{Kind: run.PauseOrder, By: a.person(ctx, ""), Now: now}); err != nil {
			return err
		}
		var seen bool
		heard := func(v view) bool {
			seen = seen || v.Pause != nil
			return seen && (v.Pause == nil || !now || v.still())
		}
		if v, err = a.steer(ctx, v, role{quiet: true, until: heard}); errors.Is(err, errUnserved) {
			a.tell(err.Error() + ": the first that does will pause the run")
		} else if err != nil {
			return err
		}
	}
	if v, err = a.look(ctx, v.ID); err != nil {
		return err
	}
	a.deliverIfAble(ctx, v)
	return a.result(v, func() {
		switch {
		case v.State == run.Ended:
			a.stdout.line(fmt.Sprintf("run %s has already ended: %s", v.ID, report.Outcome(v.Status)))
		case v.Pause == nil && v.Queue == "":
			a.stdout.line(fmt.Sprintf("run %s has been resumed meanwhile", v.ID))
		case v.Idle():
			a.stdout.line(fmt.Sprintf("paused with %s spent: %s", report.Cost(v.Spend), resumeOrCancel(v.ID)))
		default:
			a.stdout.line(fmt.Sprintf("run %s will pause at its next boundary; --now does not wait for that", v.ID))
		}
	})
}

// interrupt pauses a run for Ctrl-C. If that cannot be done, its worker's stopping does nearly as well.
func (a *app) interrupt(ctx context.Context, v view) {
	const patience = 5 * time.Second
	if v.calling {
		a.tell(fmt.Sprintf("waiting up to %s for the model call in flight; Ctrl-C again gives it up, and counts its worst case as spent",
			text.Duration(gateway.DrainTime)))
	}
	telling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if v.State == run.Ended || a.client.Order(telling, v.ID, run.Order{Kind: run.PauseOrder, By: a.person(ctx, ""), Now: true}) != nil {
		return
	}
	ctx, cancel = context.WithTimeout(ctx, workers.StopTimeout)
	defer cancel()
	for began := time.Now(); ctx.Err() == nil; time.Sleep(a.lookInterval()) {
		v, err := a.look(ctx, v.ID)
		if err != nil || !v.working || v.Pause != nil && v.still() || v.Pause == nil && time.Since(began) > patience {
			return
		}
	}
}
