package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/run"
)

func (a *app) historyCommand() *cobra.Command {
	var child int
	cmd := a.runCommand(&cobra.Command{
		Use:     "history RUN",
		Short:   "Print a run's workflow history, as the JSON that Temporal's replayer reads",
		Example: "  proofloop history k3x7q2ma > history.json",
	}, func(ctx context.Context, v view) error {
		if child != 0 {
			return a.history(ctx, run.ErrandID(v.ID, child))
		}
		return a.history(ctx, v.ID)
	})
	cmd.Flags().IntVar(&child, "child", 0, "print that of the child workflow RUN/`N`: a candidate, a cluster or a reviewer")
	return cmd
}

func (a *app) history(ctx context.Context, workflow string) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	history, err := a.client.History(ctx, workflow)
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "%s\n", history)
	}
	return err
}
