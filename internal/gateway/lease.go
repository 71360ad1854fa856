package gateway

import (
	"context"
	"errors"
	"fmt"

	"github.com/proofloop/proofloop/internal/money"
)

// Lease is an attempt's part of a budget that it shares.
type Lease struct {
	Granted money.USD
	// Extend asks for a total, and gives the total that is granted, which may be less.
	Extend func(ctx context.Context, need money.USD) (money.USD, error)
}

// draw fits within the lease a hold that fits the allowance: by having the lease extended, or else by
// shortening the reply. It is called with the ledger locked, and no other call is reserved meanwhile.
func (l *Ledger) draw(ctx context.Context, d demand, h hold) (hold, error) {
	lease := l.allowance.Lease
	fits := func(h hold) bool { return l.tally.Cost+l.tally.Held+h.amount <= lease.Granted }
	need := l.tally.Cost + l.tally.Held + h.amount
	if l.tally.Peak = max(l.tally.Peak, need); !fits(h) {
		l.mu.Unlock() // so that heartbeats and settlements do not wait on the network
		granted, err := lease.Extend(ctx, need)
		if l.mu.Lock(); err != nil {
			return hold{}, fmt.Errorf("ask the benchmark for money: %w", err)
		}
		lease.Granted = max(lease.Granted, granted)
	}
	if err := l.await(ctx, func() bool { return fits(h) }); err != nil || fits(h) {
		return h, err
	}
	if !fits(l.worst(d, d.least)) {
		next := l.tally
		next.Refused, next.OutOfTokens, next.Starved = true, false, true
		return hold{}, errors.Join(fmt.Errorf("%w: the benchmark's has run out", errOutOfMoney), l.record("refuse", next))
	}
	h = l.longest(d, h.output, fits)
	h.stinted = true
	return h, nil
}
