package ship

import (
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// task is what both sides made of one task.
type task struct {
	name          string
	tags          map[string]bool // those that either side gives it
	before, after half
}

// half is one side's trials of a task.
type half struct {
	trials []*trial.Trial // the scored ones
	passed int
	lost   int // infra or missing
}

func (t *task) compared() bool { return len(t.before.trials) > 0 && len(t.after.trials) > 0 }

func (t *task) lopsided() bool { return (len(t.before.trials) > 0) != (len(t.after.trials) > 0) }

// tasks are in the order of their names.
type tasks []*task

func pair(baseline, candidate Side) (all tasks) {
	byName := map[string]*task{}
	named := func(name string) *task {
		if byName[name] == nil {
			byName[name] = &task{name: name, tags: map[string]bool{}}
		}
		return byName[name]
	}
	deal := func(side Side, own func(*task) *half) {
		for i := range side.Trials {
			t := named(side.Trials[i].Task)
			own(t).add(&side.Trials[i])
			for _, tag := range side.Trials[i].Tags {
				t.tags[tag] = true
			}
		}
		for _, slot := range side.Missing {
			own(named(slot.Task)).lost++
		}
	}
	deal(baseline, func(t *task) *half { return &t.before })
	deal(candidate, func(t *task) *half { return &t.after })
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

func (h *half) add(t *trial.Trial) {
	switch t.Status {
	case trial.Pass:
		h.trials, h.passed = append(h.trials, t), h.passed+1
	case trial.Fail:
		h.trials = append(h.trials, t)
	default:
		h.lost++
	}
}

func (s Side) sample() Sample {
	var h half
	for i := range s.Trials {
		h.add(&s.Trials[i])
	}
	return Sample{Name: s.Name, Scored: len(h.trials), Passed: h.passed, Infra: h.lost, Missing: len(s.Missing)}
}

func (s Sample) lost() int { return s.Infra + s.Missing }

func (all tasks) where(keep func(*task) bool) tasks {
	return slices.DeleteFunc(slices.Clone(all), func(t *task) bool { return !keep(t) })
}

func (all tasks) names() []string {
	names := []string{}
	for _, t := range all {
		names = append(names, text.Line(t.name, 200))
	}
	return names
}

// The two ways to count a side's passes.
func scored(h half) stats.Tally  { return stats.Tally{Hits: h.passed, Of: len(h.trials)} }
func planned(h half) stats.Tally { return stats.Tally{Hits: h.passed, Of: len(h.trials) + h.lost} }

func (all tasks) tables(count func(half) stats.Tally) (tables []stats.Table) {
	for _, t := range all {
		if table := (stats.Table{Old: count(t.before), New: count(t.after)}); table.Old.Of > 0 && table.New.Of > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}
