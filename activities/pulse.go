package activities

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// pulse reports an attempt's progress: to Temporal, for the worker that may take over, and to the
// store, for those who watch.
type pulse struct {
	store   *store.Store
	record  string
	fence   store.Fence
	paused  func()
	gateway *gateway.Gateway
	clock   *clock

	recentMu sync.Mutex
	recent   []run.Action

	mu     sync.Mutex // so that no report overtakes a later one
	stored run.Progress
}

// staleness is how far the time in the store may lag, where nothing else has changed.
const staleness = 2 * time.Second

// lastProgress is what an earlier try of this activity reported.
func (a *Activities) lastProgress(ctx context.Context, task run.Task) (run.Progress, error) {
	stored, err := run.LoadProgress(ctx, a.Store, task.Run, task.Attempt)
	if err != nil || !activity.HasHeartbeatDetails(ctx) {
		return stored, err
	}
	var beat run.Progress
	err = activity.GetHeartbeatDetails(ctx, &beat)
	beat.Tally, beat.Elapsed.Duration = beat.Tally.Later(stored.Tally), max(beat.Elapsed.Duration, stored.Elapsed.Duration)
	if len(stored.Recent) > 0 { // which is the later, if a try ended of its own accord
		beat.Recent = stored.Recent
	}
	return beat, err
}

func (p *pulse) announce(action string) {
	const kept = 20
	p.recentMu.Lock()
	defer p.recentMu.Unlock()
	var last run.Action
	if n := len(p.recent); n > 0 {
		last = p.recent[n-1]
	}
	if action != "" && action != last.Text {
		p.recent = append(p.recent[max(0, len(p.recent)+1-kept):], run.Action{N: last.N + 1, Text: action, Cost: p.gateway.Ledger.Tally().Cost})
	}
}

// elapsed is the time worked, which waiting out a rate limit is not.
func (p *pulse) elapsed() time.Duration { return p.clock.read(time.Now()) - p.gateway.Waited() }

func (p *pulse) progress() run.Progress {
	p.recentMu.Lock()
	defer p.recentMu.Unlock()
	now := run.Progress{Tally: p.gateway.Ledger.Tally(), Elapsed: run.Seconds{Duration: p.elapsed()}, Recent: slices.Clone(p.recent)}
	if n := len(p.recent); n > 0 {
		now.Action = p.recent[n-1].Text
	}
	return now
}

// beat returns once the server has the report. The SDK's own heartbeat may be held back or lost,
// and a reservation has to be safe before its call is sent. It also fails for a worker that has
// been replaced, or whose run was cancelled, and so stops that worker from spending.
func (p *pulse) beat(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.progress()
	err := activity.GetClient(ctx).RecordActivityHeartbeat(ctx, activity.GetInfo(ctx).TaskToken, now)
	if temporal.IsCanceledError(err) && !runIsCancelled(ctx) {
		p.paused() // the SDK does not hear of it, or it would cut the calls in flight
	} else if err != nil {
		activity.RecordHeartbeat(context.WithoutCancel(ctx), now) // so that the SDK hears why too, and cancels ctx if it should
		return err
	}
	if now.Tally.Seq == p.stored.Tally.Seq && slices.Equal(now.Recent, p.stored.Recent) && now.Elapsed.Duration-p.stored.Elapsed.Duration < staleness {
		return nil
	}
	if err = p.store.Advance(ctx, p.record, p.fence, now); err == nil {
		p.stored = now
	}
	return err
}

// flush leaves the final word in the store, however the activity is ending.
func (p *pulse) flush(ctx context.Context) error {
	return p.store.Advance(context.WithoutCancel(ctx), p.record, p.fence, p.progress())
}
