package berth

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/proofloop/proofloop/internal/turn"
)

// spareWait is how long a container is kept for a trial that has not come.
const spareWait = 10 * time.Minute

// Yard is what a worker keeps from one trial for the next: images, and containers that have been
// started ahead. The zero value is ready.
type Yard struct {
	making turn.Keyed
	images sync.Map // of made, by recipe

	mu     sync.Mutex
	spares map[string]spare // by the trial that each is for
}

// spare yields a container once it has started, or nil if it could not.
type spare chan *Container

// Warm starts the site's container ahead of its trial. Nothing of the task runs in it until then.
func (s *Site) Warm(ctx context.Context) {
	y, started := s.Yard, make(spare, 1)
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.spares[s.Run] != nil {
		return
	} else if y.spares == nil {
		y.spares = map[string]spare{}
	}
	y.spares[s.Run] = started
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		var c *Container
		if image, ready := y.images.Load(s.recipe(s.task().Environment)); ready && image.(made).err == nil {
			c, _ = s.start(ctx, s.task().Environment, image.(made).Image, true) // its trial will meet any error itself
		}
		started <- c
	}()
	id := s.Run
	time.AfterFunc(spareWait, func() { y.Drop(id) })
}

func (y *Yard) take(run string) *Container {
	y.mu.Lock()
	started := y.spares[run]
	delete(y.spares, run)
	if y.mu.Unlock(); started == nil {
		return nil
	}
	return <-started
}

// Drop discards a container that was started for a trial, and not taken.
func (y *Yard) Drop(run string) {
	if c := y.take(run); c != nil {
		c.Discard()
	}
}

// Close discards them all.
func (y *Yard) Close() {
	y.mu.Lock()
	runs := slices.Collect(maps.Keys(y.spares))
	y.mu.Unlock()
	for _, run := range runs {
		y.Drop(run)
	}
}
