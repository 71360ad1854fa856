package starter

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/run"
)

func (a *app) watchCommand() *cobra.Command {
	return a.runCommand(&cobra.Command{
		Use:     "watch RUN",
		Short:   "Follow a run until it ends, and exit as repair would",
		Example: `  proofloop watch "$(proofloop repair --detach --check 'npm test')"`,
	}, a.watch)
}

func (a *app) watch(ctx context.Context, v view) error {
	last, err := a.observe(ctx, v)
	if ctx.Err() != nil {
		return fmt.Errorf("stopped watching; run %s goes on", v.ID)
	} else if err != nil {
		return err
	}
	return a.conclude(ctx, last)
}

// observe follows a run. Of a fleet's it also asks Temporal, since the store cannot tell that a workflow has been terminated.
func (a *app) observe(ctx context.Context, v view) (view, error) {
	if v.Queue == "" || v.State == run.Ended || v.Of != "" {
		return a.follow(ctx, v.ID, role{}, nil)
	}
	if _, _, err := a.reach(ctx, v); err != nil {
		return v, err
	}
	return a.work(ctx, v, role{})
}
