package starter

import (
	"cmp"
	"context"
	"time"

	"github.com/proofloop/proofloop/internal/fault"
)

// lookInterval is longer where each look is paid for.
func (a *app) lookInterval() time.Duration {
	if a.store.Remote() {
		return 500 * time.Millisecond
	}
	return 100 * time.Millisecond
}

// follow shows a run's progress until it has ended, has no worker, or closed yields.
func (a *app) follow(ctx context.Context, id string, r role, closed <-chan struct{}) (view, error) {
	const patience = 2 * time.Minute // with a bucket that does not answer
	p := &progress{out: a.stderr, store: a.store}
	desk := &desk{app: a, typing: r.interrupted != nil}
	defer a.stderr.clear()
	for last, seen := false, time.Now(); ; {
		v, err := a.look(context.WithoutCancel(ctx), id)
		if err != nil && (!a.store.Remote() || fault.IsPermanent(err) || time.Since(seen) > patience) {
			return v, err
		}
		if err == nil {
			if seen = time.Now(); !r.quiet {
				p.update(ctx, v)
				desk.update(ctx, v)
			}
			// A worker waits for the workflow to close, which is just after it records its end.
			if last || closed == nil && !v.working || r.until != nil && r.until(v) {
				return v, nil
			}
		}
		select {
		case <-time.After(a.lookInterval()):
		case <-closed:
			if last, closed = ctx.Err() == nil, make(chan struct{}); last {
				continue
			}
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			if v, err = a.look(context.WithoutCancel(ctx), id); err == nil && r.interrupted != nil {
				r.interrupted(v)
			}
			return v, cmp.Or(err, ctx.Err())
		}
	}
}
