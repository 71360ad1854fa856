package workspace

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/proofloop/proofloop/sandbox"
)

// maxSpares bounds what is started for a tree that its first gate may refuse.
const maxSpares = 3

// Spares are untouched sandboxes, started ahead of the gates that will want them. Most of a start
// is spent waiting on the kernel, so several at once take little longer than one.
//
// They are only ever a saving: a gate that finds none starts its own. A fleet's worker has a nil *Spares, since its
// gates could go to any other.
type Spares struct {
	mu    sync.Mutex
	byRun map[string][]spare
}

// spare yields a sandbox once it has started, or nil if it could not.
type spare chan *Workspace

// Stock starts the sandboxes that verifying an attempt's tree will take, in place of any left over.
func (s *Site) Stock(ctx context.Context) {
	if s.Spares == nil {
		return
	}
	needed := min(1, len(s.Plan.Visible)) + len(s.Plan.Hidden)
	if s.Plan.Suite != nil {
		needed++
	}
	if s.Plan.Grader != nil {
		needed++
	}
	site := *s
	site.Lifetime += s.Plan.Limits.RunTimeout.Duration // it will be used on a gate's clock
	stock := make([]spare, min(needed, maxSpares))
	for i := range stock {
		stock[i] = make(spare, 1)
		go func() {
			w, _ := site.start(context.WithoutCancel(ctx), sandbox.Spec{Image: site.snapshotName()})
			stock[i] <- w
		}()
	}
	discard(s.Spares.swap(s.Run, stock))
}

// Drop discards the spares that a run has left.
func (s *Spares) Drop(run string) {
	if s != nil {
		discard(s.swap(run, nil))
	}
}

// Close discards those of every run.
func (s *Spares) Close() {
	s.mu.Lock()
	runs := slices.Collect(maps.Keys(s.byRun))
	s.mu.Unlock()
	for _, run := range runs {
		s.Drop(run)
	}
}

func (s *Spares) swap(run string, stock []spare) (old []spare) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byRun == nil {
		s.byRun = map[string][]spare{}
	}
	if old, s.byRun[run] = s.byRun[run], stock; len(stock) == 0 {
		delete(s.byRun, run)
	}
	return old
}

// spare gives a sandbox that was started ahead, if there is one of this site's snapshot.
func (s *Site) spare() *Workspace {
	if len(s.declared) > 0 || s.Spares == nil {
		return nil
	}
	return s.Spares.take(s.Run)
}

// take returns one of a run's spares, or nil.
func (s *Spares) take(run string) *Workspace {
	s.mu.Lock()
	stock := s.byRun[run]
	if len(stock) == 0 {
		s.mu.Unlock()
		return nil
	}
	s.byRun[run] = stock[1:]
	s.mu.Unlock()
	return <-stock[0]
}

func discard(stock []spare) {
	for _, started := range stock {
		if w := <-started; w != nil {
			w.Discard()
		}
	}
}
