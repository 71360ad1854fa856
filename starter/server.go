package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/run"
)

func (a *app) serverCommand() *cobra.Command {
	var idle time.Duration
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the embedded Temporal server and its web UI",
		Long: `Server runs Temporal and its web UI on loopback, on a SQLite file in the home. Commands start
it in the background when they need it, so run it yourself only to browse old runs or to find
its address. All of the home's tenants share it, each in its own namespace.`,
		Example:           "  proofloop server\n  proofloop server stop",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.serve(ctx, idle) }),
	}
	cmd.Flags().DurationVar(&idle, "idle", 0, "stop after this long with no command using it (default: never)")
	cmd.AddCommand(&cobra.Command{
		Use:     "stop",
		Short:   "Stop the embedded server; a run that is under way starts it again",
		Example: "  proofloop server stop",
		Args:    cobra.NoArgs,
		RunE:    a.action(a.stopServer),
	})
	return cmd
}

func (a *app) serve(ctx context.Context, idle time.Duration) error {
	if idle < 0 {
		return fault.BadInput("--idle must not be negative")
	}
	show := func(info localserver.Info) {
		_ = a.result(info, func() { a.stdout.line(fmt.Sprintf("Temporal: %s\nweb UI:   %s", info.Address, info.UI)) })
	}
	server := localserver.Server{Home: a.home}
	err := server.Serve(ctx, a.launch, idle, show)
	if errors.Is(err, background.ErrHeld) {
		var info localserver.Info
		if info, _, err = server.Ensure(ctx); err == nil {
			a.tell("the server is already running")
			show(info)
		}
	}
	return err
}

func (a *app) stopServer(ctx context.Context, _ []string) error {
	stopped, err := localserver.Server{Home: a.home}.Stop(ctx)
	if err != nil {
		return err
	}
	return a.result(map[string]any{"version": run.Version, "stopped": stopped}, func() {
		a.stdout.line(map[bool]string{true: "stopped the server", false: "the server was not running"}[stopped])
	})
}
