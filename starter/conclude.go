package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

// conclude delivers and prints an ended run, and gives its verdict.
func (a *app) conclude(ctx context.Context, v view) error {
	if v.State != run.Ended {
		return fmt.Errorf("run %s has no worker: %s", v.ID, resumeOrCancel(v.ID))
	}
	if err := a.deliver(ctx, v.Status); err != nil {
		return err
	}
	o, err := a.origin(ctx, v.ID)
	if err != nil {
		return err
	}
	switch {
	case v.Review != nil && !v.BadInput:
		return a.concludeReview(v, o)
	case v.Batch != nil:
		return a.concludeBenchmark(ctx, v, o)
	case v.Study != nil:
		return a.concludeOptimization(ctx, v)
	}
	unsent := errors.Join(a.publishRepair(ctx, &v, o.Publication), o.writeReports(v.Status))
	if v.Undelivered = a.owing(ctx, v.Status); a.json {
		err = a.stdout.encode(v)
	} else if !v.BadInput {
		a.stdout.summary(v.summary())
	}
	switch err = errors.Join(err, unsent); {
	case err != nil:
		return err
	case v.BadInput:
		return fault.BadInput("%s", v.Reason.V)
	case v.Outcome.V == run.Verified, o.OKIfPassing && v.Ending == run.End(run.NotReproduced, run.PassesOnBase):
		return exitYes
	case v.Outcome.V != run.Failed:
		return exitNo
	case a.json:
		return errors.New(v.Reason.V)
	default:
		return exitCouldNotRun
	}
}

// writeReports writes what --sarif and --markdown have asked for.
func (o origin) writeReports(s *run.Status) (err error) {
	if o.SARIF != "" {
		sarif, sarifErr := report.SARIF(s)
		err = cmp.Or(sarifErr, os.WriteFile(o.SARIF, sarif, 0o644))
	}
	if o.Markdown != "" {
		err = errors.Join(err, os.WriteFile(o.Markdown, report.Markdown(s), 0o644))
	}
	return err
}

func resumeOrCancel(id string) string {
	return fmt.Sprintf("go on with `proofloop resume %s`, or end it with `proofloop cancel %[1]s`", id)
}
