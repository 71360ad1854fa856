// Package price turns tokens into dollars, always rounding up.
package price

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
)

// Usage counts the tokens of one call or many. No token is counted twice: Input leaves out those
// that were read from the cache or written to it.
type Usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
	// HourWrite is the part of one call's CacheWrite that Anthropic keeps for an hour.
	HourWrite int64 `json:"-"`
}

// Total counts the tokens of every kind.
func (u Usage) Total() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

// Plus adds two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, 0}
}

// Rates are dollars for a million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

func (r Rates) hourWrite() float64 { return max(r.CacheWrite, 2*r.Input) }

// Price is what a model costs.
type Price struct {
	Rates
	// Long applies to the whole of a call whose prompt has more than LongAbove tokens.
	Long      Rates `json:"long,omitzero"`
	LongAbove int64 `json:"long_above,omitempty"` // zero: one set of rates
}

// Free reports whether no call can cost anything.
func (p Price) Free() bool { return p == Price{} }

// Cost is what one call costs.
func (p Price) Cost(u Usage) money.USD {
	r := p.ratesFor(u.Input + u.CacheRead + u.CacheWrite)
	hour := min(u.HourWrite, u.CacheWrite)
	return charge(u.Input, r.Input) + charge(u.Output, r.Output) + charge(u.CacheRead, r.CacheRead) +
		charge(u.CacheWrite-hour, r.CacheWrite) + charge(hour, r.hourWrite())
}

// Worst is the most that a call can cost with at most this many tokens in and out, however the
// provider splits the prompt between the cache and fresh input.
func (p Price) Worst(prompt, output int64, hourCache bool) (worst money.USD) {
	const roundings = 4 // Cost rounds each kind of input up on its own
	if p.Free() {
		return 0
	}
	for _, r := range []Rates{p.Rates, p.ratesFor(prompt)} { // the prompt may prove shorter
		rate := max(r.Input, r.CacheRead, r.CacheWrite)
		if hourCache {
			rate = max(rate, r.hourWrite())
		}
		worst = max(worst, charge(prompt, rate)+charge(output, r.Output)+roundings)
	}
	return worst
}

func (p Price) ratesFor(prompt int64) Rates {
	if p.LongAbove > 0 && prompt > p.LongAbove {
		return p.Long
	}
	return p.Rates
}

func charge(tokens int64, perMillion float64) money.USD {
	// Less a hair, or 0.3 as a float would round every exact amount up.
	billionths := math.Ceil(float64(tokens)*perMillion*1000 - 1e-4)
	return money.USD(min(max(billionths, 0), float64(2*money.Max)))
}

var snapshotDate = regexp.MustCompile(`-\d{4}-?\d{2}-?\d{2}$`)

// Builtin gives the list price of PROVIDER/ID. A dated snapshot costs what its model does.
func Builtin(model string) (Price, bool) {
	p, ok := table[snapshotDate.ReplaceAllString(model, "")]
	return p, ok
}

// Models lists the models that have a built-in price.
func Models() []string { return slices.Sorted(maps.Keys(table)) }
