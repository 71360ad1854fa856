package ship

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/stats"
)

func passRate(tables []stats.Table, alpha float64) Effect {
	e := unknown(PassRate, alpha)
	if len(tables) > 0 {
		before, after := stats.Rates(tables)
		e.Old, e.New = &before, &after
		e.record(stats.RateShift(tables, alpha))
	}
	return e
}

func unknown(m Metric, alpha float64) Effect {
	return Effect{Metric: m, Finding: Unknown, Alpha: alpha, Level: 1 - 2*alpha}
}

func (e *Effect) record(d stats.Difference) {
	e.Change, e.P = &d.Estimate, &d.P
	switch {
	case d.P > e.Alpha+stats.Rounding:
		e.Finding = WithinNoise
	case (d.Value > 0) == (e.Metric == PassRate):
		e.Finding = Better
	default:
		e.Finding = Worse
	}
}

func tagRates(all tasks) []Effect {
	byTag := map[string]tasks{}
	for _, t := range all {
		for tag := range t.tags {
			byTag[tag] = append(byTag[tag], t)
		}
	}
	delete(byTag, "")
	effects, alpha := []Effect{}, tagAlpha(byTag)
	for tag, tagged := range byTag {
		e := passRate(tagged.tables(scored), alpha)
		e.Tag = tag
		effects = append(effects, e)
	}
	slices.SortFunc(effects, func(a, b Effect) int {
		return cmp.Or(cmp.Compare(a.Change.Value, b.Change.Value), cmp.Compare(a.Tag, b.Tag))
	})
	return effects
}

// tagAlpha shares alphaAlone among the tags, or enough tags would always find a regression. Tags of
// the same tasks are one test, and a tag too small ever to reach its share takes none (Tarone's rule).
func tagAlpha(byTag map[string]tasks) float64 {
	tests := map[string]float64{}
	for _, tagged := range byTag {
		tests[strings.Join(tagged.names(), "\n")] = stats.LeastP(tagged.tables(scored))
	}
	least, shares := slices.Sorted(maps.Values(tests)), 1
	for shares < len(least) && least[shares] <= alphaAlone/float64(shares)+stats.Rounding {
		shares++
	}
	return alphaAlone / float64(shares)
}

// toSettle is how many trials of each task would show whether a drop is real. It is more than there are.
func (all tasks) toSettle(drop Effect) int {
	tables := all.where(func(t *task) bool { return drop.Tag == "" || t.tags[drop.Tag] }).tables(scored)
	needed := stats.TrialsToShow(tables, drop.Alpha)
	for _, t := range tables {
		needed = max(needed, min(t.Old.Of, t.New.Of)+1)
	}
	return needed
}
