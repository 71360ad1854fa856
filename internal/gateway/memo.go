package gateway

import (
	"hash/maphash"
	"sync"

	"github.com/tidwall/gjson"
)

// memo remembers the messages that have passed inspection. Each call repeats all those of the last,
// and inspecting them again would be most of the delay that the gateway adds.
type memo struct {
	seed   maphash.Seed // secret, so that no sender can make one message pass for another
	mu     sync.Mutex
	passed map[uint64]content
}

func newMemo() *memo { return &memo{seed: maphash.MakeSeed(), passed: map[uint64]content{}} }

// inspect gives what one message adds to c, which must be empty.
func (m *memo) inspect(c content, message gjson.Result) (content, error) {
	const most = 100_000
	key := maphash.String(m.seed, message.Raw)
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.passed[key]; ok {
		return known, nil
	}
	err := each(message, 0, c.block)
	if err == nil && len(m.passed) < most {
		m.passed[key] = c
	}
	return c, err
}
