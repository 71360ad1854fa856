package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) historyCommand() *cobra.Command {
	return a.runCommand(&cobra.Command{
		Use:     "history RUN",
		Short:   "Print a run's workflow history, as the JSON that Temporal's replayer reads",
		Example: "  proofloop history k3x7q2ma > history.json",
	}, a.history)
}

func (a *app) history(ctx context.Context, v view) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	history, err := a.client.History(ctx, v.ID)
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "%s\n", history)
	}
	return err
}
