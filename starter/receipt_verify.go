package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

type receiptVerifyOptions struct{ key, repo, commit string }

// receiptCheck has nothing from a receipt that is invalid.
type receiptCheck struct {
	Version int    `json:"version"`
	Valid   bool   `json:"valid"`
	Problem string `json:"problem,omitempty"`
	KeyID   string `json:"key_id"`

	RunID run.Nullable[string] `json:"run_id"`
	run.Ending
	Verdict  run.Nullable[string] `json:"verdict"`
	BaseTree run.Nullable[string] `json:"base_tree"`
	Tree     run.Nullable[string] `json:"tree"`
	Waivers  []receipt.Waiver     `json:"waivers"`
	Repo     *commitCheck         `json:"repo"` // null without --repo
}

type commitCheck struct {
	Revision string `json:"revision"`
	Commit   string `json:"commit"`
	SameTree bool   `json:"same_tree"`
	Branch   string `json:"branch_with_tree,omitempty"` // the run's, where it has the tree and the commit has not
}

func (a *app) receiptVerifyCommand() *cobra.Command {
	var o receiptVerifyOptions
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a receipt's signature, and whether a commit is still its tree",
		Long: `Verify works offline. It exits 0 if the receipt is valid, and 1 if it is invalid or the commit is
another tree. A valid receipt may record any outcome: read the one that is printed.`,
		Example: `  proofloop receipt verify receipt.json
  proofloop receipt verify receipt.json --key ci.pem --repo . --json | jq -e '.repo.same_tree and .outcome == "verified"'`,
		Args: takes(1, "verify takes the path of one receipt"),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.began = true
		// An unset variable in a script must not turn a check off, or change whose key is trusted.
		for name, value := range map[string]string{"key": o.key, "repo": o.repo, "commit": o.commit} {
			if cmd.Flags().Changed(name) && value == "" {
				return fault.BadInput("--%s is empty", name)
			}
		}
		if o.commit != "" && o.repo == "" {
			return fault.BadInput("--commit needs --repo")
		}
		if o.key == "" { // with a key, no home is needed or made
			if err := a.open(cmd.Context()); err != nil {
				return err
			}
		}
		return a.verifyReceipt(cmd.Context(), args[0], o)
	}
	keyFlag(cmd, &o.key)
	cmd.Flags().StringVar(&o.repo, "repo", "", "also check that a commit of the repository in `DIR` is the receipt's tree")
	cmd.Flags().StringVar(&o.commit, "commit", "", "the `REF` to check with --repo (default: HEAD)")
	return cmd
}

func (a *app) verifyReceipt(ctx context.Context, path string, o receiptVerifyOptions) error {
	s, err := a.receiptIn(ctx, path, o.key)
	check := receiptCheck{Version: run.Version, Valid: err == nil, KeyID: s.KeyID}
	if errors.Is(err, receipt.ErrInvalid) {
		check.Problem = err.Error()
		return cmp.Or(a.result(check, func() {
			a.stdout.summary(report.Summary{
				Headline: report.Line{Text: check.Problem, Tone: report.Bad},
				Rows:     [][2]string{{"outcome", "unknown: nothing in the file can be trusted"}},
			})
		}), error(exitNo))
	} else if err != nil {
		return err
	}
	check.RunID, check.Ending, check.Verdict = run.Known(s.RunID), s.Ending, s.Verdict
	check.BaseTree, check.Tree, check.Waivers = run.Known(s.BaseTree), s.Tree, s.Waivers
	if o.repo != "" {
		if check.Repo, err = checkCommit(ctx, o.repo, cmp.Or(o.commit, "HEAD"), s.Receipt); err != nil {
			return err
		}
	}
	if err := a.result(check, func() { a.stdout.summary(checkSummary(s, check.Repo)) }); err != nil {
		return err
	}
	if check.Repo != nil && !check.Repo.SameTree {
		return exitNo
	}
	return nil
}

func checkCommit(ctx context.Context, dir, revision string, r *receipt.Receipt) (*commitCheck, error) {
	checkout, err := repo.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	c := &commitCheck{Revision: revision}
	if c.Commit, c.SameTree, err = checkout.HasTree(ctx, revision, r.Subject()); err != nil {
		return nil, err
	}
	if !c.SameTree && r.Branch.V != "" {
		if _, same, _ := checkout.HasTree(ctx, "refs/heads/"+r.Branch.V, r.Subject()); same { // a hint, and the branch may be gone
			c.Branch = r.Branch.V
		}
	}
	return c, nil
}

func checkSummary(s signed, c *commitCheck) report.Summary {
	conclusion := report.Conclude(s.Receipt)
	summary := report.Summary{Headline: report.Line{Text: "valid receipt; its outcome is " + conclusion.Line().Text, Tone: conclusion.Tone}}
	add := func(label, value string) {
		summary.Rows = append(summary.Rows, [2]string{label, text.Line(value, 800)})
	}
	add("run", s.RunID)
	if s.Tree.V != "" {
		add("tree", s.Tree.V)
	} else {
		add("tree", s.BaseTree+" (the base: there is no candidate)")
	}
	add("signed by", s.KeyID)
	for _, w := range s.Waivers {
		add("finding", w.Finding+" "+report.Waiver(w))
	}
	switch {
	case c == nil:
	case c.SameTree:
		add("commit", fmt.Sprintf("%s (%.12s) is that tree", c.Revision, c.Commit))
	default:
		summary.Headline = report.Line{Text: "valid receipt, but for another tree; there, its outcome is " + conclusion.Word, Tone: report.Bad}
		add("commit", fmt.Sprintf("%s (%.12s) is not that tree, so the receipt says nothing of it", c.Revision, c.Commit))
		if c.Branch != "" {
			add("branch", fmt.Sprintf("%s is that tree: try --commit %[1]s", c.Branch))
		}
	}
	return summary
}
