package starter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

type repairOptions struct {
	contract.Flags
	file, dir, id       string
	detach, okIfPassing bool
}

func (a *app) repairCommand() *cobra.Command {
	var o repairOptions
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Make a failing check pass, and put the verified fix on a branch",
		Long: `Repair has an agent work on a copy of your working tree, in a sandbox, until a fix passes
every check in a fresh sandbox or a limit is reached. A verified fix goes on the branch
proofloop/RUN. Your files, index and current branch are never changed.

It reads proofloop.yaml from the repo if there is one. Flags override the file.`,
		Example: `  proofloop repair --check "go test ./..."
  proofloop repair --check "pytest tests/test_fare.py" --agent claude-code --budget 1
  proofloop repair -f nightly.yaml --id "nightly-$(date +%F)" --ok-if-passing --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("repair takes no arguments; did you mean --check %q?", strings.Join(args, " "))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.repair(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "read the contract from `FILE`, and trust it")
	flags.StringVar(&o.dir, "repo", ".", "work as if started in `DIR`")
	flags.StringArrayVar(&o.Checks, "check", nil, "a failing `COMMAND` to make pass; may be repeated")
	flags.StringVar(&o.Goal, "goal", "", "tell the agent what the fix is for, in `TEXT`")
	flags.StringVar(&o.Image, "image", "", "the Docker `IMAGE` that has the check's tools (default: detected from the repo)")
	flags.StringVar(&o.Agent, "agent", "", "the `AGENT`: builtin, claude-code, codex, gemini, opencode, or the contract's command (default builtin)")
	flags.StringVar(&o.Model, "model", "", "the model, as `PROVIDER/ID` (default: by whichever key is set)")
	flags.Func("budget", "the most to spend, in `USD` (default 5)", func(usd string) error { o.Budget = &usd; return nil })
	flags.StringVar(&o.id, "id", "", "name the run `ID`; the same command again joins that run")
	flags.BoolVar(&o.detach, "detach", false, "work in the background, and print the run's id")
	flags.BoolVar(&o.okIfPassing, "ok-if-passing", false, "exit 0 if the checks already pass")
	cobra.CheckErr(errors.Join(
		cmd.MarkFlagFilename("file", "yaml", "yml"),
		cmd.MarkFlagDirname("repo"),
		cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(contract.Agents, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(price.Models(), cobra.ShellCompDirectiveNoFileComp)),
	))
	return cmd
}

func (a *app) repair(ctx context.Context, o repairOptions) error {
	if o.id == "" {
		o.id = strings.ToLower(rand.Text()[:8])
	} else if !validID(o.id) {
		return fault.BadInput("--id must be at most 100 letters, digits, - _ and single dots, so that it can name a branch, not %q", o.id)
	}
	checkout, err := repo.Open(ctx, o.dir)
	if err != nil {
		return err
	}
	p, baseCommit, err := a.plan(ctx, checkout, o)
	if err != nil {
		return err
	}
	// Before the run is recorded, so that a server that cannot be reached leaves no run behind.
	client, err := workers.Connect(ctx, a.home, a.tell)
	if err != nil {
		return err
	}
	defer client.Close()
	v, err := a.submit(ctx, o.id, p, checkout, origin{
		Version: run.Version, Repo: checkout.Root, BaseCommit: baseCommit, OKIfPassing: o.okIfPassing,
	})
	if err != nil {
		return err
	}
	if v.State == run.Ended {
		a.tell("run " + v.ID + " has already ended, on this same tree and contract")
		return a.conclude(ctx, v)
	}
	return a.proceed(ctx, client, v, o.detach)
}

func (a *app) plan(ctx context.Context, checkout *repo.Repo, o repairOptions) (p *plan.Plan, baseCommit string, err error) {
	here, _ := checkout.Rel(o.dir)
	c, found, err := readContract(o.file, filepath.Join(checkout.Root, here), checkout.Root)
	if err != nil {
		return nil, "", err
	}
	if err := c.Override(o.Flags); err != nil {
		return nil, "", err
	}
	if found {
		if err := a.trust(ctx, c); err != nil {
			return nil, "", err
		}
	}
	backend, err := sandbox.NewDocker()
	if err != nil {
		return nil, "", err
	}
	defer backend.Close()
	request := plan.Request{
		Contract: c, Repo: checkout, Home: string(a.home), Gates: gate.Optional(),
		Store: a.store, Backend: backend, Getenv: os.Getenv, Tell: a.tell,
	}
	if len(o.Checks) > 0 {
		request.CheckDir = here // a command means what it would mean in the shell where it was typed
	}
	return plan.Build(ctx, request)
}

// readContract reads the file that was named, or else the one found from dir up, or else none.
func readContract(named, dir, root string) (c *contract.Contract, found bool, err error) {
	if named == "" {
		if named, found = contract.Find(dir, root); !found {
			return &contract.Contract{}, false, nil
		}
	}
	c, err = contract.Read(named)
	return c, found, err
}

// submit records a new run. An id that is taken joins its run only if that is the same work: an
// old verdict says nothing of another tree.
func (a *app) submit(ctx context.Context, id string, p *plan.Plan, checkout *repo.Repo, from origin) (view, error) {
	digest, err := a.store.PutJSON(ctx, p)
	if err != nil {
		return view{}, err
	}
	err = a.withOrigin(ctx, id, func(o *origin) error {
		existing, err := run.Load(ctx, a.store, id)
		var stored *plan.Plan
		if err == nil {
			if stored, err = plan.Load(ctx, a.store, existing.Plan); err != nil {
				return err
			}
		}
		switch {
		case err == nil && (!p.SameWork(stored) || o.Repo != from.Repo):
			return fault.BadInput("the id %s is taken by a run on another tree or contract: choose another, or see `proofloop status %[1]s`", id)
		case err == nil:
			o.OKIfPassing = from.OKIfPassing
			return nil
		case !errors.Is(err, store.ErrNotFound):
			return err
		}
		if err := checkout.CheckBranch(ctx, run.Branch(id)); err != nil {
			return err
		}
		*o = from
		return a.store.Save(ctx, run.StatusRecord(id), run.Begin(run.Submission{
			ID: id, Plan: digest, BaseTree: p.Base.ID, Limits: p.Limits, Ladder: p.Rungs(),
			Objective: text.Line(p.Objective, 200), StartedAt: time.Now().UTC().Truncate(time.Millisecond),
		}))
	})
	if err != nil {
		return view{}, err
	}
	return a.look(ctx, id)
}
