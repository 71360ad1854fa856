package starter

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

func (a *app) historyCommand() *cobra.Command {
	var child int
	cmd := a.runCommand(&cobra.Command{
		Use:     "history RUN",
		Short:   "Print a run's workflow history, as the JSON that Temporal's replayer reads",
		Example: "  proofloop history k3x7q2ma > history.json\n  proofloop history event:fares-ci-3f2a9c1d07be-5e81aa",
	}, func(ctx context.Context, v view) error {
		if child != 0 {
			return a.history(ctx, run.ErrandID(v.ID, child))
		}
		return a.history(ctx, v.ID)
	})
	ofRun, ofEvent := cmd.RunE, a.action(func(ctx context.Context, args []string) error { return a.history(ctx, args[0]) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if strings.HasPrefix(args[0], trigger.WorkflowPrefix) {
			return ofEvent(cmd, args)
		}
		return ofRun(cmd, args)
	}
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
