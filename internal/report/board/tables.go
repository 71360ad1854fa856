package board

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/score"
)

// mostRows bounds a table of tasks or of tags.
const mostRows = 600

// line is a row of figures.
type line struct {
	Name, Hint string
	Arm        *arm
	Figures    []figure
}

// Overall has a row for each measure and a column for each arm.
func (p *page) Overall() (rows []line) {
	for _, m := range append(outcomes(p.Arms), outlays...) {
		row := line{Name: m.Name, Hint: m.Hint}
		for _, a := range p.Arms {
			row.Figures = append(row.Figures, m.Of(a.Overall))
		}
		rows = append(rows, row)
	}
	return rows
}

// Headline is the few figures at the top of a lone arm's page.
func (a *arm) Headline() (rows []line) {
	each := measure{Name: "Wall time per trial", Of: wall.Of} // with no hint, it could be the whole run's
	for _, m := range []measure{perSolved, spent, falsely, each} {
		rows = append(rows, line{Name: m.Name, Figures: []figure{m.Of(a.Overall)}})
	}
	return rows
}

// breakdown is the figures of each task or tag. In one table, half of them would be off the screen.
type breakdown struct {
	Noun           string
	Several        bool // arms
	Tables         []table
	Shown, Omitted int // tasks or tags
}

// table has a column for each measure, and for each task or tag a row for each arm.
type table struct {
	Title    string
	Measures []measure
	Groups   [][]line
}

// Breakdowns are by tag, where there are tags, and by task.
func (p *page) Breakdowns() []breakdown {
	return slices.DeleteFunc([]breakdown{
		breakDown("tag", p.Arms, func(a *arm) []score.Group { return a.ByTag }),
		breakDown("task", p.Arms, func(a *arm) []score.Group { return a.ByTask }),
	}, func(b breakdown) bool { return b.Shown == 0 })
}

// breakDown puts the lowest pass rates first, so that those that do not fit are the least wanted.
func breakDown(noun string, arms []*arm, groups func(*arm) []score.Group) breakdown {
	passes := outcomes(arms)
	if !slices.ContainsFunc(arms, func(a *arm) bool { return a.Overall.Infra > 0 }) {
		passes = slices.DeleteFunc(passes, func(m measure) bool { return m.Name == withInfra.Name })
	}
	b := breakdown{Noun: noun, Several: len(arms) > 1, Tables: []table{
		{Title: "Outcomes", Measures: passes}, {Title: "Cost and effort", Measures: outlays},
	}}
	type key struct {
		arm   *arm
		group string
	}
	summaries, passing := map[key]score.Summary{}, map[string]float64{}
	for _, a := range arms {
		for _, g := range groups(a) {
			summaries[key{a, g.Name}] = g.Summary
			passing[g.Name] += float64(g.PassRate.Count) / float64(max(g.PassRate.Of, 1))
		}
	}
	names := slices.SortedFunc(maps.Keys(passing), func(a, b string) int {
		return cmp.Or(cmp.Compare(passing[a], passing[b]), cmp.Compare(a, b))
	})
	b.Omitted = max(0, len(names)-max(1, mostRows/max(len(arms), 1)))
	b.Shown = len(names) - b.Omitted
	for i := range b.Tables {
		t := &b.Tables[i]
		for _, group := range names[:b.Shown] {
			var rows []line
			for _, a := range arms {
				row := line{Name: name(group), Arm: a}
				if s, ok := summaries[key{a, group}]; ok {
					for _, m := range t.Measures {
						row.Figures = append(row.Figures, m.Of(s))
					}
				}
				rows = append(rows, row)
			}
			t.Groups = append(t.Groups, rows)
		}
	}
	return b
}
