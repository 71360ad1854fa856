//go:build linux

package main

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"
)

// life is the sandbox's two clocks: the one that ends it, in case no worker ever comes back to do so, and the
// one that its commands are timed by, which stands still while they are suspended.
type life struct {
	mu     sync.Mutex
	born   time.Time
	end    time.Time
	death  *time.Timer
	asleep time.Time // zero: its tasks run
	slept  time.Duration
}

func beginLife(length time.Duration) *life {
	return &life{born: time.Now(), end: time.Now().Add(length), death: time.AfterFunc(length, func() { os.Exit(0) })}
}

func (l *life) suspend(_ context.Context, keep time.Duration) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asleep.IsZero() {
		l.asleep = time.Now()
	}
	if time.Until(l.end) < keep {
		l.end = time.Now().Add(keep)
		l.death.Reset(keep)
	}
	// All at once, so that nothing can fork its way past; and then the bridges, which are no tasks, go on.
	_ = syscall.Kill(-1, syscall.SIGSTOP)
	for pid, parent := range processes() {
		if parent == 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
	return true, nil
}

func (l *life) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.asleep.IsZero() {
		l.slept, l.asleep = l.slept+time.Since(l.asleep), time.Time{}
		_ = syscall.Kill(-1, syscall.SIGCONT)
	}
}

// awake is how long the tasks have been free to run.
func (l *life) awake() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asleep.IsZero() {
		return time.Since(l.born) - l.slept
	}
	return l.asleep.Sub(l.born) - l.slept
}

// after closes its channel when the tasks have been awake for d more.
func (l *life) after(ctx context.Context, d time.Duration) <-chan struct{} {
	due, passed := l.awake()+d, make(chan struct{})
	go func() {
		for left := d; left > 0; left = due - l.awake() {
			select {
			case <-time.After(max(left, 10*time.Millisecond)):
			case <-ctx.Done():
				return
			}
		}
		close(passed)
	}()
	return passed
}
