package starter

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/workers"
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

func (a *app) cancel(ctx context.Context, v view) error {
	if v.Of != "" {
		return v.partOnly()
	}
	if v.State == run.Ended {
		a.tell("run " + v.ID + " has already ended")
	} else {
		client, err := workers.Connect(ctx, a.home, a.tell)
		if err != nil {
			return err
		}
		defer client.Close()
		// Its submitter may have been killed before it got this far, and a later resume would start it.
		if _, err := client.Start(ctx, v.Submission); err != nil {
			return err
		}
		if err := client.Cancel(ctx, v.ID); err != nil {
			return err
		}
		for v.State != run.Ended { // again, if the worker that it was left to dies
			if v, err = a.work(ctx, client, v.ID, true); err != nil {
				return err
			}
		}
	}
	if err := errors.Join(a.deliver(ctx, v.Status), a.keepPartial(ctx, v)); err != nil {
		return err
	}
	return a.result(v, func() { a.stdout.summary(report.Summarize(v.Status)) })
}
