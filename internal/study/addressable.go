package study

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// Trouble is why a task can tell nothing of a prompt.
type Trouble string

// The troubles.
const (
	NeverPassed Trouble = "never_passed"
	Flaky       Trouble = "flaky"
)

// record is a task's scored results under the original and the kept prompts, oldest first. What a
// discarded prompt did to a task is no fault of the task's.
type record struct {
	seen  Marks
	keeps int // under how many kept prompts
}

func (c *Course) record(p Partition, task int) (r record) {
	for i, kept := range c.Lineage {
		marks := scope{trials: c.Trials}.of(task, slices.Concat(*kept.Won.Of(p), *kept.Fresh.Of(p))...).scored()
		r.seen, r.keeps = r.seen+marks, r.keeps+min(i, len(marks), 1)
	}
	return r
}

func (r record) trouble(passes, flips int) Trouble {
	const leastKeeps, leastObservations = 2, 3
	switch {
	case passes == 0 && r.keeps >= leastKeeps:
		return NeverPassed
	case len(r.seen) >= leastObservations && 2*flips > len(r.seen)-1:
		return Flaky
	}
	return ""
}

func (m Marks) scored() Marks {
	return Marks(slices.DeleteFunc([]byte(m), func(letter byte) bool { return letter != Passed && letter != Failed }))
}

func (m Marks) flips() (n int) {
	for i := 1; i < len(m); i++ {
		if m[i] != m[i-1] {
			n++
		}
	}
	return n
}

// Trouble is empty for a task that is addressable.
func (c *Course) Trouble(p Partition, task int) Trouble {
	r := c.record(p, task)
	return r.trouble(r.seen.Count(Passed), r.seen.flips())
}

// Addressable lists the tasks that the evidence and the decision rest on.
func (c *Course) Addressable(p Partition) []int {
	return slices.DeleteFunc(c.Stable(p), func(task int) bool { return c.Trouble(p, task) != "" })
}

func (c *Course) scope(p Partition) scope { return scope{c.Addressable(p), c.Trials} }

// CheckAddressable halts a run that has nothing left to decide by.
func (c *Course) CheckAddressable() error {
	for _, p := range Partitions {
		if len(c.Addressable(p)) == 0 {
			return Halt{NoneLeft, fmt.Sprintf("no %s task is addressable: each flips more often than not, or has never passed after two keeps", p.Title())}
		}
	}
	return nil
}

// longRecord is where a few passes more or fewer no longer change how likely a task is to seem flaky.
const longRecord = 100

// chance is how likely the task was to be addressable, if the n results from start on had held this many
// passes in any order. It counts the orders by their runs of equal letters.
func (r record) chance(start, n, passes int) (chance float64) {
	before, after := r.seen[:start], r.seen[start+n:]
	all := passes + before.Count(Passed) + after.Count(Passed)
	if n == 0 || n > longRecord {
		if r.trouble(all, 0) != "" {
			return 0
		}
		return 1
	}
	counts := map[Marks]int{"P": passes, "F": n - passes}
	for _, letters := range [][2]Marks{{"P", "F"}, {"F", "P"}} {
		first, other := letters[0], letters[1]
		around := [2]int{(before + first).flips() + (other + after).flips(), (before + first).flips() + (first + after).flips()}
		for runs := 1; runs <= n; runs++ {
			if r.trouble(all, around[runs%2]+runs-1) == "" {
				chance += math.Exp(splits(counts[first], (runs+1)/2) + splits(counts[other], runs/2) - choose(n, passes))
			}
		}
	}
	return chance
}

// splits is the logarithm of the ways to cut a row of letters into runs.
func splits(letters, runs int) float64 {
	switch {
	case letters == 0 && runs == 0:
		return 0
	case runs == 0 || runs > letters:
		return math.Inf(-1)
	}
	return choose(letters-1, runs-1)
}

func choose(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
