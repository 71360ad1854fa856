// Package turn makes goroutines take turns at work that one can do for all.
package turn

import (
	"context"
	"sync"
)

// Keyed is a lock for each key, which a waiter can give up on. The zero value is ready.
type Keyed struct{ held sync.Map }

// Take waits for key's turn. It is safe to call done more than once.
func (k *Keyed) Take(ctx context.Context, key string) (done func(), err error) {
	for over := make(chan struct{}); ; {
		other, taken := k.held.LoadOrStore(key, over)
		if !taken {
			return sync.OnceFunc(func() { k.held.Delete(key); close(over) }), nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
