package workers

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/internal/run"
)

// stickyTimeout is how long a workflow waits for the worker that has it in memory, and that may be dead.
const stickyTimeout = time.Second

// Post is the terms on which a process works in a fleet.
type Post struct {
	Queue     string
	Sandboxes int
	Grace     time.Duration
}

// Member is one worker of a fleet. It serves three queues: the fleet's, for workflows and light work; the fleet's
// for steps that need a sandbox; and its own, for steps whose sandbox it has.
type Member struct {
	Name string

	slots     *slots
	clerical  worker.Worker
	sandboxed []worker.Worker
	failed    chan error
}

// Join makes this process a worker of a fleet, until Drain.
func (c *Client) Join(post Post, m Means) (*Member, error) {
	host, _ := os.Hostname()
	member := &Member{Name: host + "-" + c.home.ID(), slots: newSlots(post.Sandboxes), failed: make(chan error, 3)}
	do := c.activities(m)
	do.Worker, do.Grace = member.Name, post.Grace
	fail := func(err error) { member.failed <- err }
	member.clerical = c.newWorker(post.Queue, do, worker.Options{StickyScheduleToStartTimeout: stickyTimeout, OnFatalError: fail, DisableEagerActivities: true})
	options := worker.Options{DisableWorkflowWorker: true, Interceptors: []interceptor.WorkerInterceptor{member.slots}, OnFatalError: fail}
	own := c.newWorker(run.WorkerQueue(post.Queue, member.Name), do, options) // which always answers, and then waits for a slot
	options.MaxConcurrentActivityExecutionSize = post.Sandboxes
	member.sandboxed = []worker.Worker{own, c.newWorker(run.SandboxQueue(post.Queue), do, options)}
	for _, w := range append(member.sandboxed, member.clerical) {
		if err := w.Start(); err != nil {
			return nil, fmt.Errorf("start the worker: %w", err)
		}
	}
	return member, nil
}

// Failed yields if the cluster has turned the worker away for good.
func (m *Member) Failed() <-chan error { return m.failed }

// Works reports whether a step of a run is under way here.
func (m *Member) Works(id string) bool { return m.slots.works(id) }

// Busy counts the steps under way.
func (m *Member) Busy() int { return len(m.slots.taken) }

// Drain takes no more steps, and returns when those under way have ended or been handed back. Workflows are
// served to the last, since a step may need its benchmark to grant it money.
func (m *Member) Drain() {
	var stopping sync.WaitGroup
	for _, w := range m.sandboxed {
		stopping.Go(w.Stop)
	}
	stopping.Wait()
	m.clerical.Stop()
}

// Check makes sure that the cluster answers.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.temporal.CheckHealth(ctx, &client.CheckHealthRequest{})
	return err
}
