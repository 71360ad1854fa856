//go:build linux

package main

import (
	"fmt"
	"slices"
	"sync"
)

// output keeps the start and the end of a stream of any length, in bounded memory.
type output struct {
	half int

	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	room := min(len(p), o.half-len(o.head))
	o.head = append(o.head, p[:room]...)
	o.tail = append(o.tail, p[room:]...)
	if len(o.tail) > 2*o.half {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.half:]...)
	}
	return len(p), nil
}

func (o *output) kept() (kept []byte, omitted int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	tail := o.tail[max(0, len(o.tail)-o.half):]
	var gap []byte
	if omitted = o.total - int64(len(o.head)+len(tail)); omitted > 0 {
		gap = fmt.Appendf(nil, "\n[... %d bytes omitted ...]\n", omitted)
	}
	return slices.Concat(o.head, gap, tail), omitted
}

func (o *output) from(offset int) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.head[min(offset, len(o.head)):])
}
