package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/proofloop/proofloop/internal/text"
)

// health is how an attempt's calls have fared. An agent's own account of that cannot be trusted:
// some exit 0 when the provider is down.
type health struct {
	mu       sync.Mutex
	fatal    error
	trouble  error
	rejected string
	absent   bool // the objection was a 404
	answered bool
	refusals []string
	lost     error  // the last call that broke, and was charged its worst case
	short    string // how far the allowance fell short of the last call that it refused
	silence  time.Duration

	waiting int // calls
	since   time.Time
	waited  time.Duration
}

// Err says why no call can work, such as a key that the provider refused.
func (h *health) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.fatal
}

// Outage is a fault of the provider that has outlasted the gateway's own retries.
type Outage struct {
	error
	RetryAfter time.Duration // what the provider asked for; zero: nothing
}

// Trouble gives the fault, of the provider or the worker, that the latest call met. It may be an Outage.
func (h *health) Trouble() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.trouble
}

// Rejected gives the provider's objection, if it has objected to every call, as to a mistyped model.
func (h *health) Rejected() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.answered {
		return ""
	}
	return h.rejected
}

// Absent is Rejected, but only if the provider has no such model, which no agent is to blame for.
func (h *health) Absent() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.answered || !h.absent {
		return ""
	}
	return h.rejected
}

// Refusals are the first few reasons for which the gateway itself turned calls away.
func (h *health) Refusals() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.refusals)
}

// Notes tell the user what the gateway refused, and what it charged for nothing.
func (h *health) Notes() (notes []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.short != "" {
		notes = append(notes, h.short)
	}
	if h.lost != nil {
		notes = append(notes, "a call that broke was charged its worst case: "+text.Line(h.lost.Error(), 250))
	}
	for _, why := range h.refusals {
		notes = append(notes, "the gateway refused a call: "+why)
	}
	return notes
}

// Silence is how long the last call had gone on when its caller gave it up, if it did; and never
// is whether no call before it was answered either.
func (h *health) Silence() (_ time.Duration, never bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.silence, !h.answered
}

// Waited is how long calls have waited out rate limits and overloads, which is not the agent's time.
func (h *health) Waited() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting > 0 {
		return h.waited + time.Since(h.since)
	}
	return h.waited
}

func (h *health) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *health) noteRefusal(why string) {
	const few = 3
	h.update(func() {
		if why = text.Line(why, 200); len(h.refusals) < few && !slices.Contains(h.refusals, why) {
			h.refusals = append(h.refusals, why)
		}
	})
}

// stumble records a passing fault, unless it is only that the caller has left.
func (h *health) stumble(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		h.update(func() { h.trouble = err })
	}
	return err
}

func (h *health) recovered() { h.update(func() { h.trouble, h.answered, h.silence = nil, true, 0 }) }

func (h *health) wait(ctx context.Context, d time.Duration) error {
	h.update(func() {
		if h.waiting++; h.waiting == 1 {
			h.since = time.Now()
		}
	})
	defer h.update(func() {
		if h.waiting--; h.waiting == 0 {
			h.waited += time.Since(h.since)
		}
	})
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
