package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/logbook"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
)

type logsOptions struct {
	attempt       int
	prompts, atif bool
}

type logsResult struct {
	Version int             `json:"version"`
	RunID   string          `json:"run_id"`
	Entries []logbook.Entry `json:"entries"`
}

func (a *app) logsCommand() *cobra.Command {
	var o logsOptions
	cmd := a.runCommand(&cobra.Command{
		Use:     "logs RUN",
		Short:   "Show what the checks printed and what the agents did",
		Long:    "Logs shows the run so far, hidden checks included: they are hidden from agents, not from you.",
		Example: "  proofloop logs k3x7q2ma\n  proofloop logs k3x7q2ma --attempt 2 --prompts",
	}, func(ctx context.Context, v view) error { return a.logs(ctx, v, o) })
	cmd.Flags().IntVar(&o.attempt, "attempt", 0, "show only attempt `N`")
	cmd.Flags().BoolVar(&o.prompts, "prompts", false, "also show what the agents were told")
	cmd.Flags().BoolVar(&o.atif, "atif", false, "print one attempt's transcript as ATIF (default: the last attempt's)")
	return cmd
}

func (a *app) logs(ctx context.Context, v view, o logsOptions) error {
	if err := cmp.Or(v.single(), a.unpruned(ctx, v)); err != nil {
		return err
	}
	if o.atif {
		return a.trajectory(ctx, v, cmp.Or(o.attempt, len(v.Attempts), 1))
	}
	entries, err := logbook.Read(ctx, a.store, v.Status, logbook.Options{Attempt: o.attempt, Prompts: o.prompts})
	if err != nil {
		return err
	}
	if o.attempt != 0 && len(entries) == 0 {
		return fault.BadInput("run %s has no attempt %d", v.ID, o.attempt)
	}
	return a.result(logsResult{run.Version, v.ID, entries}, func() {
		for _, entry := range entries {
			if entry.Attempt > 0 {
				entry.Title = fmt.Sprintf("attempt %d · %s", entry.Attempt, entry.Title)
			}
			a.stdout.line("── " + entry.Title)
			for line := range strings.Lines(entry.Text) {
				a.stdout.line("   " + strings.TrimSuffix(line, "\n"))
			}
		}
	})
}

// trajectory is made from the checkpoint, so an attempt that is under way has one too.
func (a *app) trajectory(ctx context.Context, v view, n int) error {
	saved, savedErr := agent.LoadCheckpoint(ctx, a.store, v.ID, n)
	system, systemErr := a.store.Get(ctx, saved.Work.SystemPrompt)
	progress, progressErr := run.LoadProgress(ctx, a.store, v.ID, n)
	p, err := plan.Load(ctx, a.store, v.Plan)
	switch err = errors.Join(savedErr, systemErr, progressErr, err); {
	case err != nil:
		return err
	case len(saved.Turns) == 0:
		return fault.BadInput("run %s has no attempt %d", v.ID, n)
	case n <= len(v.Attempts):
		saved.Rung = v.Attempts[n-1].Rung
	}
	return a.stdout.encode(atif.Of(v.ID, n, p.Hand(saved.Place()), string(system), saved.Transcript, progress.Tally.Spend))
}
