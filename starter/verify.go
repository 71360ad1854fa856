package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

type verifyOptions struct {
	contract.Flags
	file, dir, id string
	base, head    string
	reports       reports
}

type verifyResult struct {
	Version int                  `json:"version"`
	RunID   string               `json:"run_id"`
	Verdict run.Nullable[string] `json:"verdict"`
	run.Ending
	BaseTree string               `json:"base_tree"`
	Tree     string               `json:"tree"`
	Gates    []evidence.Record    `json:"gates"`
	Receipt  run.Nullable[string] `json:"receipt"`
	run.Spend
}

func (a *app) verifyCommand() *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Put a change through the gates, and sign a receipt",
		Long: `Verify judges a change, a person's or an agent's, from its merge base to the working tree or
to --head. Unless it has a council, a grill or an estimator, it needs no model and no key.
The verdict is verified (exit 0), concerns or blocked (exit 1).

The rules are the base's proofloop.yaml, or the file named with -f; never the change's own.
With neither, the check is the base's test suite.`,
		Example: `  proofloop verify
  proofloop verify --base HEAD~1 --head HEAD --check "go test ./..."
  proofloop verify --base origin/main --sarif proofloop.sarif --markdown "$GITHUB_STEP_SUMMARY"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("verify takes no arguments; did you mean --head %s, or --check?", args[0])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.verify(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "read the contract from `FILE`, and trust it")
	flags.StringVar(&o.dir, "repo", ".", "work as if started in `DIR`")
	flags.StringVar(&o.base, "base", "", "the `REF` that the change would be merged into (default: the main branch)")
	flags.StringVar(&o.head, "head", "", "the `REF` that has the change (default: the working tree)")
	flags.StringArrayVar(&o.Checks, "check", nil, "a `COMMAND` that must pass; may be repeated")
	flags.StringVar(&o.Image, "image", "", "the Docker `IMAGE` that has the check's tools (default: detected from the base)")
	behaviourFlags(cmd, &o.Flags)
	leverFlag(cmd, "review", "have the council review the change; --review=false does without the contract's", &o.Review)
	flags.StringVar(&o.Model, "model", "", "the model of the council and the grill, as `PROVIDER/ID` (default: the contract's, or by whichever key is set)")
	flags.Func("budget", "the most that the council and the grill may spend, in `USD` (default 5)", func(usd string) error { o.Budget = &usd; return nil })
	o.reports.flags(cmd)
	flags.StringVar(&o.id, "id", "", "name the run `ID`; the same command again joins that run")
	a.queueFlag(cmd, toFleet)
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("file", "yaml", "yml"), cmd.MarkFlagDirname("repo")))
	return cmd
}

func (a *app) verify(ctx context.Context, o verifyOptions) error {
	id, idErr := runID(o.id)
	from, reportsErr := o.reports.origin()
	checkout, err := repo.Open(ctx, o.dir)
	if err = cmp.Or(idErr, reportsErr, err); err != nil {
		return err
	}
	p, err := a.planReview(ctx, checkout, o)
	if err != nil {
		return err
	}
	from.BaseCommit = p.Review.BaseCommit
	return a.launchRun(ctx, id, p, checkout, from, false)
}

// reports are the files that repair and verify write for CI.
type reports struct{ sarif, markdown string }

func (r *reports) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&r.sarif, "sarif", "", "write the findings as SARIF to `FILE`")
	cmd.Flags().StringVar(&r.markdown, "markdown", "", "write a summary for a pull request to `FILE`")
}

func (r reports) origin() (origin, error) {
	sarif, sarifErr := outputPath("--sarif", r.sarif)
	markdown, markdownErr := outputPath("--markdown", r.markdown)
	return origin{SARIF: sarif, Markdown: markdown}, cmp.Or(sarifErr, markdownErr)
}

// outputPath finds out before the run, and not after it, that a report has nowhere to go.
func outputPath(flag, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	if info, err := os.Stat(filepath.Dir(name)); err != nil || !info.IsDir() {
		return "", fault.BadInput("%s: there is no folder %s", flag, filepath.Dir(name))
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return "", fault.BadInput("%s needs a file's name, and %s is a folder", flag, name)
	}
	return filepath.Abs(name)
}

// concludeReview writes and prints what an ended review found, and gives its verdict.
func (a *app) concludeReview(v view, o origin) error {
	result := verifyResult{run.Version, v.ID, v.Verdict(), v.Ending, v.BaseTree, v.Review.Candidate.ID, []evidence.Record{}, v.Receipt, v.Spend}
	if len(v.Attempts) > 0 {
		result.Gates = v.Attempts[0].Gates
	}
	err := a.result(result, func() { a.stdout.summary(report.Summarize(v.Status)) })
	switch err = errors.Join(err, o.writeReports(v.Status)); {
	case err != nil:
		return err
	case v.Outcome.V == run.Verified:
		return exitYes
	case result.Verdict.V != "", v.Outcome.V == run.Cancelled:
		return exitNo
	case a.json:
		return fmt.Errorf("there is no verdict: %s", report.Summarize(v.Status).Headline.Text)
	default:
		return exitCouldNotRun
	}
}
