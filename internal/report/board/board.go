// Package board writes a benchmark as one HTML file that runs no script and fetches nothing. It works
// out no figure of its own, and where it shows less than was recorded it says so.
package board

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/report/frame"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// Render gives the report of a results file. The transcripts come from s, which may lack them or be nil.
func Render(ctx context.Context, f *results.File, s *store.Store) ([]byte, error) {
	p := page{Sources: []source{{File: f}}, Comparisons: f.Comparisons}
	for _, name := range f.ArmNames() {
		p.Arms = append(p.Arms, armOf(f, name, name))
	}
	return p.render(ctx, s)
}

// RenderComparison gives the report of c, which is what results.Compare made of the two sources.
func RenderComparison(ctx context.Context, c ship.Comparison, baseline, candidate results.Source, s *store.Store) ([]byte, error) {
	before, err := results.Read(baseline.Path)
	if err != nil {
		return nil, err
	}
	p := page{Judged: &c}
	if candidate.Path == "" {
		p.Sources = []source{{File: before}}
		p.Arms = []*arm{armOf(before, c.Old.Name, c.Old.Name), armOf(before, c.New.Name, c.New.Name)}
	} else {
		after, err := results.Read(candidate.Path)
		if err != nil {
			return nil, err
		}
		p.Sources = []source{{c.Old.Name, before}, {c.New.Name, after}}
		p.Arms = []*arm{armOf(before, meant(before, baseline.Arm), c.Old.Name), armOf(after, meant(after, candidate.Arm), c.New.Name)}
	}
	p.Comparisons = []ship.Comparison{c}
	return p.render(ctx, s)
}

// meant is the arm that a source means by what the user typed, which may be nothing.
func meant(f *results.File, typed string) string {
	names := f.ArmNames()
	i := slices.IndexFunc(names, func(name string) bool { return typed == "" || strings.EqualFold(name, typed) })
	if i < 0 || slices.Contains(names, typed) {
		return typed
	}
	return names[i]
}

// page is what a report shows.
type page struct {
	Sources     []source
	Arms        []*arm
	Comparisons []ship.Comparison
	Judged      *ship.Comparison // the verdict that the page is about; nil: it is about a run

	Tasks    []string
	Grid     grid
	Coverage coverage
}

// source is a results file, with a name if it takes one to tell it from another.
type source struct {
	Name string
	*results.File
}

func (p *page) render(ctx context.Context, s *store.Store) (markup []byte, err error) {
	tasks := map[string]bool{}
	for i, a := range p.Arms {
		a.Colour = i % colours
		for task := range a.trials {
			tasks[task] = true
		}
	}
	p.Tasks = slices.Sorted(maps.Keys(tasks))
	p.Grid = gridOf(p.Arms, p.Tasks)
	if p.Coverage, err = attach(ctx, s, p.Grid.Trials, pageRoom); err != nil {
		return nil, err
	}
	return frame.Render(layout, p)
}

// Several reports whether the arms need naming.
func (p *page) Several() bool { return len(p.Arms) > 1 }

// Title is the page's answer in a few words.
func (p *page) Title() string {
	switch {
	case p.Judged != nil:
		return verdict(p.Judged.Verdict)
	case p.Several():
		return text.Count(len(p.Arms), "arm") + " on " + text.Count(len(p.Tasks), "task")
	case len(p.Arms) == 0 || p.Arms[0].Overall.PassRate.Of == 0:
		return "No trial was scored"
	default:
		return rate(p.Arms[0].Overall.PassRate).Value + " passed"
	}
}

// Tone is green only for a verdict: a run that finished has proved nothing by that.
func (p *page) Tone() string {
	switch {
	case p.Judged != nil:
		return tone(p.Judged.Verdict)
	case slices.ContainsFunc(p.Arms, (*arm).incomplete):
		return "doubt"
	default:
		return "plain"
	}
}

// Against is the comparison of the arm at i with the first, if there is one.
func (p *page) Against(i int) *ship.Comparison {
	if p.Judged != nil || i == 0 || i > len(p.Comparisons) {
		return nil
	}
	return &p.Comparisons[i-1]
}
