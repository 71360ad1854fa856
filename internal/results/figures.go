package results

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/trial"
)

func (f Facts) figures() Figures {
	figures := Figures{Missing: []trial.Slot{}, Summary: []score.Arm{}, Comparisons: []ship.Comparison{}}
	figures.Cost = score.Spent(f.Trials, f.Discarded).Total
	sides, discarded := f.Sides(), f.byArm(f.Discarded)
	for i, side := range sides {
		figures.Missing = append(figures.Missing, side.Missing...)
		figures.Summary = append(figures.Summary, score.OfArm(side.Name, side.Trials, discarded[side.Name]))
		if i > 0 {
			figures.Comparisons = append(figures.Comparisons, ship.Compare(sides[0], side, ship.Options{}))
		}
	}
	return figures
}

// Sides gives each arm as the gate takes it, in the order of ArmNames.
func (f Facts) Sides() (sides []ship.Side) {
	trials := f.byArm(f.Trials)
	for _, arm := range f.ArmNames() {
		sides = append(sides, ship.Side{Name: arm, Trials: trials[arm], Missing: f.missing(arm, trials[arm])})
	}
	return sides
}

// missing lists the trials that an arm was to have and has not. A file that does not say how many
// that is meant each task to have as many as most of them do, so dropping a failure gains nothing.
func (f Facts) missing(arm string, trials []trial.Trial) (slots []trial.Slot) {
	done, counts := make(map[trial.Slot]bool, len(trials)), map[string]int{}
	for _, t := range trials {
		done[t.Slot] = true
		counts[t.Task]++
	}
	planned := cmp.Or(f.PerTask, majority(counts))
	tasks := slices.Sorted(maps.Keys(f.taskHashes()))
	if len(tasks) == 0 || f.PerTask == 0 {
		tasks = slices.Sorted(maps.Keys(counts))
	}
	for _, task := range tasks {
		for n := 1; counts[task] < planned; n++ {
			if slot := (trial.Slot{Arm: arm, Task: task, Trial: n}); !done[slot] {
				slots = append(slots, slot)
				counts[task]++
			}
		}
	}
	return slots
}

// majority is the count that more than half of the tasks have, or zero.
func majority(counts map[string]int) int {
	tasksWith := map[int]int{}
	for _, n := range counts {
		if tasksWith[n]++; 2*tasksWith[n] > len(counts) {
			return n
		}
	}
	return 0
}

// byArm groups trials, and adds their tasks' tags to their own.
func (f Facts) byArm(trials []trial.Trial) map[string][]trial.Trial {
	tags := map[string][]string{}
	for _, task := range f.Tasks {
		tags[task.Name] = task.Tags
	}
	arms := map[string][]trial.Trial{}
	for _, t := range trials {
		t.Tags = slices.Concat(t.Tags, tags[t.Task])
		arms[t.Arm] = append(arms[t.Arm], t)
	}
	return arms
}
