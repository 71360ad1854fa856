package starter

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

type validationResult struct {
	Version int                `json:"version"`
	Valid   bool               `json:"valid"`
	Tasks   []corpus.Soundness `json:"tasks"`
}

func (a *app) benchValidateCommand() *cobra.Command {
	var file string
	var tasks []string
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check that each task's solution passes, and that doing nothing fails",
		Long: `Validate tries each task twice, with its solution and with no agent, in place of the benchmark's
own set-ups. It calls no model. It exits 0 if every task is valid, and 1 if not.`,
		Example: "  proofloop bench validate -f bench.yaml\n  proofloop bench validate -f bench.yaml --task 'parser-*'",
		Args:    cobra.NoArgs,
		RunE:    a.action(func(ctx context.Context, _ []string) error { return a.validate(ctx, file, tasks) }),
	}
	benchmarkFlags(cmd, &file, &tasks)
	a.queueFlag(cmd, toFleet)
	return cmd
}

func (a *app) validate(ctx context.Context, file string, tasks []string) error {
	b, err := contract.ReadBenchmark(file)
	if err != nil {
		return err
	}
	corpus.Validating(b)
	c, err := a.loadCorpus(ctx, b, tasks, nil)
	if err == nil && len(c.Tasks) > 0 {
		err = a.pin(ctx, c, c.Lacking(c.Facts(), false))
	}
	if err != nil {
		return err
	} else if len(c.Tasks) == 0 {
		return a.showValidation(results.Facts{}, c.Problems)
	}
	v, err := a.submitBenchmark(ctx, c, c.Facts(), c.Lacking(c.Facts(), false), origin{Validating: true})
	if err != nil {
		return err
	}
	return a.proceed(ctx, v, course{})
}

func (a *app) concludeValidation(ctx context.Context, v view) error {
	manifest, err := corpus.LoadManifest(ctx, a.store, v.Status)
	if err != nil {
		return err
	}
	f, err := corpus.Gather(ctx, a.store, v.Status)
	if err != nil {
		return err
	}
	return a.showValidation(f.Facts, manifest.Problems)
}

func (a *app) showValidation(facts results.Facts, unfit []corpus.Problem) error {
	tasks := corpus.Validate(facts, unfit)
	valid := len(slices.DeleteFunc(slices.Clone(tasks), func(t corpus.Soundness) bool { return !t.Valid }))
	err := a.result(validationResult{run.Version, valid == len(tasks), tasks}, func() {
		for _, t := range tasks {
			line := report.Line{Text: "invalid  " + text.Line(t.Task, 200), Tone: report.Bad}
			if t.Valid {
				line = report.Line{Text: "valid    " + text.Line(t.Task, 200), Tone: report.Good}
			}
			a.stdout.line(a.stdout.toned(line))
			for _, problem := range t.Problems {
				a.stdout.line("           " + text.Line(problem, 1000))
			}
		}
		a.stdout.line(fmt.Sprintf("\n%d of %s valid", valid, text.Count(len(tasks), "task")))
	})
	if err == nil && valid < len(tasks) {
		return exitNo
	}
	return err
}
