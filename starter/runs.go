package starter

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) runsCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "runs",
		Short:             "List runs, newest first",
		Example:           "  proofloop runs\n  proofloop runs --json | jq 'map(.cost_usd) | add'",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.runs),
	}
}

func (a *app) runs(ctx context.Context, _ []string) error {
	views, err := a.lookAtAll(ctx)
	if err != nil {
		return err
	}
	for _, v := range views {
		a.deliverIfAble(ctx, v)
	}
	if a.json {
		return a.stdout.encode(views)
	}
	if len(views) == 0 {
		a.tell(`no runs yet: try proofloop repair --check "go test ./..."`)
		return nil
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTARTED\tSTATUS\tATTEMPTS\tCOST\tOBJECTIVE")
	for _, v := range views {
		status, attempts := report.Outcome(v.Status), fmt.Sprint(len(v.Attempts))
		if v.State != run.Ended && !v.working {
			status += " (no worker)"
		}
		if v.Batch != nil {
			attempts = fmt.Sprintf("%d/%d trials", v.Standing.Landed(), v.Batch.Trials)
		} else if v.Study != nil {
			attempts = fmt.Sprintf("%d/%d rounds", v.Course.Decided, v.Study.Rounds)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", v.ID, v.StartedAt.Local().Format("2006-01-02 15:04"),
			status, attempts, report.Cost(v.Spend), text.Line(v.Objective, 50))
	}
	return table.Flush()
}
