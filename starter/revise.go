package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
)

// revisionOptions are what `resume` can change of a run's contract.
type revisionOptions struct {
	limits       contract.Limits
	file, answer string
	checks       []string
	retry        bool
}

// replaces reports whether they change more than limits.
func (o revisionOptions) replaces() bool { return o.file != "" || len(o.checks) > 0 || o.answer != "" }

// revise is resume, after any revision that was asked for.
func (a *app) revise(ctx context.Context, v view, o revisionOptions, c course) (err error) {
	if !o.replaces() && !o.retry && o.limits == (contract.Limits{}) {
		return a.resume(ctx, v, c)
	}
	if c.raise, err = o.raise(v.Status); err != nil {
		return err
	}
	if v.State != run.Ended {
		if o.replaces() {
			return fault.BadInput("run %s has not ended, so only its limits can be revised; `proofloop answer` is for a question that still waits", v.ID)
		}
		return a.resume(ctx, v, c)
	}
	if err := a.reopenable(ctx, v, o); err != nil {
		return err
	}
	unlock, err := a.claimResults(ctx, v)
	if err != nil {
		return err
	}
	err = a.withOrigin(ctx, v.ID, func(from *origin) error { return a.reopen(ctx, v, o, c, from) })
	if unlock(); err != nil {
		return err
	}
	if v, err = a.look(ctx, v.ID); err != nil {
		return err
	}
	if err := errors.Join(a.keepPartial(ctx, v), a.requeue(ctx, v.ID)); err != nil {
		return err
	}
	if v.Batch != nil || v.Study != nil { // a repair's story tells of it
		a.tell(report.Revision(v.Reopening()))
	}
	return a.proceed(ctx, v, course{detach: c.detach, by: c.by})
}

// raise gives the limits that the flags name. Each must be one that the run has, and no lower than it is.
func (o revisionOptions) raise(s *run.Status) (run.Limits, error) {
	asked := plan.Stated(o.limits, run.Limits{})
	several := s.Batch != nil || s.Study != nil
	switch {
	case s.Review != nil:
		return asked, fault.BadInput("run %s is of `verify`, which costs nothing to run again on other terms", s.ID)
	case several && (o.replaces() || asked != run.Limits{Budget: asked.Budget}):
		return asked, fault.BadInput("only --budget and --retry revise a benchmark or an optimisation: any other change would mix two set-ups in one result")
	case several && asked.Budget > 0 && s.Limits.Budget == 0:
		return asked, fault.BadInput("run %s has no budget to raise", s.ID)
	case asked.Tokens > 0 && s.Limits.Tokens == 0:
		return asked, fault.BadInput("run %s has no limit on tokens to raise", s.ID)
	case plan.Stated(o.limits, s.Limits) != s.Limits.Raised(asked):
		return asked, fault.BadInput("each limit is a new total, and cannot be lowered; run %s has %s", s.ID, report.Limits(s))
	}
	return asked, nil
}

func (a *app) reopenable(ctx context.Context, v view, o revisionOptions) error {
	switch {
	case v.Outcome.V == run.Cancelled:
		return fault.BadInput("run %s was cancelled, and nothing brings it back: start a new one", v.ID)
	case v.Outcome.V == run.NotReproduced && len(v.Attempts) > 0 && o.replaces(): // a revision gave it the wrong checks
	case !slices.Contains([]run.Outcome{run.BudgetExhausted, run.Blocked, run.Failed}, v.Outcome.V):
		return fault.BadInput("run %s is %s, and has nothing to go on with", v.ID, report.Outcome(v.Status))
	case (v.Batch != nil || v.Study != nil) && strings.HasPrefix(v.Reason.V, workflowClosed):
		return fault.BadInput("run %s was terminated, and has lost track of its trials: run its command again", v.ID)
	}
	return a.unpruned(ctx, v)
}

// reopen records a run that has ended as one that is about to begin again. It is called within withOrigin.
func (a *app) reopen(ctx context.Context, v view, o revisionOptions, c course, from *origin) error {
	s, err := run.Load(ctx, a.store, v.ID)
	if err != nil {
		return err
	} else if s.State != run.Ended || s.Leg != v.Leg {
		return fault.BadInput("run %s has just been reopened by another command", v.ID)
	}
	if from.Version == 0 && s.Queue == "" {
		return fault.BadInput("run %s belongs to another home, which alone can work on it", v.ID)
	}
	signed := run.Signature{By: a.person(ctx, c.by), At: time.Now().UTC().Truncate(time.Millisecond)}
	r := run.Revision{Signature: signed, Limits: s.Limits.Raised(c.raise), Plan: s.Plan}
	if s.Terminal, a.queue = a.attended(), s.Queue; s.Batch == nil && s.Study == nil {
		err = a.reopenRepair(ctx, s, r, o, *from)
	} else {
		err = a.reopenSeveral(ctx, s, r, o.retry)
	}
	if err != nil {
		return err
	}
	// Both before it is recorded, so that a shell that could not work on it leaves it as it was.
	if err := errors.Join(a.fitToWork(ctx, s), a.connect(ctx)); err != nil {
		return err
	}
	if s.Study != nil {
		if err := a.setAside(s, from); err != nil {
			return err
		}
	}
	return s.Save(ctx, a.store)
}

func (a *app) reopenSeveral(ctx context.Context, s *run.Status, r run.Revision, retry bool) (err error) {
	if s.Reason.V == run.OutOfMoney && r.Limits.Budget == s.Limits.Budget && !retry {
		return fault.BadInput("run %s would run out again at once: it has spent %s, so raise --budget above %s", s.ID, report.Cost(s.Spend), s.Limits.Budget)
	}
	if s.Batch != nil {
		err = corpus.Redeal(ctx, a.store, s)
	} else if err = s.Course.Reopen(); err != nil {
		err = fault.BadInput("run %s cannot be reopened: %w", s.ID, err)
	}
	s.Reopen(r)
	return err
}

// unpruned refuses a run whose files `gc` has taken.
func (a *app) unpruned(ctx context.Context, v view) error {
	var mark run.Pruned
	if err := a.store.LoadIfSaved(ctx, run.PrunedRecord(v.Root()), &mark); err != nil || mark.At.IsZero() {
		return err
	}
	return fmt.Errorf("run %s has only its result left: `proofloop gc` pruned its base, logs and transcripts on %s", v.ID, mark.At.Format(time.DateOnly))
}
