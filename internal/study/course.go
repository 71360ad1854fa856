package study

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/store"
)

// Course is how far an optimisation has got: all that its next decision rests on.
type Course struct {
	Terms
	Calibrated bool `json:"calibrated"`
	Decided    int  `json:"rounds_decided"`
	Crashes    int  `json:"crashes,omitempty"` // how many rounds running have been lost to a proposer that crashed
	// Lineage has the original prompt and each that was kept. The last is the incumbent.
	Lineage []Kept      `json:"lineage"`
	Dropped Both[[]int] `json:"dropped"`
	Overt   Both[[]int] `json:"overt,omitzero"`
	// Dearest is the most that a sweep of held-out has cost, and Peak the most that a trial has needed at once.
	Dearest money.USD `json:"dearest_usd,omitempty"`
	Peak    money.USD `json:"peak_usd,omitempty"`
	Recent  []bool    `json:"recent_infra,omitempty"` // as in a benchmark, from one sweep to the next
	// Undecided is a round that the run stopped in, as far as it had got.
	Undecided *Round `json:"undecided_round,omitempty"`

	Parts   int    `json:"parts"`           // the sweeps and proposals that have begun
	Part    string `json:"part,omitempty"`  // the id of the one under way
	Doing   string `json:"doing,omitempty"` // and what it is
	Entries int    `json:"entries"`         // of the record, in the store
	Gain    *Gain  `json:"gain,omitempty"`  // nil until the last sweeps
	Stop    Stop   `json:"stop_reason,omitempty"`
	Why     string `json:"why,omitempty"` // of a Halt
}

// Kept is a prompt of the lineage.
type Kept struct {
	Prompt store.Digest `json:"prompt_sha256"`
	// Won are the sweeps that it was kept for. They were chosen for being high, so they are no fair
	// sample of it, as the Fresh ones are.
	Won   Both[[]Marks] `json:"won"`
	Fresh Both[[]Marks] `json:"fresh"`
}

// Begin is the course of an optimisation that has done nothing.
func Begin(t Terms) *Course { return &Course{Terms: t, Lineage: []Kept{{Prompt: t.Prompt}}} }

// Incumbent is the best prompt so far.
func (c *Course) Incumbent() *Kept { return &c.Lineage[len(c.Lineage)-1] }

func (c *Course) baseline(p Partition) []Marks { return (*c.Lineage[0].Fresh.Of(p))[:c.BaselineRuns] }

// Observe adds a sweep of the incumbent.
func (c *Course) Observe(s Sweep) {
	fresh, dropped, overt := c.Incumbent().Fresh.Of(s.Partition), c.Dropped.Of(s.Partition), c.Overt.Of(s.Partition)
	*fresh, *overt = append(*fresh, s.Marks), slices.Compact(slices.Sorted(slices.Values(append(*overt, s.Overt...))))
	for _, drop := range s.Unfit {
		*dropped = append(*dropped, drop.Index)
	}
}

// Stable lists the tasks that calibration has not dropped.
func (c *Course) Stable(p Partition) (tasks []int) {
	for task := range *c.Tasks.Of(p) {
		if !slices.Contains(*c.Dropped.Of(p), task) {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// CheckStable halts a calibration that has dropped too many tasks.
func (c *Course) CheckStable(p Partition) error {
	if n := len(c.Stable(p)); n < c.MinStable {
		return Halt{TooFewStable, fmt.Sprintf("calibration left %d of the %d %s tasks, and min_stable_tasks is %d", n, *c.Tasks.Of(p), p.Title(), c.MinStable)}
	}
	return nil
}

// CheckProposer halts a run whose proposer seems unable to work at all, since each round pays for a control.
func (c *Course) CheckProposer() error {
	const patience = 3
	if c.Crashes >= patience {
		return Halt{TooManyFaults, fmt.Sprintf("the proposer crashed, and left nothing of use, in %d rounds running", patience)}
	}
	return nil
}

// Results counts what the incumbent has done on a held-in task.
func (c *Course) Results(r Round, task int) stats.Tally {
	return scope{trials: c.Trials}.of(task, slices.Concat(c.Incumbent().Fresh.In, r.controls())...).Tally()
}

// NextRound takes up the round that was left undecided, or else begins one.
func (c *Course) NextRound() Round {
	next := cmp.Or(c.Undecided, &Round{N: c.Decided + 1})
	c.Undecided = nil
	return *next
}

// Reopen has a course that was stopped short go on. Its last sweeps will be made again.
func (c *Course) Reopen() error {
	if !slices.Contains([]Stop{CostCeiling, TooManyFaults, Broken}, c.Stop) {
		return fmt.Errorf("it stopped as %s, which no revision changes", c.Stop)
	}
	c.Stop, c.Why, c.Gain, c.Crashes, c.Recent = "", "", nil, 0, nil
	return nil
}

// Controls is how many sweeps of the incumbent the next round begins with.
func (c *Course) Controls() int {
	least, _ := c.Policy.rule().controls(c.Terms)
	return max(1, least-len(c.Incumbent().Fresh.In))
}

// Settle ends a round, whose candidate becomes the incumbent if it is to be kept. Only now do its
// controls count, so the addressable tasks are the same from a round's start to its end.
func (c *Course) Settle(r Round) {
	for _, control := range r.Controls {
		c.Observe(control)
	}
	if c.Crashes++; r.Reason != InvalidProposal || !r.Proposal.Crashed {
		c.Crashes = 0
	}
	if c.Decided++; r.Reason == Improved {
		c.Lineage = append(c.Lineage, Kept{Prompt: r.Proposal.Prompt, Won: Both[[]Marks]{r.marks(HeldIn), r.marks(HeldOut)}})
	}
}

// Charge notes what a sweep has cost.
func (c *Course) Charge(s Sweep) {
	if s.Partition == HeldOut {
		c.Dearest = max(c.Dearest, s.Cost)
	}
}

// Reserve is what the rounds must leave for the last sweeps, so that a run that ends at its ceiling
// still has a result.
func (c *Course) Reserve() money.USD {
	if len(c.Lineage) == 1 {
		return 0
	}
	sweeps := 2 * money.USD(c.BaselineRuns) * c.Dearest
	return sweeps + sweeps/4 + c.Peak
}

// Affords reports whether some money could well pay for a last sweep of each prompt. One alone tells nothing.
func (c *Course) Affords(left money.USD) bool { return left >= c.Dearest+c.Dearest/2 }

// Gain is what the best prompt does on held-out beyond the original, in sweeps that no decision has seen.
type Gain struct {
	Original float64         `json:"original"` // pass rates
	Best     float64         `json:"best"`
	Gain     float64         `json:"gain"`
	Interval *stats.Interval `json:"interval"`
	Tasks    int             `json:"tasks"`
	Sweeps   int             `json:"sweeps"` // of each prompt
}

// Worse reports whether the last sweeps have shown the best prompt to be worse than the original.
func (g *Gain) Worse() bool { return g != nil && g.Interval.High < 0 }

// Fell reports whether the best prompt passed less often there, even by no more than noise.
func (g *Gain) Fell() bool { return g != nil && g.Best < g.Original-stats.Rounding }

// Measure gives the gain on every task that calibration kept, addressable or not. It is nil if none was scored under both.
func (c *Course) Measure(original, best []Marks) *Gain {
	tables := scope{c.Stable(HeldOut), c.Trials}.tables(original, best)
	if len(tables) == 0 {
		return nil
	}
	before, after := stats.Rates(tables)
	shift := stats.RateShift(tables, 0.025)
	return &Gain{before, after, shift.Value, shift.Interval, len(tables), len(best)}
}
