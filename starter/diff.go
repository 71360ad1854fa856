package starter

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

type diffOptions struct {
	attempt int
	stat    bool
}

type diffResult struct {
	Version  int        `json:"version"`
	RunID    string     `json:"run_id"`
	Attempt  int        `json:"attempt"`
	Result   run.Result `json:"result"`
	BaseTree string     `json:"base_tree"`
	Tree     string     `json:"tree"`
	Patch    string     `json:"patch"`
}

func (a *app) diffCommand() *cobra.Command {
	var o diffOptions
	cmd := a.runCommand(&cobra.Command{
		Use:   "diff RUN",
		Short: "Show a run's fix alone, or its best candidate",
		Long: `Diff shows what the run changed in the working tree that it started from, so your own
uncommitted work is not in it. Piped, it is an exact patch that git apply takes.`,
		Example: "  proofloop diff k3x7q2ma\n  proofloop diff k3x7q2ma --attempt 1 --stat",
	}, func(ctx context.Context, v view) error { return a.diff(ctx, v, o) })
	cmd.Flags().IntVar(&o.attempt, "attempt", 0, "show the tree of attempt `N`, whatever became of it")
	cmd.Flags().BoolVar(&o.stat, "stat", false, "show only which files changed, and by how much")
	return cmd
}

func (a *app) diff(ctx context.Context, v view, o diffOptions) error {
	if err := v.single(); err != nil {
		return err
	}
	if v.Commission != nil {
		return fault.BadInput("%s is a proposer, which has no tree: `proofloop report %s` shows each round's change", v.ID, v.Of)
	} else if v.Of != "" && v.BaseTree == "" {
		return fault.BadInput("%s is a trial of a Harbor task, which has no tree: see `proofloop logs %[1]s`", v.ID)
	}
	attempt, err := v.attempt(o.attempt)
	if errors.Is(err, errNoCandidate) {
		a.tell(err.Error())
		return exitNo
	} else if err != nil {
		return err
	}
	if attempt.Result != run.Accepted && v.Review == nil {
		a.tell(fmt.Sprintf("attempt %d is not a verified fix; %s", attempt.N, report.Verdict(v.Status, attempt)))
	}
	source, err := a.source(ctx, v.Status)
	if err != nil {
		return err
	}
	format := "--binary"
	if o.stat {
		format = "--stat"
	} else if a.stdout.terminal && !a.json {
		format = "--patch"
	}
	patch, err := source.Diff(ctx, source.Base.Unchanged(), attempt.Candidate(), format)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.stdout.encode(diffResult{run.Version, v.ID, attempt.N, attempt.Result, v.BaseTree, attempt.Tree.V, string(patch)})
	case !a.stdout.terminal:
		_, err := a.stdout.Write(patch)
		return err
	}
	for line := range strings.Lines(string(patch)) {
		tone := map[byte]report.Tone{'+': report.Good, '-': report.Bad}[line[0]]
		a.stdout.line(a.stdout.toned(report.Line{Text: text.Inert(strings.TrimRight(line, "\r\n")), Tone: tone}))
	}
	return nil
}
