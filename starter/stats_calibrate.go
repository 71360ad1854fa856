package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/census"
	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/text"
)

func (a *app) calibrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "calibrate FILE.csv",
		Short: "Compare the effort estimates with hours that your team has recorded",
		Long: fmt.Sprintf(`Calibrate reads a CSV file with the columns run and hours. The heuristic, and each model, is labelled
calibrated if on at least %d runs the root mean square of ln(estimated / recorded) is under %.3f, a
factor of 2. The result replaces the home's last. It exits 1 if any of them stays uncalibrated.`, effort.LeastRows, effort.Threshold),
		Example: "  proofloop stats calibrate hours.csv",
		Args:    takes(1, "calibrate takes one CSV file, with the columns run and hours"),
		RunE:    a.action(func(ctx context.Context, args []string) error { return a.calibrate(ctx, args[0]) }),
	}
}

func (a *app) calibrate(ctx context.Context, name string) error {
	receipts, _, err := a.receipts(ctx)
	if err != nil {
		return err
	}
	samples, works := map[string]effort.Sample{}, census.Works(receipts)
	for _, r := range receipts {
		samples[r.RunID] = effort.Sample{Estimate: r.Effort, Work: cmp.Or(works[r], r).RunID}
	}
	rows, err := readSheet(name, func(run string) (string, bool) {
		if _, exact := samples[run]; !exact { // a spreadsheet capitalises what is typed into it
			run = strings.ToLower(run)
		}
		_, found := samples[run]
		return run, found
	})
	if err != nil {
		return fault.BadInput("read %s: %w", name, err)
	}
	c := effort.Calibrate(rows, samples)
	a.tellSkipped(c.Skipped)
	if len(c.Fits) == 0 {
		return fault.BadInput("no row of %s has hours for a run with an estimate, so the calibration is as it was", name)
	} else if err := c.Keep(a.home); err != nil {
		return fmt.Errorf("keep the calibration: %w", err)
	}
	var unwritten error
	if err := errors.Join(a.result(c, func() { unwritten = report.Calibration(a.stdout, c) }), unwritten); err != nil {
		return err
	}
	if slices.ContainsFunc(c.Fits, func(f effort.Fit) bool { return f.Label != effort.Calibrated }) {
		return exitNo
	}
	return nil
}

func readSheet(name string, find func(string) (string, bool)) ([]effort.Row, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // without the name again
	}
	defer file.Close()
	return effort.ReadSheet(file, find)
}

func (a *app) tellSkipped(skipped []effort.Skip) {
	const few = 5
	for _, skip := range skipped[:min(len(skipped), few)] {
		a.tell(fmt.Sprintf("warning: line %d, of %q, is left out: %s", skip.Line, text.Line(skip.Run, 100), skip.Why))
	}
	if len(skipped) > few {
		a.tell("warning: and " + text.Count(len(skipped)-few, "more row"))
	}
}
