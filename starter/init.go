package starter

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/detect"
	"github.com/proofloop/proofloop/internal/draft"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

type initOptions struct {
	dir, image string
	checks     []string
	force      bool
}

type initResult struct {
	Version  int    `json:"version"`
	Contract string `json:"contract"`
	Schema   string `json:"schema"`
	draft.Draft
}

func (a *app) initCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write what would be detected as a proofloop.yaml",
		Long: `Init writes the image, set-up, hosts and check that repair would detect here, as a commented
proofloop.yaml in the repo's root, with a JSON Schema beside it for editors. If a run has booted the
repo's app, it writes that recipe too. It runs nothing.`,
		Example:           "  proofloop init\n  proofloop init --check \"pytest tests/test_fare.py\"",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.initialize(ctx, o) }),
	}
	cmd.Flags().StringVar(&o.dir, "repo", ".", "work as if started in `DIR`")
	cmd.Flags().StringArrayVar(&o.checks, "check", nil, "a `COMMAND` to make pass; may be repeated (default: the repo's suite)")
	cmd.Flags().StringVar(&o.image, "image", "", "set the project up in this `IMAGE` (default: detected)")
	cmd.Flags().BoolVar(&o.force, "force", false, "replace a contract that is there")
	return cmd
}

func (a *app) initialize(ctx context.Context, o initOptions) error {
	checkout, err := repo.Open(ctx, o.dir)
	if err != nil {
		return err
	}
	result := initResult{Version: run.Version, Contract: filepath.Join(checkout.Root, contract.FileName), Schema: filepath.Join(checkout.Root, draft.SchemaFile)}
	if _, err := os.Lstat(result.Contract); err == nil && !o.force {
		return fault.BadInput("%s exists: pass --force to replace it", result.Contract)
	}
	files, err := checkout.List(ctx)
	if err != nil {
		return err
	}
	backend, err := sandbox.NewDocker()
	if err != nil {
		return err
	}
	defer backend.Close()
	here, _ := checkout.Rel(o.dir)
	result.Draft = draft.Of(files, here, o.checks, o.image, os.Getenv, plan.Has(ctx, backend)).
		WithApp(plan.SavedRecipe(ctx, a.store, a.home, checkout.Root, files, here), detect.Apps(files, here))
	// By renaming, so that a link that the repo has put at either name is replaced, not followed.
	if err := errors.Join(renameio.WriteFile(result.Contract, result.YAML(), 0o644), renameio.WriteFile(result.Schema, contract.Schema(), 0o644)); err != nil {
		return err
	}
	return a.result(result, func() {
		for _, line := range result.Describe() {
			a.tell(line)
		}
		a.stdout.line(text.Safe("wrote " + result.Contract + " and " + draft.SchemaFile))
	})
}
