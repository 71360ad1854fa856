package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/census"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/text"
)

type statsOptions struct {
	since time.Time
	roi   bool
	rate  *money.USD // nil: the hours are given no price
}

func (a *app) statsCommand() *cobra.Command {
	var o statsOptions
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show what each gate and each model has cost, and been good for",
		Long: `Stats reads this home's receipts: of repairs, of verify, and of the trials that were whole repairs.
It compares models only on the tasks that both have begun. With no receipt to read, it exits 1.

With --roi it sums by month what was spent, and the hours that the accepted changes might have taken
a person. Work that several runs share counts once, and trials do not count.`,
		Example:           "  proofloop stats\n  proofloop stats --since 7d --json\n  proofloop stats --roi --rate 90",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.stats(ctx, o) }),
	}
	cmd.Flags().Func("since", "read only the runs begun in the last `AGE`, such as 7d or 12h", func(typed string) error {
		age, err := parseAge(typed)
		o.since = time.Now().Add(-age)
		return err
	})
	cmd.Flags().BoolVar(&o.roi, "roi", false, "sum the estimated hours and the spend, by month")
	cmd.Flags().Func("rate", "with --roi, price the hours at `USD` each", func(typed string) error {
		rate, err := money.Parse(typed)
		o.rate = &rate
		return err
	})
	cmd.AddCommand(a.calibrateCommand())
	return cmd
}

func (a *app) stats(ctx context.Context, o statsOptions) error {
	if o.rate != nil && !o.roi {
		return fault.BadInput("--rate prices the hours of --roi: give both")
	}
	all, unreadable, err := a.receipts(ctx)
	if err != nil {
		return err
	}
	recent := slices.DeleteFunc(slices.Clone(all), func(r *receipt.Receipt) bool { return r.StartedAt.Before(o.since) })
	empty := len(recent) == 0
	var result any
	var write func() error
	if o.roi {
		roi := census.Return(all, o.since, o.rate)
		roi.Unreadable = unreadable
		if roi.Other, err = a.spendWithout(ctx, all, o.since); err != nil {
			return err
		}
		empty = empty && roi.Other == 0
		result, write = roi, func() error { return report.ROI(a.stdout, roi) }
	} else {
		c := census.Take(recent)
		c.Unreadable = unreadable
		result, write = c, func() error { return report.Census(a.stdout, c) }
	}
	if empty {
		why := "a run leaves one when it ends"
		if len(all) > 0 {
			why = "no run is as recent as --since asks"
		}
		a.tell("there is no receipt to read: " + why)
		return errors.Join(a.result(result, func() {}), exitNo)
	}
	var unwritten error
	return errors.Join(a.result(result, func() { unwritten = write() }), unwritten)
}

// spendWithout is that of the runs begun since a time that have none of these receipts.
func (a *app) spendWithout(ctx context.Context, receipts []*receipt.Receipt, since time.Time) (spend money.USD, err error) {
	counted := map[string]bool{}
	for _, r := range receipts {
		counted[r.RunID] = true
	}
	views, err := a.lookAtAll(ctx)
	for _, v := range views {
		if !counted[v.ID] && !v.StartedAt.Before(since) {
			spend += v.Cost
		}
	}
	return spend, err
}

// receipts gives the home's valid receipts, and warns of the runs that have another.
func (a *app) receipts(ctx context.Context) (valid []*receipt.Receipt, unreadable []string, err error) {
	unreadable = []string{}
	ids, err := receipt.List(a.home)
	if err != nil || len(ids) == 0 {
		return nil, unreadable, err
	}
	key, err := receipt.HomeKey(ctx, a.home)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		if r, err := receipt.Load(ctx, a.home, id, key); err != nil {
			unreadable = append(unreadable, id)
		} else {
			valid = append(valid, r)
		}
	}
	if len(unreadable) > 0 {
		a.tell(fmt.Sprintf("warning: left out, as `proofloop receipt show RUN` explains: the receipts of %s", text.List(unreadable, 5)))
	}
	return valid, unreadable, nil
}
