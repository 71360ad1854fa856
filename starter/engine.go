package starter

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

var queueSyntax = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// queueFlag is for a command that submits a run, or serves a fleet.
func (a *app) queueFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().Func("task-queue", usage, func(name string) error {
		if a.queue = name; !queueSyntax.MatchString(name) {
			return errors.New("must be at most 100 letters, digits and . - _")
		}
		return nil
	})
}

const toFleet = "leave the work to the workers of the task queue `Q`, with their keys and engines"

// connect gives the command its client, if it has none yet.
func (a *app) connect(ctx context.Context) (err error) {
	if a.client == nil {
		if err = a.home.CheckRoom(); err == nil {
			a.client, err = workers.Connect(ctx, a.home, a.tell)
		}
	}
	return err
}

// fleet is the one that the command's run is for, or nil. It is not reached until it is asked something.
func (a *app) fleet() plan.Fleet {
	if a.queue == "" || a.inHouse {
		return nil
	} else if a.workers == nil {
		a.workers = &workers.Fleet{Queue: a.queue, Store: a.store, Tell: a.tell, Connect: func(ctx context.Context) (*workers.Client, error) {
			err := a.connect(ctx)
			return a.client, err
		}}
	}
	return a.workers
}

// engine is what a plan's images are pinned on. The caller closes it.
func (a *app) engine(ctx context.Context) (sandbox.Backend, error) {
	if a.fleet() != nil {
		return a.workers, a.workers.Fit(ctx, nil)
	}
	return sandbox.NewDocker()
}

// fitFor gives an engine that answers, if whoever is to do the work has the keys for some rungs.
func (a *app) fitFor(ctx context.Context, rungs []plan.Rung) (sandbox.Backend, error) {
	if a.fleet() != nil {
		return a.workers, a.workers.Fit(ctx, rungs)
	}
	return a.fitHere(ctx, rungs)
}

// fitHere is fitFor this shell.
func (a *app) fitHere(ctx context.Context, rungs []plan.Rung) (sandbox.Backend, error) {
	if err := (&plan.Plan{Ladder: rungs}).CheckKeys(os.Getenv); err != nil {
		return nil, err
	}
	backend, err := sandbox.NewDocker()
	if err != nil {
		return nil, err
	}
	if err := checkEngine(ctx, backend); err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return backend, nil
}

func checkEngine(ctx context.Context, backend sandbox.Backend) error {
	if _, err := backend.Image(ctx, contract.DefaultImage); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
		return plan.NoEngine(err)
	}
	return nil
}
