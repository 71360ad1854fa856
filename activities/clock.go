package activities

import (
	"sync"
	"time"
)

// longestTick is several heartbeats, each of which reads the clock.
const longestTick = 5 * time.Second

// clock is an attempt's time. It stands still while its worker does, as after Ctrl-Z or in a frozen machine.
type clock struct {
	mu     sync.Mutex
	worked time.Duration
	last   time.Time
}

func (c *clock) read(now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.After(c.last) {
		c.worked, c.last = c.worked+min(now.Sub(c.last), longestTick), now
	}
	return c.worked
}
