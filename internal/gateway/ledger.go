package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
)

// leastOutput is the shortest reply worth paying a prompt for.
const leastOutput = 256

var errOverBudget = errors.New("the budget has too little left for this call")

// Ledger keeps one attempt within its allowance. What is spent and what is held for calls in
// flight never add up to more.
type Ledger struct {
	allowance money.USD
	price     price.Price
	journal   *journal

	mu      sync.Mutex
	tally   run.Tally
	settled chan struct{} // closed and replaced when a call settles
}

// OpenLedger opens an attempt's ledger where it was left. known is the tally of the attempt's last
// heartbeat, which stands in for a journal that was lost with its host. Calls that were in flight
// are charged their worst case.
func OpenLedger(path string, allowance money.USD, p price.Price, known run.Tally) (*Ledger, error) {
	j, written, err := openJournal(path)
	if err != nil {
		return nil, fmt.Errorf("open the spend journal: %w", err)
	}
	l := &Ledger{allowance: allowance, price: p, journal: j, tally: written, settled: make(chan struct{})}
	if recovered := written.Later(known).Abandoned(); recovered != written {
		if err := l.record("recover", recovered); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

// Tally is the ledger's total now.
func (l *Ledger) Tally() run.Tally {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tally
}

// Close closes the journal.
func (l *Ledger) Close() error { return l.journal.file.Close() }

// hold is a reservation for one call.
type hold struct {
	amount money.USD
	output int64 // the most tokens that the call may be allowed to write
}

// reserve holds the worst case of a call. If that does not fit, it first waits for calls in flight,
// which mostly cost far less than they hold; then it shortens the reply; and then it refuses.
func (l *Ledger) reserve(ctx context.Context, prompt, wanted int64) (hold, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.tally.Held > 0 && l.price.Worst(prompt, wanted) > l.left() {
		settled := l.settled
		l.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
		}
		l.mu.Lock()
		if ctx.Err() != nil {
			return hold{}, ctx.Err()
		}
	}

	next := l.tally
	output := l.price.Affordable(prompt, wanted, l.left())
	if output < min(wanted, leastOutput) {
		if next.Refused = true; l.tally.Refused {
			return hold{}, errOverBudget
		}
		return hold{}, errors.Join(errOverBudget, l.record("refuse", next))
	}
	h := hold{l.price.Worst(prompt, output), output}
	next.Held += h.amount
	return h, l.record("reserve", next)
}

func (l *Ledger) left() money.USD { return l.allowance - l.tally.Cost - l.tally.Held }

// settle replaces a hold with what the call cost. With no usage, that is all that was held.
func (l *Ledger) settle(h hold, usage *price.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	spend := run.Spend{Cost: h.amount, UpperBound: h.amount > 0}
	if usage != nil {
		spend = run.Spend{Cost: l.price.Cost(*usage), Tokens: *usage}
	}
	l.tally.Spend, l.tally.Held, l.tally.Seq = l.tally.Plus(spend), l.tally.Held-h.amount, l.tally.Seq+1
	// If this fails, the journal keeps the reservation, which is the safe side; and the next
	// reservation fails too, and reports it.
	_ = l.journal.append("settle", l.tally)
	close(l.settled)
	l.settled = make(chan struct{})
}

// record makes next the tally, once it is on disk.
func (l *Ledger) record(event string, next run.Tally) error {
	next.Seq++
	if err := l.journal.append(event, next); err != nil {
		return err
	}
	l.tally = next
	return nil
}
