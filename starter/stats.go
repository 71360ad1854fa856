package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/census"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) statsCommand() *cobra.Command {
	var since time.Time
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show what each gate and each model has cost, and been good for",
		Long: `Stats reads this home's receipts: of repairs, of verify, and of the trials that were whole repairs.
It compares models only on the tasks that both have begun. With no receipt to read, it exits 1.`,
		Example:           "  proofloop stats\n  proofloop stats --since 7d --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.stats(ctx, since) }),
	}
	cmd.Flags().Func("since", "read only the runs begun in the last `AGE`, such as 7d or 12h", func(typed string) error {
		age, err := parseAge(typed)
		since = time.Now().Add(-age)
		return err
	})
	return cmd
}

func (a *app) stats(ctx context.Context, since time.Time) error {
	ids, err := receipt.List(a.home)
	if err != nil {
		return err
	}
	var key receipt.Key
	if len(ids) > 0 {
		if key, err = receipt.HomeKey(ctx, a.home); err != nil {
			return err
		}
	}
	receipts, unreadable := []*receipt.Receipt{}, []string{}
	for _, id := range ids {
		if r, err := receipt.Load(ctx, a.home, id, key); err != nil {
			unreadable = append(unreadable, id)
		} else if !r.StartedAt.Before(since) {
			receipts = append(receipts, r)
		}
	}
	c := census.Take(receipts)
	if c.Unreadable = unreadable; len(unreadable) > 0 {
		a.tell(fmt.Sprintf("warning: left out, as `proofloop receipt show RUN` explains: the receipts of %s", text.List(unreadable, 5)))
	}
	if len(receipts) == 0 {
		why := "a run leaves one when it ends"
		if len(ids) > len(unreadable) {
			why = "no run is as recent as --since asks"
		}
		a.tell("there is no receipt to read: " + why)
		return errors.Join(a.result(c, func() {}), exitNo)
	}
	var unwritten error
	return errors.Join(a.result(c, func() { unwritten = report.Census(a.stdout, c) }), unwritten)
}
