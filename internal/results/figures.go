package results

import (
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
	done := make(map[trial.Slot]bool, len(f.Trials))
	for _, t := range f.Trials {
		done[t.Slot] = true
	}
	trials := f.byArm(f.Trials)
	for _, arm := range f.ArmNames() {
		side := ship.Side{Name: arm, Trials: trials[arm]}
		for _, task := range f.Tasks {
			for n := range f.PerTask {
				if slot := (trial.Slot{Arm: arm, Task: task.Name, Trial: n + 1}); !done[slot] {
					side.Missing = append(side.Missing, slot)
				}
			}
		}
		sides = append(sides, side)
	}
	return sides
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
