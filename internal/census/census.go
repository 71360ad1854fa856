// Package census sums receipts up: what each gate and each model has cost, and what it has been good for.
// It is pure. What no receipt has measured is nil, and never zero.
package census

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

// Census is what `proofloop stats --json` prints.
type Census struct {
	Version     int          `json:"version"`
	Receipts    int          `json:"receipts"`
	Unreadable  []string     `json:"unreadable"` // runs
	Gates       []*Gate      `json:"gates"`
	Models      []*Model     `json:"models"`
	Comparisons []Comparison `json:"comparisons"`
}

// Gate is one gate's record, over every tree that reached it.
type Gate struct {
	Name       string                  `json:"name"`
	Reached    int                     `json:"reached"`
	Applied    int                     `json:"applied"`
	Verdicts   map[evidence.Result]int `json:"verdicts"`
	P50        *float64                `json:"p50_s"`
	P95        *float64                `json:"p95_s"`
	Cost       money.USD               `json:"cost_usd"`
	UpperBound bool                    `json:"cost_is_upper_bound"`
	Changed    int                     `json:"changed_outcome"`
	Waived     int                     `json:"waived"`

	seconds []float64
}

// Take sums receipts up.
func Take(receipts []*receipt.Receipt) Census {
	return Census{run.Version, len(receipts), []string{}, gates(receipts), models(receipts), compare(receipts)}
}

func gates(receipts []*receipt.Receipt) []*Gate {
	all := []*Gate{}
	named := func(name string) *Gate {
		if i := slices.IndexFunc(all, func(g *Gate) bool { return g.Name == name }); i >= 0 {
			return all[i]
		}
		all = append(all, &Gate{Name: name, Verdicts: map[evidence.Result]int{}})
		return all[len(all)-1]
	}
	for _, r := range receipts {
		for _, a := range r.Attempts {
			for _, record := range a.Gates {
				if record.Name == run.GrillGate { // whose records all have the cost of one grilling
					record.Cost = 0
				}
				named(record.Name).add(record, a.N == r.Attempt && waived(record, r.Waivers))
			}
			_, concluded := a.Reviewed()
			for _, opinion := range a.Opinions {
				review := named(run.ReviewGate)
				if review.UpperBound = review.UpperBound || opinion.UpperBound; !concluded { // and paid for all the same
					review.Cost += opinion.Cost
				}
			}
		}
		if r.Grilling != nil {
			grill := named(run.GrillGate)
			grill.Cost, grill.UpperBound = grill.Cost+r.Grilling.Cost, grill.UpperBound || r.Grilling.UpperBound
		}
	}
	for _, g := range all {
		if slices.Sort(g.seconds); len(g.seconds) > 0 {
			g.P50, g.P95 = new(stat.Quantile(0.5, stat.Empirical, g.seconds, nil)), new(stat.Quantile(0.95, stat.Empirical, g.seconds, nil))
		}
	}
	return all
}

func (g *Gate) add(record evidence.Record, waived bool) {
	if g.Reached++; !record.Applied {
		return
	}
	g.Verdicts[record.Result]++
	g.Applied, g.Cost, g.seconds = g.Applied+1, g.Cost+record.Cost, append(g.seconds, record.Seconds)
	g.Changed, g.Waived = g.Changed+count(record.ChangedOutcome), g.Waived+count(waived)
}

func waived(record evidence.Record, waivers []receipt.Waiver) bool {
	return slices.ContainsFunc(waivers, func(w receipt.Waiver) bool {
		return w.Tree == record.Tree && slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool { return f.ID == w.Finding })
	})
}

func count(it bool) int {
	if it {
		return 1
	}
	return 0
}

func sorted[K comparable, V any](m map[K]V, order func(a, b V) int) []V {
	return append([]V{}, slices.SortedFunc(maps.Values(m), order)...)
}

func (h Hand) compare(other Hand) int {
	return cmp.Or(cmp.Compare(h.Model, other.Model), cmp.Compare(h.Agent, other.Agent))
}
