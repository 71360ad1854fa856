package berth

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// RunSolution is the oracle's command. Its output goes to a file, which a service that it starts can go on writing to.
const RunSolution = SolutionDir + `/solve.sh </dev/null >` + agentLogs + `/oracle.txt 2>&1; code=$?; tail -c 200000 ` + agentLogs + `/oracle.txt; exit $code`

// Deck is a container as the agent of one step has it: as its user, in its folder, with its variables.
type Deck struct {
	workspace.Box
	n         int
	dir, user string
	env       []string
}

// Deck is for the agent of step n, from 0.
func (c *Container) Deck(n int, oracle bool) (d Deck, err error) {
	step := c.site.task().Steps[n]
	d = Deck{Box: c.Box, n: n, dir: c.workdir(), user: step.Agent.User}
	d.Owner = cmp.Or(d.user, c.image.User, root)
	layers := []harbor.Env{step.Agent.Env}
	if oracle {
		layers = append(layers, harbor.Env{"DEBIAN_FRONTEND": "noninteractive"}, step.SolutionEnv)
	}
	d.env, err = c.variables(layers...)
	return d, err
}

// Check makes sure that the image has the agent's user, which is no fault of the agent's.
func (d Deck) Check(ctx context.Context) error {
	if d.user == "" {
		return nil
	}
	exit, err := d.Run(ctx, sandbox.Command{Script: "true"})
	if err == nil && exit.Code != 0 {
		return fault.BadInput("the task's agent cannot run as %s: %s", d.user, text.LastLine(string(exit.Output), 200))
	}
	return err
}

// Run puts the agent's own variables last, so that no task's can point it away from the gateway.
func (d Deck) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	if c.ID != "" {
		c.ID = commandID(d.n, c.ID)
	}
	c.Dir, c.User, c.Env = path.Join(d.dir, c.Dir), d.user, slices.Concat(d.env, c.Env)
	return d.Box.Run(ctx, c)
}

// Peek is the sandbox's, for a command of Run.
func (d Deck) Peek(ctx context.Context, id string) ([]byte, error) {
	return d.Box.Peek(ctx, commandID(d.n, id))
}

// Tail is the sandbox's, for a command of Run.
func (d Deck) Tail(ctx context.Context, id string, from int) ([]byte, error) {
	return d.Box.Tail(ctx, commandID(d.n, id), from)
}

// StopAll stops the agent, and leaves the services that it or the image has started for the verifier to find.
func (d Deck) StopAll(ctx context.Context) error { return d.StopCommands(ctx) }
