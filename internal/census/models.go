package census

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/stats"
)

// Hand is an agent with its model.
type Hand struct {
	Agent string `json:"agent"`
	Model string `json:"model"` // empty: a command that names none
}

// Model is how a Hand has done on one rung. Rows are of other tasks, and are not to be compared.
type Model struct {
	Hand
	Rung     int     `json:"rung"`
	Runs     int     `json:"runs"` // that came to a verdict, and in which it was tried
	Attempts int     `json:"attempts"`
	Verified int     `json:"verified"` // of those runs, on a tree of its making
	Rate     float64 `json:"verified_rate"`

	Cost       *money.USD `json:"cost_usd"`
	UpperBound bool       `json:"cost_is_upper_bound"`
	PerFix     *money.USD `json:"cost_per_verified_usd"`
	Progress   *money.USD `json:"progress_usd"`
	Rework     *money.USD `json:"rework_usd"`
}

// tries are a run's attempts that say something of their agents. A run that broke or was cancelled has none.
func tries(r *receipt.Receipt) []receipt.Attempt {
	if r.Review != nil || r.Outcome.V == run.Failed || r.Outcome.V == run.Cancelled {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Attempts), func(a receipt.Attempt) bool { return a.Borrows() || a.Agent == "" })
}

// makers gives the attempts whose work is in a run's verified tree, even if a person has held that back.
func makers(r *receipt.Receipt) []int {
	if r.Attempt == 0 {
		return nil
	}
	a := r.Attempts[r.Attempt-1]
	if a.Result != run.Accepted || !a.Doubtless() {
		return nil
	}
	for a.Carries > 0 {
		a = r.Attempts[a.Carries-1]
	}
	return append([]int{a.N}, a.Merges...)
}

func models(receipts []*receipt.Receipt) []*Model {
	type key struct {
		Hand
		rung int
	}
	all := map[key]*Model{}
	for _, r := range receipts {
		solved := map[*Model]bool{}
		for _, a := range tries(r) {
			k := key{Hand{a.Agent, a.Model}, a.Rung}
			if all[k] == nil {
				all[k] = &Model{Hand: k.Hand, Rung: a.Rung, Cost: new(money.USD), Progress: new(money.USD), Rework: new(money.USD)}
			}
			all[k].add(a)
			solved[all[k]] = solved[all[k]] || slices.Contains(makers(r), a.N)
		}
		for m, verified := range solved {
			m.Runs, m.Verified = m.Runs+1, m.Verified+count(verified)
		}
	}
	for _, m := range all {
		if m.Rate = float64(m.Verified) / float64(m.Runs); m.Model == "" { // whatever it may have called, the gateway saw nothing
			m.Cost, m.Progress, m.Rework = nil, nil, nil
		} else if m.Verified > 0 {
			m.PerFix = new(*m.Cost / money.USD(m.Verified))
		}
	}
	return sorted(all, func(a, b *Model) int { return cmp.Or(a.compare(b.Hand), a.Rung-b.Rung) })
}

func (m *Model) add(a receipt.Attempt) {
	m.Attempts, *m.Cost, m.UpperBound = m.Attempts+1, *m.Cost+a.Cost, m.UpperBound || a.UpperBound
	switch {
	case a.Progress == nil, m.Progress == nil:
		m.Progress, m.Rework = nil, nil
	case *a.Progress:
		*m.Progress += a.Cost
	default:
		*m.Rework += a.Cost
	}
}

// Comparison sets two hands against each other on the tasks that both have begun.
type Comparison struct {
	A     Hand    `json:"a"`
	B     Hand    `json:"b"`
	Tasks int     `json:"matched_tasks"`
	RateA float64 `json:"verified_rate_a"`
	RateB float64 `json:"verified_rate_b"`
	P     float64 `json:"p"` // two-sided, and exact
	// Better is a or b if P is at most 0.05, and else nil.
	Better *string `json:"better"`
}

// compare counts only the hands of a run's first round. Any later one has had another's tree, and only the tasks
// at which that one failed. A candidate that lost counts as verified if its own tree was.
func compare(receipts []*receipt.Receipt) []Comparison {
	tallies := map[Hand]map[string]stats.Tally{}
	for _, r := range receipts {
		task, attempts := plan.Hash([]any{r.BaseTree, r.Checks, r.Objective}), tries(r)
		verified := map[Hand]bool{}
		for _, a := range attempts {
			hand := Hand{a.Agent, a.Model}
			if first := attempts[0]; len(r.Revisions) == 0 && !a.Outrun && (a.Began() == first.Began() || first.Entrant == 0 && a.Rung == first.Rung) {
				verified[hand] = verified[hand] || slices.Contains(makers(r), a.N) || a.Result == run.Accepted && a.Entrant > 0 && a.Doubtless()
			}
		}
		for hand, hit := range verified {
			if tallies[hand] == nil {
				tallies[hand] = map[string]stats.Tally{}
			}
			tallies[hand][task] = stats.Tally{Hits: tallies[hand][task].Hits + count(hit), Of: tallies[hand][task].Of + 1}
		}
	}
	comparisons, hands := []Comparison{}, slices.SortedFunc(maps.Keys(tallies), Hand.compare)
	for i, a := range hands {
		for _, b := range hands[i+1:] {
			var tables []stats.Table
			for _, task := range slices.Sorted(maps.Keys(tallies[a])) {
				if other, matched := tallies[b][task]; matched {
					tables = append(tables, stats.Table{Old: tallies[a][task], New: other})
				}
			}
			if len(tables) > 0 {
				comparisons = append(comparisons, weigh(a, b, tables))
			}
		}
	}
	return comparisons
}

func weigh(a, b Hand, tables []stats.Table) Comparison {
	const alpha = 0.05
	c := Comparison{A: a, B: b, Tasks: len(tables), P: min(1, 2*stats.RateShift(tables, alpha/2).P)}
	if c.RateA, c.RateB = stats.Rates(tables); c.P <= alpha {
		c.Better = new(map[bool]string{true: "a", false: "b"}[c.RateA > c.RateB])
	}
	return c
}
