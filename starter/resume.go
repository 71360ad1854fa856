package starter

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

func (a *app) resumeCommand() *cobra.Command {
	var detach bool
	cmd := a.runCommand(&cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run whose worker was stopped or killed",
		Long: `Resume becomes the worker of a run that has lost its own, with this shell's keys. The run
goes on from its last step, and what it has spent still counts against its budget.`,
		Example: "  proofloop resume k3x7q2ma\n  proofloop resume k3x7q2ma --detach",
	}, func(ctx context.Context, v view) error { return a.resume(ctx, v, detach) })
	cmd.Flags().BoolVar(&detach, "detach", false, "work in the background")
	return cmd
}

func (a *app) resume(ctx context.Context, v view, detach bool) error {
	switch {
	case v.State == run.Ended:
		a.tell("run " + v.ID + " has already ended")
		return a.conclude(ctx, v)
	case v.Worker:
		a.tell("run " + v.ID + " already has a worker")
	default:
		if err := a.fitToWork(ctx, v); err != nil {
			return err
		}
		a.tell(fmt.Sprintf("resuming with %s spent", report.Cost(v.Spend)))
	}
	client, err := workers.Connect(ctx, a.home, a.tell)
	if err != nil {
		return err
	}
	defer client.Close()
	return a.proceed(ctx, client, v, detach)
}

// fitToWork keeps a shell with no key or no engine from failing a run that another could finish.
func (a *app) fitToWork(ctx context.Context, v view) error {
	p, err := plan.Load(ctx, a.store, v.Plan)
	if err != nil {
		return err
	}
	if err := p.CheckKeys(os.Getenv); err != nil {
		return err
	}
	backend, err := sandbox.NewDocker()
	if err != nil {
		return err
	}
	defer backend.Close()
	if _, err := backend.Image(ctx, p.Sandbox.ImageID); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
		return plan.NoEngine(err)
	}
	return nil
}
