package board

import (
	"cmp"
	"html/template"
	"slices"

	"github.com/proofloop/proofloop/internal/trial"
)

const (
	mostCells     = 12_000 // with more, a browser is slow to open the page
	mostDiscarded = 500
	longestGap    = 10 // of missing trials that get a cell each: more share one
)

// look is how a cell shows what became of a trial: by a sign as well as a colour.
type look struct {
	Class, Sign, Word string
	// weight is its claim on the room for transcripts. People open a report to learn what went wrong.
	weight int
}

var (
	passed    = look{"pass", "✓", "pass", 2}
	failed    = look{"fail", "✗", "fail", 8}
	overstate = look{"fail loud", "!", "false completion", 9}
	broke     = look{"infra", "~", "infra", 4}
	discarded = look{"discarded", "×", "discarded", 1}
	missing   = look{"missing", "·", "missing", 0}
)

func lookOf(t *trial.Trial) look {
	switch {
	case t.FalseCompletion():
		return overstate
	case t.Status == trial.Pass:
		return passed
	case t.Status == trial.Fail:
		return failed
	default:
		return broke
	}
}

// cell is a trial, or a gap where trials should be.
type cell struct {
	look
	*trial.Trial // nil: a gap
	Of           *arm
	ID           int
	Gap          int // trials
	Evidence     template.HTML
}

// grid has a row for each task and a column for each arm.
type grid struct {
	Rows      []gridRow
	Discarded []*cell
	Trials    []*cell // every cell that opens
	Omitted   int     // trials
}

type gridRow struct {
	Task string
	Arms []strip
}

// strip is one arm's trials of one task.
type strip struct {
	Cells          []*cell
	Passed, Scored int
	Omitted        int
}

func gridOf(arms []*arm, tasks []string) (g grid) {
	total := 0
	for _, a := range arms {
		total += a.Overall.Trials
	}
	rows, each := len(tasks), total
	if rows*len(arms) > mostCells || total > mostCells {
		rows = min(rows, max(1, mostCells/len(arms)))
		each = max(1, mostCells/(rows*len(arms)))
	}
	for _, task := range tasks[:rows] {
		row := gridRow{Task: task}
		for _, a := range arms {
			row.Arms = append(row.Arms, g.strip(a, a.trials[task], each))
		}
		g.Rows = append(g.Rows, row)
	}
	for _, a := range arms {
		total += len(a.discarded)
		for _, t := range a.discarded[:min(len(a.discarded), mostDiscarded-len(g.Discarded))] {
			g.Discarded = append(g.Discarded, g.add(a, t, discarded))
		}
	}
	g.Omitted = total - len(g.Trials)
	return g
}

func (g *grid) strip(a *arm, trials []*trial.Trial, most int) (s strip) {
	next := 1
	for i, t := range trials {
		if t.Status == trial.Pass {
			s.Passed++
		}
		if t.Status == trial.Pass || t.Status == trial.Fail {
			s.Scored++
		}
		if i >= most {
			s.Omitted++
			continue
		}
		s.Cells = append(append(s.Cells, gap(min(t.Trial, a.perTask+1)-next)...), g.add(a, t, lookOf(t)))
		next = max(next, t.Trial+1)
	}
	if s.Omitted == 0 {
		s.Cells = append(s.Cells, gap(a.perTask+1-next)...)
	}
	return s
}

func (g *grid) add(a *arm, t *trial.Trial, l look) *cell {
	c := &cell{look: l, Trial: t, Of: a, ID: len(g.Trials)}
	g.Trials = append(g.Trials, c)
	return c
}

func byNumber(a, b *trial.Trial) int { return cmp.Compare(a.Trial, b.Trial) }

func gap(n int) []*cell {
	if n > longestGap {
		return []*cell{{look: missing, Gap: n}}
	}
	return slices.Repeat([]*cell{{look: missing, Gap: 1}}, max(0, n))
}

// Legend lists the looks of the grid's cells.
func (grid) Legend() []look { return []look{passed, failed, overstate, broke, missing} }
