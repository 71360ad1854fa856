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

// Side is the arm of a results file that was compared.
type Side struct {
	File *results.File
	Arm  string
}

// RenderComparison gives the report of c, which judged candidate against baseline, and calls them
// what c does. Both may be of one file.
func RenderComparison(ctx context.Context, c ship.Comparison, baseline, candidate Side, s *store.Store) ([]byte, error) {
	old, next := c.Old.Name, c.New.Name
	if old == next {
		old, next = strings.TrimSpace("old "+old), strings.TrimSpace("new "+next)
		c.Old.Name, c.New.Name = old, next
	}
	p := page{
		Sources:     []source{{old, baseline.File}, {next, candidate.File}},
		Arms:        []*arm{armOf(baseline.File, baseline.Arm, old), armOf(candidate.File, candidate.Arm, next)},
		Comparisons: []ship.Comparison{c},
		Judged:      &c,
	}
	if baseline.File == candidate.File {
		p.Sources = []source{{File: baseline.File}}
	}
	return p.render(ctx, s)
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
