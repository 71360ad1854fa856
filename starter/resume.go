package starter

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

func (a *app) resumeCommand() *cobra.Command {
	var detach bool
	cmd := a.runCommand(&cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run whose worker was stopped or killed",
		Long: `Resume becomes the worker of a run that has lost its own, with this shell's keys. The run
goes on from its last step, and what it has spent still counts against its budget.`,
		Example: "  proofloop resume k3x7q2ma\n  proofloop resume k3x7q2ma --detach",
	}, func(ctx context.Context, v view) error { return a.resume(ctx, v, detach) })
	cmd.Flags().BoolVar(&detach, "detach", false, "work in the background")
	return cmd
}

func (a *app) resume(ctx context.Context, v view, detach bool) error {
	switch {
	case v.Of != "":
		return v.partOnly()
	case v.State == run.Ended:
		a.tell("run " + v.ID + " has already ended")
		return a.conclude(ctx, v)
	case v.Worker:
		a.tell("run " + v.ID + " already has a worker")
	default:
		if err := a.fitToWork(ctx, v); err != nil {
			return err
		}
		a.tell(fmt.Sprintf("resuming with %s spent", report.Cost(v.Spend)))
	}
	return a.join(ctx, v, detach)
}

func (a *app) join(ctx context.Context, v view, detach bool) error {
	client, err := workers.Connect(ctx, a.home, a.tell)
	if err != nil {
		return err
	}
	defer client.Close()
	return a.proceed(ctx, client, v, detach)
}

// fitToWork keeps a shell with no key or no engine from failing a run that another could finish.
func (a *app) fitToWork(ctx context.Context, v view) error {
	var rungs []plan.Rung
	if v.Batch != nil || v.Study != nil {
		manifest, err := corpus.LoadManifest(ctx, a.store, v.Status)
		if rungs = manifest.Rungs; err != nil {
			return err
		}
	} else if p, err := plan.Load(ctx, a.store, v.Plan); err != nil {
		return err
	} else {
		rungs = p.Ladder
	}
	backend, err := fitFor(ctx, rungs)
	if err != nil {
		return err
	}
	return backend.Close()
}

// fitFor gives an engine that answers, if this shell has the keys for some rungs. The caller closes it.
func fitFor(ctx context.Context, rungs []plan.Rung) (sandbox.Backend, error) {
	if err := (&plan.Plan{Ladder: rungs}).CheckKeys(os.Getenv); err != nil {
		return nil, err
	}
	backend, err := sandbox.NewDocker()
	if err != nil {
		return nil, err
	}
	if _, err := backend.Image(ctx, contract.DefaultImage); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
		return nil, errors.Join(plan.NoEngine(err), backend.Close())
	}
	return backend, nil
}
