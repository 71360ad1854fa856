package starter

import (
	"context"
	"errors"
	"io"
	"path"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/assess"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report/appraisal"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) assessCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "assess",
		Short: "Show a repo's size, debt and maturity, and where to start healing it",
		Long: `Assess reads the working tree and its history. It runs none of the code, asks no model, needs no Docker
and writes nothing. In a subfolder it is about that folder. With no source to read, it exits 1.`,
		Example:           "  proofloop assess\n  proofloop assess --repo services/billing --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { // not an action, which would make a home
			a.began = true
			return a.assess(cmd.Context(), dir)
		},
	}
	cmd.Flags().StringVar(&dir, "repo", ".", "work as if started in `DIR`")
	return cmd
}

func (a *app) assess(ctx context.Context, dir string) error {
	checkout, err := repo.Open(ctx, dir)
	if err != nil {
		return err
	}
	here, inside := checkout.Rel(dir)
	if !inside { // core.worktree puts the files elsewhere
		here = "."
	}
	inventory, err := assess.Read(ctx, checkout, here)
	if err != nil {
		return err
	}
	found := assess.Of(inventory)
	if found.Maturity == nil {
		why := "it is empty, or git ignores all that is in it"
		if found.Size.Files > 0 {
			why = "its source files are empty"
		} else if left := appraisal.LeftOut(found.LeftOut); left != "" {
			why = "these files are left out: " + left
		}
		a.tell(text.Line("there is no source to assess in "+path.Join(found.Repo, here)+": "+why, 1000))
		return errors.Join(a.result(found, func() {}), exitNo)
	}
	var unwritten error
	return errors.Join(a.result(found, func() { _, unwritten = io.WriteString(a.stdout, appraisal.Table(found)) }), unwritten)
}
