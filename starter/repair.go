package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/repo"
)

type repairOptions struct {
	contract.Flags
	file, dir, id       string
	detach, okIfPassing bool
	deliver             contract.Delivery
	reports
}

func (a *app) repairCommand() *cobra.Command {
	var o repairOptions
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Make a failing check pass, and put the verified fix on a branch",
		Long: `Repair has an agent work on a copy of your working tree, in a sandbox, until a fix passes
every check in a fresh sandbox or a limit is reached. A verified fix goes on the branch
proofloop/RUN. Your files, index and current branch are never changed.

With --recipe implement it builds what a spec asks, and with --recipe heal it modernises code
without changing what that does. In those, nothing needs to fail first.

It reads proofloop.yaml from the repo if there is one. Flags override the file.`,
		Example: `  proofloop repair --check "go test ./..."
  proofloop repair --check "pytest tests/test_fare.py" --agent claude-code --budget 1
  proofloop repair --recipe implement --spec docs/orders.md --check pytest
  proofloop repair --check "npm test" --deliver pull_request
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
	flags.StringVar(&o.Recipe, "recipe", "", "the kind of `WORK`: repair, implement or heal (default repair)")
	behaviourFlags(cmd, &o.Flags)
	flags.StringVar(&o.Image, "image", "", "the Docker `IMAGE` that has the check's tools (default: detected from the repo)")
	flags.StringVar(&o.Agent, "agent", "", "the `AGENT`: builtin, claude-code, codex, gemini, opencode, or the contract's command (default builtin)")
	flags.StringVar(&o.Model, "model", "", "the model, as `PROVIDER/ID` (default: by whichever key is set)")
	flags.Func("budget", "the most to spend, in `USD` (default 5)", func(usd string) error { o.Budget = &usd; return nil })
	flags.StringVar(&o.id, "id", "", "name the run `ID`; the same command again joins that run")
	flags.BoolVar(&o.detach, "detach", false, "work in the background, and print the run's id")
	a.queueFlag(cmd, toFleet)
	flags.BoolVar(&o.okIfPassing, "ok-if-passing", false, "exit 0 if the checks already pass")
	flags.Func("deliver", "beyond the local branch, do `WHAT`: push, pull_request or comment; may be repeated", o.deliver.Add)
	o.reports.flags(cmd)
	cobra.CheckErr(errors.Join(
		cmd.RegisterFlagCompletionFunc("deliver", cobra.FixedCompletions(contract.Deliveries, cobra.ShellCompDirectiveNoFileComp)),
		cmd.MarkFlagFilename("file", "yaml", "yml"),
		cmd.MarkFlagDirname("repo"),
		cmd.RegisterFlagCompletionFunc("recipe", cobra.FixedCompletions(contract.Recipes, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(contract.Agents, cobra.ShellCompDirectiveNoFileComp)),
		cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(price.Models(), cobra.ShellCompDirectiveNoFileComp)),
	))
	return cmd
}

// behaviourFlags are those that repair and verify share.
func behaviourFlags(cmd *cobra.Command, f *contract.Flags) {
	cmd.Flags().Func("spec", "hold the source to the Markdown or OpenAPI `FILE`", func(name string) (err error) {
		f.Spec, err = filepath.Abs(name)
		return err
	})
	leverFlag(cmd, "grill", "first have an agent attack the objective and the spec; --grill=false does without the contract's", &f.Grill)
}

// leverFlag is a switch that leaves the contract's setting alone unless it is given.
func leverFlag(cmd *cobra.Command, name, usage string, into **bool) {
	cmd.Flags().BoolFunc(name, usage, func(on string) error {
		parsed, err := strconv.ParseBool(on)
		*into = &parsed
		return err
	})
}

func (a *app) repair(ctx context.Context, o repairOptions) error {
	id, idErr := runID(o.id)
	from, reportsErr := o.reports.origin()
	checkout, err := repo.Open(ctx, o.dir)
	if err = cmp.Or(idErr, reportsErr, err); err != nil {
		return err
	}
	p, baseCommit, err := a.plan(ctx, checkout, o)
	if err != nil {
		return err
	}
	from.BaseCommit, from.OKIfPassing = baseCommit, o.okIfPassing
	if from.Publication, err = a.publication(ctx, o.deliver, checkout, p, baseCommit); err != nil {
		return err
	}
	return a.launchRun(ctx, id, p, checkout, from, o.detach)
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
	if err := forge.CheckSecrets(c); err != nil && o.deliver != (contract.Delivery{}) {
		return nil, "", err
	}
	request := plan.Request{Contract: c, Repo: checkout}
	if len(o.Checks) > 0 {
		request.CheckDir = here // a command means what it would mean in the shell where it was typed
	}
	return a.build(ctx, request, found)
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
