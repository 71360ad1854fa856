package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/activities"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
	"github.com/proofloop/proofloop/workers"
)

// roundsInterval is how long an event whose workflow was terminated keeps its seat.
const roundsInterval = 30 * time.Second

func (a *app) serveCommand() *cobra.Command {
	var file string
	var duty duty
	cmd := &cobra.Command{
		Use:   "serve -f FILE",
		Short: "Start runs on GitHub's events and on schedules, and work on them",
		Long: `Serve takes GitHub's webhooks at POST /github, signed with $PROOFLOOP_WEBHOOK_SECRET. A failed
workflow or check starts a repair of its commit, and a comment to @proofloop from somebody with
write access starts a run on its pull request. The rules are always those of the contracts that
FILE names. It is also the worker, with this shell's keys, engine and $GITHUB_TOKEN.

It can be killed at any moment: started again, it goes on with every event that it had taken.`,
		Example:           "  proofloop serve -f serve.yaml\n  proofloop serve failed\n  proofloop serve retry",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.serveEvents(ctx, file, duty) }),
	}
	cmd.PersistentFlags().StringVarP(&file, "file", "f", "", "read the repos and the schedules from `FILE`")
	duty.flags(cmd)
	cobra.CheckErr(cmd.MarkPersistentFlagFilename("file", "yaml", "yml"))
	cmd.AddCommand(a.serveQueueCommand(), a.serveFailedCommand(), a.serveRetryCommand(), a.serveForgetCommand())
	return cmd
}

// reception is a server at work.
type reception struct {
	*app
	activities.Serving
	events string // the task queue of events; that of their runs is app.queue
	secret string
}

func (a *app) serveEvents(ctx context.Context, file string, duty duty) (err error) {
	if file == "" {
		return fault.BadInput("name the file that lists the repos: proofloop serve -f serve.yaml")
	}
	r := &reception{app: a, secret: os.Getenv(forge.SecretEnv)}
	if r.File, err = contract.ReadServe(file); err != nil {
		return err
	}
	if r.Forge, err = forge.New(r.File.GitHubAPI, os.Getenv, a.tell); err != nil {
		return err
	}
	if err := r.checkFiles(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", r.File.Listen)
	if err != nil {
		return r.File.Errorf("listen", "listen: %w", err)
	}
	defer listener.Close()
	r.events, r.Submitter, r.Tell = cmp.Or(r.File.TaskQueue, "proofloop-serve-"+a.home.ID()), submitter{a}, a.tell
	a.queue, a.inHouse = r.events+"-runs", true
	duty.Sandboxes = cmp.Or(int(r.File.Sandboxes), max(usualSandboxes(), int(r.File.Concurrency)))
	duty.beside = func(means workers.Means) (func(), error) { return r.open(ctx, means, listener) }
	return a.worker(ctx, duty)
}

// checkFiles finds now what would otherwise fail the first event. The files are read again for each.
func (r *reception) checkFiles() error {
	for i, served := range r.File.Repos {
		if err := r.Forge.Allows(served.Deliver); err != nil {
			return r.File.Errorf(fmt.Sprintf("repos[%d].deliver", i), "%w", err)
		} else if err := vetServed(served.Contract); err != nil {
			return r.File.Errorf(fmt.Sprintf("repos[%d].contract", i), "%w", err)
		} else if !filepath.IsAbs(served.Clone) { // a URL
			continue
		} else if _, err := os.Stat(served.Clone); err != nil {
			return r.File.Errorf(fmt.Sprintf("repos[%d].clone", i), "%w", err)
		}
	}
	for i, s := range r.File.Schedules {
		var err error
		if s.Bench == "" {
			err = vetServed(s.Contract)
		} else if b, unread := contract.ReadBenchmark(s.Bench); unread != nil {
			err = unread
		} else if _, err = results.Read(s.Baseline); len(b.Arms) > 1 {
			err = errors.New("a scheduled benchmark has one arm, to compare with its baseline")
		}
		if err != nil {
			return r.File.Errorf(fmt.Sprintf("schedules[%d]", i), "%w", err)
		}
	}
	return nil
}

// vetServed holds a contract to this shell's keys and secrets, which cannot change while the server runs.
func vetServed(path string) error {
	c, err := activities.Rules(path, trigger.Event{})
	if err != nil {
		return err
	} else if len(c.Ladder) == 0 {
		c.Ladder = []contract.Rung{{Agent: contract.Builtin}}
	}
	return plan.Vet(c, os.Getenv)
}

// open begins to take events, once there is a worker for their runs.
func (r *reception) open(ctx context.Context, means workers.Means, listener net.Listener) (stop func(), err error) {
	if err := trigger.Edit(ctx, r.home, func(d *trigger.Docket) error { return r.takeUp(ctx, d) }); err != nil {
		return nil, err
	}
	stopWorker, err := r.client.TakeEvents(r.events, means, r.Serving)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	if r.secret != "" {
		routes.Handle("POST /github", r)
	}
	server := &http.Server{Handler: routes, ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute, IdleTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	rounds, stopRounds := context.WithCancel(ctx)
	go r.makeRounds(rounds)
	r.announce(listener.Addr())
	return func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
		defer cancel()
		_ = server.Shutdown(closing)
		stopRounds()
		stopWorker()
	}, nil
}

// takeUp makes the docket and Temporal's schedules those of the file.
func (r *reception) takeUp(ctx context.Context, d *trigger.Docket) error {
	if d.TaskQueue != r.events && len(d.Open) > 0 {
		return r.File.Errorf("task_queue", "the task queue %s has %s under way: keep that task_queue until they have ended", d.TaskQueue, text.Count(len(d.Open), "event"))
	}
	var wanted []string
	for _, s := range r.File.Schedules {
		wanted = append(wanted, workers.ScheduleID(r.events, s))
	}
	for _, id := range d.Schedules {
		if slices.Contains(wanted, id) {
			continue
		} else if err := r.client.Unschedule(ctx, id); err != nil {
			return fmt.Errorf("delete the schedule %s: %w", id, err)
		}
	}
	d.TaskQueue, d.Schedules = r.events, wanted
	for _, s := range r.File.Schedules {
		if err := r.client.Schedule(ctx, r.events, s); err != nil {
			return err
		}
	}
	return nil
}

func (r *reception) announce(address net.Addr) {
	for _, served := range r.File.Repos {
		r.tell(fmt.Sprintf("repo %s · %s a day · delivers %s", served.Name, money.USD(*served.DailyBudget), served.Deliver))
	}
	for _, s := range r.File.Schedules {
		r.tell(fmt.Sprintf("schedule %s · %s %s", s.Name, s.Cron, cmp.Or(s.Timezone, "UTC")))
	}
	if r.secret == "" {
		r.tell(fmt.Sprintf("warning: %s is not set, so /github is off", forge.SecretEnv))
	} else if r.Forge.Login().Token == "" {
		r.tell("warning: GITHUB_TOKEN is not set, so comments are ignored, and runs may go without CI's logs")
	}
	r.tell(fmt.Sprintf("listening on http://%s · events on the task queue %s", address, r.events))
}

// makeRounds fails the events whose workflows were closed from outside, and so could not give up their seats.
func (r *reception) makeRounds(ctx context.Context) {
	for rounds := time.Tick(roundsInterval); ctx.Err() == nil; <-rounds {
		d, err := trigger.Read(r.home)
		if err != nil {
			r.tell("warning: " + err.Error())
			continue
		}
		for _, e := range d.Open {
			if closed, _ := r.client.Closed(ctx, e.Workflow); closed {
				_ = trigger.Edit(ctx, r.home, func(d *trigger.Docket) error { // or the next round will
					if closed, _ := r.client.Closed(ctx, e.Workflow); closed { // and has not been retried meanwhile
						d.Close(e.ID, nil, "its workflow was closed from outside", time.Now().UTC().Truncate(time.Second))
					}
					return nil
				})
			}
		}
	}
}
