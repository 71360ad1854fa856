package starter

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

func (a *app) resumeCommand() *cobra.Command {
	var c course
	var o revisionOptions
	cmd := a.runCommand(&cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run that was paused, lost its worker, or ran out",
		Long: `Resume goes on with a run from its last step. If it has no worker, this command becomes that,
with this shell's keys. What the run has spent still counts against its budget.

The other flags are a recorded revision of its contract. They reopen a run that ran out, failed or
was blocked, from its best candidate. Each limit is a new total. Other checks void all the evidence
so far, and the best candidate is judged again. Nothing reopens a run that was cancelled.`,
		Example: `  proofloop resume k3x7q2ma
  proofloop resume k3x7q2ma --budget 10 --attempts 8
  proofloop resume k3x7q2ma -f corrected.yaml`,
	}, func(ctx context.Context, v view) error {
		if v.Of != "" {
			return v.partOnly()
		}
		return a.revise(ctx, v, o, c)
	})
	flags := cmd.Flags()
	flags.BoolVar(&c.detach, "detach", false, "work in the background")
	flags.BoolVar(&c.background, "background", false, "be the worker that --detach leaves")
	for name, usage := range map[string]string{
		"budget": "raise the budget to `USD`", "attempts": "raise the limit on attempts to `N`",
		"tokens": "raise the limit on tokens to `N`", "time": "raise the run's time to `TIME`, such as 1h",
	} {
		flags.Func(name, usage, func(value string) error { return o.limits.SetFlag(name, value) })
	}
	flags.StringVarP(&o.file, "file", "f", "", "replace a repair's contract with the one in `FILE`")
	flags.StringArrayVar(&o.checks, "check", nil, "replace a repair's visible checks with `COMMAND`; may be repeated")
	flags.StringVar(&o.answer, "answer", "", "answer with `TEXT` the question on which a run was blocked")
	flags.BoolVar(&o.retry, "retry", false, "reopen a run that failed or was blocked, on the same terms")
	nameFlag(cmd, &c.by)
	cobra.CheckErr(errors.Join(flags.MarkHidden("background"), cmd.MarkFlagFilename("file", "yaml", "yml")))
	return cmd
}

func (a *app) resume(ctx context.Context, v view, c course) error {
	switch {
	case v.State == run.Ended:
		a.tell("run " + v.ID + " has already ended")
		return a.conclude(ctx, v)
	case v.Queue != "", v.working && v.Pause != nil:
	case v.working:
		a.tell("run " + v.ID + " already has a worker")
	default:
		if err := a.fitToWork(ctx, v.Status); err != nil {
			return err
		}
		a.tell(fmt.Sprintf("resuming with %s spent", report.Cost(v.Spend)))
	}
	return a.proceed(ctx, v, c)
}

// fitToWork keeps a shell with no key or no engine from failing a run that another could finish.
func (a *app) fitToWork(ctx context.Context, s *run.Status) error {
	var rungs []plan.Rung
	if s.Batch != nil || s.Study != nil {
		manifest, err := corpus.LoadManifest(ctx, a.store, s)
		if rungs = manifest.Rungs; err != nil {
			return err
		}
	} else if p, err := plan.Load(ctx, a.store, s.Plan); err != nil {
		return err
	} else {
		rungs = p.Hands()
	}
	a.queue = s.Queue
	backend, err := a.fitFor(ctx, rungs)
	if err != nil {
		return err
	}
	return backend.Close()
}
