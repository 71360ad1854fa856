// Package berth runs a Harbor task's containers as Harbor does: it readies them for each step's agent,
// and then has the task's verifier grade them.
package berth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// ErrUnready means that a container runs, and is not as its task needs it: its entrypoint, its set-up or
// its health check has failed.
var ErrUnready = errors.New("the task's container did not get ready")

const (
	root = "0:0"
	// afterlife is how long past its task's time a container waits for a worker that died.
	afterlife = time.Hour
)

// Site makes the containers of one trial.
type Site struct {
	*workspace.Site
	Yard *Yard
}

func (s *Site) task() *plan.Harbor { return s.Plan.Harbor }

// Container is one of a task's environments, running.
type Container struct {
	workspace.Box
	site  *Site
	env   harbor.Environment
	image sandbox.Image // the environment's, even where a snapshot of it runs
}

// Open gives a container that is ready for the task's first step. The caller discards it.
func (s *Site) Open(ctx context.Context) (*Container, error) {
	env := s.task().Environment
	image, err := s.image(ctx, env)
	if err != nil {
		return nil, err
	}
	if s.task().Isolate && len(image.Volumes) > 0 {
		return nil, fault.BadInput("the image makes %s a volume, which no snapshot keeps, so the task cannot run with isolate: true", image.Volumes[0])
	}
	c := s.Yard.take(s.Run)
	if c == nil {
		if c, err = s.start(ctx, env, image, true); err != nil {
			return nil, err
		}
	}
	if err := c.boot(ctx, true); err != nil {
		c.Discard()
		return nil, err
	}
	return c, nil
}

// Attach finds the agent's container again, or returns sandbox.ErrNotFound.
func (s *Site) Attach(ctx context.Context, id string) (*Container, error) {
	box, err := s.Backend.Attach(ctx, id)
	if err != nil {
		return nil, err
	}
	image, err := s.image(ctx, s.task().Environment)
	return s.container(box, s.task().Environment, image), err
}

func (s *Site) container(box sandbox.Sandbox, env harbor.Environment, image sandbox.Image) *Container {
	return &Container{workspace.Box{Sandbox: box, Getenv: s.Getenv, Owner: root}, s, env, image}
}

// start gives a container with Harbor's folders in it, and nothing of the task's running.
func (s *Site) start(ctx context.Context, env harbor.Environment, image sandbox.Image, forAgent bool) (_ *Container, err error) {
	task, defaults := s.task(), s.Plan.Sandbox
	spec := sandbox.Spec{
		Image: image.ID, User: image.User, Ordinary: true, Runtime: defaults.Runtime, Labels: s.Labels(),
		CPUs: cmp.Or(env.CPUs, defaults.CPUs), Memory: cmp.Or(env.Memory, defaults.Memory),
		Lifetime: spareWait + s.Plan.Limits.RunTimeout.Duration + time.Duration(len(task.Steps))*task.Patience() + afterlife,
	}
	if forAgent {
		pinned := *s.Plan
		pinned.Sandbox.Image, pinned.Sandbox.ImageID = task.Name, image.ID
		if spec.Bundle, err = pinned.InstallAgent(ctx, s.Plan.Ladder[0], s.Backend, s.Store, s.Getenv, func(string) {}); err != nil {
			return nil, err
		}
	}
	box, err := s.Backend.Start(ctx, spec)
	if errors.Is(err, sandbox.ErrNotFound) { // pruned since it was made, so the next try makes it again
		s.Yard.images.Delete(s.recipe(env))
		return nil, errors.New(err.Error())
	} else if err != nil {
		return nil, err
	}
	c := s.container(box, env, image)
	if err := c.Put(ctx, "/", openFolders(agentLogs, verifierLogs, artifactLogs, workspace.RunDir)); err != nil {
		c.Discard()
		return nil, err
	}
	return c, nil
}

// boot does what Compose would: it starts the image's entrypoint, and waits for health.
func (c *Container) boot(ctx context.Context, upload bool) error {
	env, disconnect, err := c.phase(ctx, c.env.Network, nil)
	if err != nil {
		return err
	}
	defer disconnect()
	var files tree.Files
	if upload {
		if files, err = tree.Load(ctx, c.site.Store, c.env.Upload); err != nil {
			return err
		}
	}
	if c.env.Workdir != "" || len(files) > 0 {
		if err := c.Put(ctx, c.workdir(), files); err != nil {
			return err
		}
	}
	if err := c.enter(ctx, env); err != nil {
		return err
	}
	if err := c.await(ctx, imageHealth(c.image.Health), env); err != nil {
		return err
	}
	return c.await(ctx, c.env.Health, env)
}

// entering runs an entrypoint with a command that never ends, as Harbor does. It leaves it running once
// that command has begun, or after five seconds, since some entrypoints are themselves the service.
const entering = `rm -f ` + enteredFile + `
"$@" sh -c ': >` + enteredFile + `; exec sleep infinity' </dev/null >` + entryLog + ` 2>&1 &
n=0
while [ ! -e ` + enteredFile + ` ] && [ $((n += 1)) -le 100 ]; do
  kill -0 $! 2>/dev/null || { wait $!; code=$?; tail -c 2000 ` + entryLog + `; exit $code; }
  sleep 0.05
done`

const (
	enteredFile = workspace.RunDir + "/entered"
	entryLog    = workspace.RunDir + "/entrypoint.log"
)

func (c *Container) enter(ctx context.Context, env []string) error {
	if len(c.image.Entrypoint) == 0 {
		return nil
	}
	exit, err := c.Run(ctx, sandbox.Command{Script: entering, Args: c.image.Entrypoint, Dir: cmp.Or(c.image.Workdir, "/"), Env: env})
	if err == nil && exit.Code != 0 {
		return unready("its entrypoint", exit)
	}
	return err
}

// Begin readies the container for the agent of step n, from 0. It is safe to repeat.
func (c *Container) Begin(ctx context.Context, n int) error {
	step := c.site.task().Steps[n]
	if n > 0 { // what graded or solved the last step is not for this one's agent
		if err := c.Put(ctx, "/", slices.Concat(removals(testsDir, SolutionDir), emptied(agentLogs, verifierLogs, artifactLogs))); err != nil {
			return err
		}
	}
	if step.Upload == "" && step.Health == nil {
		return nil
	}
	env, disconnect, err := c.phase(ctx, c.env.Network, nil)
	if err != nil {
		return err
	}
	defer disconnect()
	files, err := tree.Load(ctx, c.site.Store, step.Upload)
	if err == nil {
		err = c.Put(ctx, c.workdir(), files)
	}
	if err != nil {
		return err
	}
	if step.Setup {
		exit, err := c.Run(ctx, sandbox.Command{
			ID: commandID(n, "setup"), Script: "bash ./setup.sh", Dir: c.workdir(), User: step.Agent.User, Env: env, Timeout: plan.SetupTimeout,
		})
		if err != nil {
			return err
		} else if exit.Code != 0 {
			return unready("setup.sh", exit)
		}
	}
	return c.await(ctx, step.Health, env)
}

// phase gives the variables of some commands, and a network that they have until it is disconnected.
func (c *Container) phase(ctx context.Context, hosts harbor.Network, own harbor.Env) (env []string, disconnect func(), err error) {
	if env, err = c.variables(own); err != nil || len(hosts) == 0 {
		return env, func() {}, err
	}
	network, err := c.Connect(ctx, hosts)
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat(network.Env, env), network.Close, nil
}

// variables lays some over the container's own. Of the worker's, the task sees only those that it was granted.
func (c *Container) variables(own ...harbor.Env) (env []string, err error) {
	lookup := func(name string) (string, bool) {
		if !slices.Contains(c.site.task().HostEnv, name) {
			return "", false
		}
		return c.Getenv(name), c.Getenv(name) != ""
	}
	for _, layer := range append([]harbor.Env{c.env.Env}, own...) {
		resolved, err := layer.Resolve(lookup)
		if env = append(env, resolved...); err != nil {
			return nil, err
		}
	}
	return env, nil
}

func (c *Container) workdir() string { return path.Join("/", cmp.Or(c.env.Workdir, c.image.Workdir)) }

// commandID tells the commands of one step from the next one's, in the container that they share.
func commandID(n int, name string) string { return fmt.Sprintf("step-%d-%s", n+1, name) }

func unready(what string, exit sandbox.Exit) error {
	return fmt.Errorf("%w: %s %s", ErrUnready, what, ending(exit))
}

func ending(exit sandbox.Exit) string {
	how := fmt.Sprintf("exited %d", exit.Code)
	if exit.TimedOut {
		how = "ran out of time"
	}
	if last := text.LastLine(string(exit.Output), 200); last != "" {
		return how + ": " + last
	}
	return how
}
