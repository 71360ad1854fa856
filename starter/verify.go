package starter

import (
	"bytes"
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
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

type verifyOptions struct {
	contract.Flags
	file, dir, id   string
	base, head      string
	sarif, markdown string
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
}

func (a *app) verifyCommand() *cobra.Command {
	var o verifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Put a change through the gates, and sign a receipt",
		Long: `Verify judges a change, a person's or an agent's, from its merge base to the working tree or
to --head. It needs no model and no key. The verdict is verified (exit 0), concerns or blocked (exit 1).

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
	flags.StringVar(&o.sarif, "sarif", "", "write the findings as SARIF to `FILE`")
	flags.StringVar(&o.markdown, "markdown", "", "write a summary for a pull request to `FILE`")
	flags.StringVar(&o.id, "id", "", "name the run `ID`; the same command again joins that run")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("file", "yaml", "yml"), cmd.MarkFlagDirname("repo")))
	return cmd
}

func (a *app) verify(ctx context.Context, o verifyOptions) error {
	id, idErr := runID(o.id)
	sarif, sarifErr := outputPath("--sarif", o.sarif)
	markdown, markdownErr := outputPath("--markdown", o.markdown)
	checkout, err := repo.Open(ctx, o.dir)
	if err = cmp.Or(idErr, sarifErr, markdownErr, err); err != nil {
		return err
	}
	p, err := a.planReview(ctx, checkout, o)
	if err != nil {
		return err
	}
	return a.launchRun(ctx, id, p, checkout, origin{BaseCommit: p.Review.BaseCommit, SARIF: sarif, Markdown: markdown}, false)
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

func (a *app) planReview(ctx context.Context, checkout *repo.Repo, o verifyOptions) (*plan.Plan, error) {
	against := cmp.Or(o.base, checkout.MainBranch(ctx))
	baseCommit, err := checkout.MergeBase(ctx, against, cmp.Or(o.head, "HEAD"))
	if err != nil {
		return nil, err
	}
	base, err := checkout.Export(ctx, baseCommit)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	head, err := a.exportHead(ctx, checkout, o.head)
	if err != nil {
		return nil, err
	}
	defer head.Close()

	here, _ := checkout.Rel(o.dir)
	c, found, err := a.readRules(o.file, checkout, base, head, here)
	if err == nil {
		err = c.ForReview(o.Flags)
	}
	if err != nil {
		return nil, err
	}
	request := plan.Request{Contract: c, Repo: checkout, Base: base, Head: head}
	if len(o.Checks) > 0 || c.Path == "" {
		request.CheckDir = here
	}
	p, _, err := a.build(ctx, request, found)
	if err == nil && o.head != "" {
		p.Review.HeadCommit = head.Commit
	}
	return p, err
}

func (a *app) exportHead(ctx context.Context, checkout *repo.Repo, head string) (*repo.Export, error) {
	if head != "" {
		commit, err := checkout.Commit(ctx, head)
		if err != nil {
			return nil, err
		}
		return checkout.Export(ctx, commit)
	}
	var skip []string
	if rel, inside := checkout.Rel(string(a.home)); inside {
		skip = append(skip, rel)
	}
	captured, err := checkout.CommitWorkingTree(ctx, skip)
	if err != nil {
		return nil, err
	}
	captured.TellLeftOut(a.tell)
	return checkout.Export(ctx, captured.Commit)
}

// readRules reads the file that was named, or else the base's own contract, or else none.
func (a *app) readRules(named string, checkout *repo.Repo, base, head *repo.Export, here string) (c *contract.Contract, found bool, err error) {
	if named != "" {
		from := named
		if rel, inside := checkout.Spelled(named); inside && base.Read(rel) != nil && !bytes.Equal(base.Read(rel), head.Read(rel)) {
			a.tell(named + " is edited by the change, so the base's version of it is used. For other rules, name a file outside the repo")
			from = filepath.Join(base.Dir, rel)
		}
		c, err = contract.ReadCopy(named, from)
		return c, false, err
	}
	inBase, found := contract.Find(filepath.Join(base.Dir, here), base.Dir)
	if !found {
		if path, onDisk := contract.Find(filepath.Join(checkout.Root, here), checkout.Root); onDisk {
			a.tell(path + " is not in the base, so it is not used: a change cannot bring its own rules. To use it all the same, name it with -f")
		}
		return &contract.Contract{}, false, nil
	}
	rel, _ := filepath.Rel(base.Dir, inBase)
	c, err = contract.ReadCopy(filepath.Join(checkout.Root, rel), inBase)
	return c, true, err
}

// concludeReview writes and prints what an ended review found, and gives its verdict.
func (a *app) concludeReview(v view, o origin) error {
	result := verifyResult{run.Version, v.ID, v.Verdict(), v.Ending, v.BaseTree, v.Review.Candidate.ID, []evidence.Record{}, v.Receipt}
	if len(v.Attempts) > 0 {
		result.Gates = v.Attempts[0].Gates
	}
	err := a.result(result, func() { a.stdout.summary(report.Summarize(v.Status)) })
	if o.SARIF != "" {
		sarif, sarifErr := report.SARIF(v.Status)
		err = errors.Join(err, cmp.Or(sarifErr, os.WriteFile(o.SARIF, sarif, 0o644)))
	}
	if o.Markdown != "" {
		err = errors.Join(err, os.WriteFile(o.Markdown, report.Markdown(v.Status), 0o644))
	}
	switch {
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
