package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sort"
	"sync"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
)

var (
	errOutOfMoney  = errors.New("the budget has too little left for a call")
	errOutOfTokens = errors.New("limits.tokens has too little left for a call")
)

// takeover puts a ledger's entries after any that a try which it has replaced may yet write to the same journal.
const takeover = 1 << 20

// Allowance is what one attempt may use.
type Allowance struct {
	Cost   money.USD
	Tokens int64 // zero: any number
	// Lease, if set, is the part of Cost that the attempt has so far been given of a shared budget.
	Lease *Lease
}

// Ledger keeps one attempt within its allowance. What is spent and what is held for calls in
// flight never add up to more.
type Ledger struct {
	allowance Allowance
	price     price.Price
	journal   interface {
		append(event string, tally run.Tally) error
		io.Closer
	}

	cut     bool      // it was opened on calls that a dead worker left in flight
	charged money.USD // for those

	turn    chan struct{} // held for the whole of a reservation, which may let go of mu
	mu      sync.Mutex
	tally   run.Tally
	settled chan struct{} // closed and replaced when a call settles
}

// OpenLedger opens an attempt's ledger where it was left. known is the tally of the attempt's last
// heartbeat, which stands in for a journal that was lost with its host. Calls that were in flight
// are charged their worst case.
func OpenLedger(path string, allowance Allowance, p price.Price, known run.Tally) (*Ledger, error) {
	j, written, err := openJournal(path)
	if err != nil {
		return nil, fmt.Errorf("open the spend journal: %w", err)
	}
	l := &Ledger{allowance: allowance, price: p, journal: j, tally: written, turn: make(chan struct{}, 1), settled: make(chan struct{})}
	last := written.Later(known)
	if l.cut, l.charged = last.HeldTokens > 0, last.Held; last.Seq > 0 {
		last.Seq += takeover
		if err := l.record("recover", last.Abandoned()); err != nil {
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
func (l *Ledger) Close() error { return l.journal.Close() }

// bounds reports whether any call could pass the allowance.
func (l *Ledger) bounds() bool { return !l.price.Free() || l.allowance.Tokens > 0 }

// hold is a reservation for one call.
type hold struct {
	amount money.USD
	tokens int64
	output int64 // the most tokens that each reply may be allowed
	// stinted means that it is the lease, and not the allowance, that keeps the reply so short.
	stinted bool
}

func (l *Ledger) worst(d demand, output int64) hold {
	return hold{amount: l.price.Worst(d.prompt, output*d.replies, d.hourCache), tokens: d.prompt + output*d.replies, output: output}
}

// check says which limit h would pass.
func (l *Ledger) check(h hold) error {
	switch t := l.tally; {
	case h.amount > l.allowance.Cost-t.Cost-t.Held:
		return errOutOfMoney
	case l.allowance.Tokens > 0 && h.tokens > l.allowance.Tokens-t.TokensUsed()-t.HeldTokens:
		return errOutOfTokens
	default:
		return nil
	}
}

func (l *Ledger) shortfall(refusal error, least hold) error {
	if errors.Is(refusal, errOutOfTokens) {
		return fmt.Errorf("%w: it could use %d, and %d are left", refusal, least.tokens, max(0, l.allowance.Tokens-l.tally.TokensUsed()))
	}
	left := max(0, l.allowance.Cost-l.tally.Cost)
	if left.String() == least.amount.String() {
		return fmt.Errorf("%w: it could cost %s, and just under that is left", refusal, least.amount)
	}
	return fmt.Errorf("%w: it could cost %s, and %s is left", refusal, least.amount, left)
}

// countBroken adds to the calls in a row that have broken, or ends the row. The next entry of the
// journal keeps the count.
func (l *Ledger) countBroken(broken bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tally.Broken++; !broken {
		l.tally.Broken = 0
	}
	return l.tally.Broken
}

// reserve holds the worst case of a call. If that does not fit, it first waits for calls in flight,
// which mostly cost far less than they hold; then it shortens the reply; and then it refuses.
func (l *Ledger) reserve(ctx context.Context, d demand) (h hold, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return hold{}, ctx.Err()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.await(ctx, func() bool { return l.check(l.worst(d, d.wanted)) == nil }); err != nil {
		return hold{}, err
	}
	if refusal := l.check(l.worst(d, d.least)); refusal != nil {
		next := l.tally
		refusal = l.shortfall(refusal, l.worst(d, d.least))
		next.Refused, next.OutOfTokens = true, errors.Is(refusal, errOutOfTokens)
		if l.tally.Refused && l.tally.OutOfTokens == next.OutOfTokens {
			return hold{}, refusal
		}
		return hold{}, errors.Join(refusal, l.record("refuse", next))
	}
	if h = l.longest(d, d.wanted, func(h hold) bool { return l.check(h) == nil }); l.allowance.Lease != nil {
		if h, err = l.draw(ctx, d, h); err != nil {
			return hold{}, err
		}
	}
	next := l.tally
	next.Held, next.HeldTokens = next.Held+h.amount, next.HeldTokens+h.tokens
	return h, l.record("reserve", next)
}

// await lets go of the lock until there is enough, or no call in flight could free any more.
func (l *Ledger) await(ctx context.Context, enough func() bool) error {
	for l.tally.HeldTokens > 0 && !enough() {
		settled := l.settled
		l.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
		}
		if l.mu.Lock(); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// longest is the hold for the longest reply that fits, up to most tokens.
func (l *Ledger) longest(d demand, most int64, fits func(hold) bool) hold {
	tooLong := sort.Search(int(most)+1, func(n int) bool { return !fits(l.worst(d, int64(n))) })
	return l.worst(d, int64(tooLong)-1)
}

// sending notes a call that is about to leave, so that a worker that dies in it leaves it on record.
func (l *Ledger) sending(model string, body []byte) {
	digest := sha256.Sum256(body)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.Calls, l.tally.Seq = l.tally.Calls.Sent(model, digest), l.tally.Seq+1
	_ = l.journal.append(sendEvent, l.tally) // if this fails, the next entry has it
}

// showing notes what a Watch has found. The journal's next entry keeps it.
func (l *Ledger) showing(prompt bool, canaries []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.Calls = l.tally.Calls.Showing(prompt, canaries)
}

// servedBy notes the model that a reply named. The call's settlement keeps it.
func (l *Ledger) servedBy(model string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tally.Calls = l.tally.Calls.ServedBy(model)
}

// settle replaces a hold with what the call cost. With no usage, that is all that was held.
func (l *Ledger) settle(h hold, usage *price.Usage) money.USD {
	l.mu.Lock()
	defer l.mu.Unlock()
	spend := run.Spend{Cost: h.amount, UpperBound: h.amount > 0, Unreported: h.tokens}
	if usage != nil {
		spend = run.Spend{Cost: l.price.Cost(*usage), Tokens: *usage}
	}
	t := &l.tally
	t.Starved = t.Starved || h.stinted && usage != nil && usage.Output >= h.output
	t.Spend, t.Held, t.HeldTokens, t.Seq = t.Plus(spend), t.Held-h.amount, t.HeldTokens-h.tokens, t.Seq+1
	// If this fails, the journal keeps the reservation, which is the safe side; and the next
	// reservation fails too, and reports it.
	_ = l.journal.append("settle", l.tally)
	close(l.settled)
	l.settled = make(chan struct{})
	return spend.Cost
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
