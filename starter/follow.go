package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

const (
	lookInterval = 100 * time.Millisecond
	spinner      = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// progress shows a run as it goes: its story line by line, and what it is doing now.
type progress struct {
	out   *stream
	store *store.Store
	told  int // lines of the story
	frame int

	attempt, action int // the last that a plain line showed

	pace report.Pace // of a benchmark, whose story is its trials
}

func (p *progress) update(ctx context.Context, v view) {
	if v.Batch != nil {
		p.updateBenchmark(ctx, v)
		return
	}
	story := report.Story(v.Status)
	for ; p.told < len(story); p.told++ {
		p.showActions(ctx, v)
		line := story[p.told]
		p.out.line(p.out.toned(line))
		p.attempt, p.action = line.Begins, 0
	}
	switch {
	case v.State == run.Ended:
		p.out.clear()
	case p.out.terminal:
		p.spin(report.Activity(v.Status, v.Action))
	}
	p.showActions(ctx, v)
}

func (p *progress) spin(activity string) {
	p.frame++
	p.out.show(fmt.Sprintf("%c %s", []rune(spinner)[p.frame%10], activity))
}

// updateBenchmark gives a line to each trial that has ended, but for those of long ago.
func (p *progress) updateBenchmark(ctx context.Context, v view) {
	const recent = 50
	landed := v.Standing.Landed()
	if p.frame == 0 {
		p.told, p.frame = max(0, landed-recent), 1
	}
	for ; p.told < landed; p.told++ {
		if t, err := corpus.Landed(ctx, p.store, v.ID, p.told+1); err == nil { // the results will say so, if one is lost
			var eta string
			if p.pace.Add(t); p.told+1 == landed && !p.out.terminal {
				eta = p.pace.ETA(v.Status)
			}
			p.out.line(p.out.toned(report.Landing(v.Status, p.told+1, t, eta)))
		}
	}
	if v.State == run.Ended {
		p.out.clear()
	} else if p.out.terminal {
		p.spin(strings.TrimSuffix(report.Activity(v.Status, "")+" · "+p.pace.ETA(v.Status), " · "))
	}
}

// showActions gives each of an attempt's actions a line, where there is no live one.
func (p *progress) showActions(ctx context.Context, v view) {
	if p.attempt == 0 || p.out.terminal {
		return
	}
	var before money.USD
	for _, earlier := range v.Attempts[:p.attempt-1] {
		before += earlier.Cost
	}
	now, _ := run.LoadProgress(ctx, p.store, v.ID, p.attempt) // the run's story does not depend on it
	for _, action := range now.Recent {
		if action.N > p.action {
			p.action = action.N
			p.out.line(fmt.Sprintf("  > %s (%s)", action.Text, before+action.Cost))
		}
	}
}

// follow shows a run's progress until it has ended, has no worker, or closed yields.
func (a *app) follow(ctx context.Context, id string, closed <-chan struct{}) (view, error) {
	p := &progress{out: a.stderr, store: a.store}
	defer a.stderr.clear()
	for last := false; ; {
		v, err := a.look(context.WithoutCancel(ctx), id)
		if err != nil {
			return v, err
		}
		// A worker waits for the workflow to close, which is just after it records its end.
		if p.update(ctx, v); last || closed == nil && !v.Worker {
			return v, nil
		}
		select {
		case <-time.After(lookInterval):
		case <-closed:
			last = true
		case <-ctx.Done():
			v, err = a.look(context.WithoutCancel(ctx), id)
			return v, cmp.Or(err, ctx.Err())
		}
	}
}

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
	if v.Review != nil && !v.BadInput {
		return a.concludeReview(v, o)
	} else if v.Batch != nil {
		return a.concludeBenchmark(ctx, v, o)
	}
	if a.json {
		err = a.stdout.encode(v)
	} else if !v.BadInput {
		a.stdout.summary(report.Summarize(v.Status))
	}
	switch {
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

func resumeOrCancel(id string) string {
	return fmt.Sprintf("go on with `proofloop resume %s`, or end it with `proofloop cancel %[1]s`", id)
}
