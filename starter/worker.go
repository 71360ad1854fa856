package starter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tidy"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

// reapInterval is how often a worker looks for a sandbox whose run has ended, or gone on, on another.
const reapInterval = 5 * time.Second

// duty is a worker's terms.
type duty struct {
	workers.Post
	health string
	// beside, if set, starts more work once the worker has. That is stopped before the worker drains.
	beside func(workers.Means) (stop func(), err error)
}

func (d *duty) flags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&d.Grace, "grace", 30*time.Second, "on SIGTERM, let steps go on for this long")
	cmd.Flags().StringVar(&d.health, "health", "", "serve /healthz and /livez at `HOST:PORT` (default: nowhere)")
}

func usualSandboxes() int { return max(2, runtime.NumCPU()/2) }

func (a *app) workerCommand() *cobra.Command {
	var duty duty
	cmd := &cobra.Command{
		Use:   "worker --task-queue Q",
		Short: "Work on the runs of a task queue, as one of a fleet",
		Long: `Worker takes the steps of the runs that are submitted with the same --task-queue, and does them
with this shell's keys and Docker engine. TEMPORAL_ADDRESS and Temporal's other standard settings
name the cluster, and PROOFLOOP_STORE the bucket. A fleet shares nothing else.

On SIGTERM it takes no more steps, gives those under way --grace to end, hands back the rest with
their work saved, and exits 0.`,
		Example: `  proofloop worker --task-queue nightly --sandboxes 8 --health 127.0.0.1:8751
  proofloop repair --check "go test ./..." --model anthropic/claude-sonnet-5-5 --task-queue nightly`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.worker(ctx, duty) }),
	}
	a.queueFlag(cmd, "serve the task queue `Q`")
	cmd.Flags().IntVar(&duty.Sandboxes, "sandboxes", usualSandboxes(), "work in at most `N` sandboxes at once")
	duty.flags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("task-queue"))
	return cmd
}

func (a *app) worker(ctx context.Context, duty duty) error {
	post, health := duty.Post, duty.health
	if post.Queue = a.queue; post.Sandboxes < 1 || post.Sandboxes > 1000 || post.Grace < 0 {
		return fault.BadInput("--sandboxes must be from 1 to 1000, and --grace must not be negative")
	}
	release, err := background.Hold(ctx, a.home.FleetLock())
	if errors.Is(err, background.ErrHeld) {
		return fault.BadInput("%s has a worker already: give each its own PROOFLOOP_HOME", a.home)
	} else if err != nil {
		return err
	}
	defer release()
	var listener net.Listener
	if health != "" {
		if listener, err = net.Listen("tcp", health); err != nil {
			return fault.BadInput("--health: %w", err)
		}
		defer listener.Close()
	}
	backend, err := a.fitHere(ctx, nil)
	if err != nil {
		return err
	}
	defer backend.Close()
	if err := a.connect(ctx); err != nil {
		return err
	}
	halt := a.haltFor("start this worker again")
	defer a.mindDisk(halt)()
	means := workers.Means{Store: a.store, Backend: backend, Halt: halt}
	member, err := a.client.Join(post, means)
	if err != nil {
		return err
	}
	a.tell(fmt.Sprintf("worker %s · task queue %s · up to %s · store %s", member.Name, post.Queue, text.Count(post.Sandboxes, "step"), a.store))
	if listener != nil {
		a.tell(fmt.Sprintf("health: http://%s/healthz", listener.Addr()))
		server := &http.Server{Handler: &checkpost{a, backend, member, post, ctx.Done()}, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
	}
	stop := func() {}
	if duty.beside != nil {
		stop, err = duty.beside(means)
	}
	if err == nil {
		err = a.keepYard(ctx, backend, member)
		stop()
	}
	a.tell(fmt.Sprintf("draining, with %s under way", text.Count(member.Busy(), "step")))
	member.Drain()
	a.tell("drained")
	return err
}

// keepYard removes the home's orphans, now and from time to time, until the worker is to stop.
func (a *app) keepYard(ctx context.Context, backend sandbox.Backend, member *workers.Member) error {
	keeper := tidy.Keeper{Yard: tidy.Yard{Home: a.home, Store: a.store, Backend: backend, Works: member.Works}}
	for said := ""; ; {
		removed, err := keeper.Round(ctx)
		for _, orphan := range removed {
			a.tell(fmt.Sprintf("removed the sandbox %.12s of %s: %s", orphan.ID, orphan.Run, orphan.Why))
		}
		if news := fmt.Sprint(err); news != said && ctx.Err() == nil {
			if said = news; err != nil {
				a.tell("warning: " + news)
			}
		}
		select {
		case <-time.After(reapInterval):
		case err := <-member.Failed():
			return fmt.Errorf("the cluster has turned this worker away: %w", err)
		case <-ctx.Done():
			return nil
		}
	}
}
