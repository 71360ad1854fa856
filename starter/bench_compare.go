package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/report/board"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/ship"
)

type benchCompareOptions struct {
	baseline, candidate results.Source
	margin, metric      string
	outputs
}

type comparisonResult struct {
	Version int `json:"version"`
	ship.Comparison
}

func (a *app) benchCompareCommand() *cobra.Command {
	var o benchCompareOptions
	cmd := &cobra.Command{
		Use:   "compare OLD [NEW]",
		Short: "Say whether a change beat noise, from two results files or two arms of one",
		Long: `A change ships if it improves cost, attempts or wall time beyond noise and does not lower the
verified pass rate. Compare exits 0 for ship, and 1 for no_measurable_effect, inconclusive or
regression. It refuses files of a different corpus, or with a different price for the same model.`,
		Example: `  proofloop bench compare old.json new.json
  proofloop bench compare old.json new.json --margin 0.02 --json
  proofloop bench compare arms.json --new-arm terse --metric pass_rate`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || slices.Contains(args, "") {
				return errors.New("compare takes two results files, or one that has several arms")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.baseline.Path = args[0]; len(args) == 2 {
				o.candidate.Path = args[1]
			}
			if o.HTML != "" { // whose transcripts are in the home
				return a.action(func(ctx context.Context, _ []string) error { return a.compare(ctx, o) })(cmd, args)
			}
			a.began = true // and no home is needed or made
			return a.compare(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&o.baseline.Arm, "old-arm", "", "the baseline's `ARM` (default: the only one, or the first of a lone file)")
	cmd.Flags().StringVar(&o.candidate.Arm, "new-arm", "", "the candidate's `ARM` (default: the only one left)")
	cmd.Flags().StringVar(&o.margin, "margin", "0", "tolerate this `DROP` in the pass rate: 0.05 or 5% is five points")
	cmd.Flags().StringVar(&o.metric, "metric", "any", "the `METRIC` that must improve: pass_rate, cost, attempts, wall_time, or any of the last three")
	cmd.Flags().StringVar(&o.HTML, "html", "", "write the comparison as a self-contained report to `FILE`")
	return cmd
}

func (a *app) compare(ctx context.Context, o benchCompareOptions) error {
	asked, err := o.question()
	if err := cmp.Or(err, o.resolve(corpus.RealPath(o.baseline.Path), corpus.RealPath(o.candidate.Path))); err != nil {
		return err
	}
	c, err := results.Compare(o.baseline, o.candidate, asked)
	if err == nil {
		err = o.fit(nil)
	}
	if err == nil {
		err = a.writePage(o.HTML, func() ([]byte, error) { return board.RenderComparison(ctx, c, o.baseline, o.candidate, a.store) })
	}
	if err != nil {
		return err
	}
	headline := report.Line{Text: scoreboard.Headline(c), Tone: report.Bad}
	if c.Verdict == ship.Ship {
		headline.Tone = report.Good
	}
	err = a.result(comparisonResult{results.Version, c}, func() {
		fmt.Fprintf(a.stdout, "%s\n\n%s", a.stdout.toned(headline), scoreboard.Evidence(c))
	})
	if err == nil && c.Verdict != ship.Ship {
		return exitNo
	}
	return err
}

func (o benchCompareOptions) question() (asked ship.Options, err error) {
	number, percent := strings.CutSuffix(o.margin, "%")
	if asked.Margin, err = strconv.ParseFloat(strings.TrimSpace(number), 64); percent {
		asked.Margin /= 100
	}
	if err != nil || !(asked.Margin >= 0 && asked.Margin < 1) {
		return asked, fault.BadInput("--margin must be at least 0 and less than 1, such as 0.05 or 5%% for five points, not %q", o.margin)
	}
	switch metric := ship.Metric(strings.ReplaceAll(strings.ToLower(o.metric), "-", "_")); metric {
	case "any":
	case ship.PassRate, ship.Cost, ship.Attempts, ship.WallTime:
		asked.Metric = metric
	default:
		return asked, fault.BadInput("--metric must be pass_rate, cost, attempts, wall_time or any, not %q", o.metric)
	}
	return asked, nil
}
