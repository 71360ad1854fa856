package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

type applyOptions struct {
	dir        string
	unverified bool
}

type applyResult struct {
	Version int      `json:"version"`
	RunID   string   `json:"run_id"`
	Repo    string   `json:"repo"`
	Changed []string `json:"changed"`
	Merged  []string `json:"merged"`
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := a.runCommand(&cobra.Command{
		Use:   "apply RUN",
		Short: "Put a run's fix in the working tree",
		Long: `Apply writes the fix into the working tree that the run started from, and stages nothing.
Edits made since are merged. If any file conflicts, nothing is written.`,
		Example: "  proofloop apply k3x7q2ma\n  proofloop apply k3x7q2ma --unverified",
	}, func(ctx context.Context, v view) error {
		err := a.apply(ctx, v, o)
		if errors.Is(err, repo.ErrConflict) || errors.Is(err, errNoCandidate) {
			a.tell(err.Error())
			return exitNo
		}
		return err
	})
	cmd.Flags().StringVar(&o.dir, "repo", "", "apply to the checkout that holds `DIR` instead")
	cmd.Flags().BoolVar(&o.unverified, "unverified", false, "apply the best candidate of a run that stopped short")
	return cmd
}

func (a *app) apply(ctx context.Context, v view, o applyOptions) error {
	if v.Of != "" {
		return v.partOnly()
	} else if err := v.single(); err != nil {
		return err
	}
	if v.Review != nil {
		return fault.BadInput("run %s verified a change that you have already, and made no fix to apply", v.ID)
	}
	best, err := v.attempt(0)
	if err != nil {
		return err
	}
	if !v.Delivers() && !o.unverified {
		a.tell(fmt.Sprintf("run %s is %s, so it has no verified fix; --unverified applies its best candidate", v.ID, report.Outcome(v.Status)))
		return exitNo
	}
	from, err := a.origin(ctx, v.ID)
	if err != nil {
		return err
	}
	if o.dir == "" && from.Repo == "" {
		return fault.BadInput("run %s was submitted from another machine: name a checkout with --repo", v.ID)
	} else if o.dir == "" && from.Event.ID != "" {
		return fault.BadInput("run %s was started by `serve`, in its own clone: name your checkout, as with --repo .", v.ID)
	}
	checkout, err := repo.Open(ctx, cmp.Or(o.dir, from.Repo))
	if err != nil {
		return err
	}
	source, err := a.source(ctx, v.Status)
	if err != nil {
		return err
	}
	change, err := source.Change(ctx, best.Candidate())
	if err != nil {
		return err
	}
	before, err := source.Files(ctx, change.Paths())
	if err != nil {
		return err
	}
	// Not cancellable: half a fix is worse than a moment's wait.
	applied, err := checkout.Apply(context.WithoutCancel(ctx), before, change)
	if err != nil {
		return err
	}
	if len(applied.Merged) > 0 {
		a.tell("merged with your later edits, so run the checks again: " + text.List(applied.Merged, 5))
	}
	result := applyResult{run.Version, v.ID, checkout.Root, append([]string{}, applied.Changed...), append([]string{}, applied.Merged...)}
	return a.result(result, func() {
		if len(applied.Changed) == 0 {
			a.stdout.line("the working tree already has the fix")
		} else {
			a.stdout.line(fmt.Sprintf("applied to %s: %s", text.Inert(checkout.Root), text.List(applied.Changed, 10)))
		}
	})
}
