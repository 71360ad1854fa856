package board

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/score"
)

// mostRows bounds the table of tasks, and that of tags.
const mostRows = 600

// line is a row of figures.
type line struct {
	Name, Hint string
	Arm        *arm
	Figures    []figure
}

// Overall has a row for each measure and a column for each arm.
func (p *page) Overall() (rows []line) {
	for _, m := range measures(p.Arms) {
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
	for _, m := range []measure{perSolved, spent, falsely, wall} {
		rows = append(rows, line{Name: m.Name, Figures: []figure{m.Of(a.Overall)}})
	}
	return rows
}

// breakdown has a column for each measure, and for each task or tag a row for each arm.
type breakdown struct {
	Noun     string
	Several  bool // arms
	Measures []measure
	Groups   [][]line
	Omitted  int // groups
}

// Breakdowns are by tag, where there are tags, and by task.
func (p *page) Breakdowns() []breakdown {
	return slices.DeleteFunc([]breakdown{
		breakDown("tag", p.Arms, func(a *arm) []score.Group { return a.ByTag }),
		breakDown("task", p.Arms, func(a *arm) []score.Group { return a.ByTask }),
	}, func(b breakdown) bool { return len(b.Groups) == 0 })
}

// breakDown puts the lowest pass rates first, so that those that do not fit are the least wanted.
func breakDown(noun string, arms []*arm, groups func(*arm) []score.Group) breakdown {
	b := breakdown{Noun: noun, Several: len(arms) > 1, Measures: measures(arms)}
	if !slices.ContainsFunc(arms, func(a *arm) bool { return a.Overall.Infra > 0 }) {
		b.Measures = slices.DeleteFunc(b.Measures, func(m measure) bool { return m.Name == withInfra.Name })
	}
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
	for _, group := range names[:len(names)-b.Omitted] {
		var rows []line
		for _, a := range arms {
			row := line{Name: name(group), Arm: a}
			if s, ok := summaries[key{a, group}]; ok {
				for _, m := range b.Measures {
					row.Figures = append(row.Figures, m.Of(s))
				}
			}
			rows = append(rows, row)
		}
		b.Groups = append(b.Groups, rows)
	}
	return b
}
