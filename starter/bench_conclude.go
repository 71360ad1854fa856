package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// concludeBenchmark writes and prints the results of a benchmark that has ended, and gives its exit code.
func (a *app) concludeBenchmark(ctx context.Context, v view, from origin) error {
	if from.Validating {
		return a.concludeValidation(ctx, v)
	}
	f, err := a.keepResults(ctx, v, &from)
	if err != nil {
		return err
	}
	if v.Outcome.V != run.Finished {
		a.stderr.line(a.stderr.toned(report.Summarize(v.Status).Headline))
	}
	return a.publish(ctx, f, from.Outputs)
}

// keepResults writes a run's results as they stand. If a later run has taken their file over, it is
// left alone, and so are the other outputs.
func (a *app) keepResults(ctx context.Context, v view, from *origin) (*results.File, error) {
	f, err := corpus.Gather(ctx, a.store, v.Status)
	path := from.Outputs.Results
	if err != nil || path == "" {
		return f, err
	}
	unlock, err := a.lockResults(ctx, path)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, missing := os.Stat(path); missing == nil {
		if there, err := results.Read(path); err != nil || lastRun(there) != v.ID || there.Stop != results.Unfinished && there.TrialsHash != f.TrialsHash && len(v.Revisions) == 0 {
			a.tell(path + " has changed since, and is left as it is; --json prints this run's results")
			from.Outputs = outputs{}
			return f, nil
		}
	}
	if err := errors.Join(outputs{Results: path}.fit(nil), f.Write(path)); err != nil {
		return nil, fmt.Errorf("the trials are safe, and `proofloop resume %s` writes them again: %s", v.ID, err.Error())
	}
	return f, nil
}

// keepPartial is keepResults for a command that has its own result to give.
func (a *app) keepPartial(ctx context.Context, v view) error {
	if v.Study != nil && v.State == run.Ended {
		return a.keepOptimization(ctx, v)
	} else if v.Batch == nil {
		return nil
	}
	from, err := a.origin(ctx, v.ID)
	if err == nil {
		_, err = a.keepResults(ctx, v, &from)
	}
	return err
}

// publish shows results, says what they still lack, and gives the exit code of the run that wrote them.
func (a *app) publish(ctx context.Context, f *results.File, o outputs) error {
	if err := a.show(ctx, f, o); err != nil {
		return err
	}
	if o.Results != "" {
		a.tell("results: " + o.Results)
	}
	scored := slices.DeleteFunc(slices.Clone(f.Trials), func(t trial.Trial) bool { return t.Status == trial.Infra })
	if n := len(f.Trials) - len(scored); n > 0 {
		a.tell(text.Count(n, "trial") + " met a fault of the infrastructure: mend that, and run those again with --retry-infra")
	}
	if n := len(f.Missing); n > 0 && f.Stop == results.OutOfMoney {
		a.tell(text.Count(n, "trial") + " could not be paid for: raise budget_usd, and the same command runs just those")
	} else if n > 0 {
		a.tell(text.Count(n, "trial") + " did not run: `bench run` with this --out runs just those")
	}
	switch {
	case f.Stop == results.OutOfMoney, f.Stop == results.Cancelled:
		return exitNo
	case f.Stop == results.TooManyInfra, len(scored) == 0:
		return exitCouldNotRun
	}
	return exitYes
}
