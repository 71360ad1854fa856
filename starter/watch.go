package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (a *app) watchCommand() *cobra.Command {
	return a.runCommand(&cobra.Command{
		Use:     "watch RUN",
		Short:   "Follow a run until it ends, and exit as repair would",
		Example: `  proofloop watch "$(proofloop repair --detach --check 'npm test')"`,
	}, a.watch)
}

func (a *app) watch(ctx context.Context, v view) error {
	last, err := a.follow(ctx, v.ID, nil)
	if ctx.Err() != nil {
		return fmt.Errorf("stopped watching; run %s goes on", v.ID)
	} else if err != nil {
		return err
	}
	return a.conclude(ctx, last)
}
