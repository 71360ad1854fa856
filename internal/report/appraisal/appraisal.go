// Package appraisal writes an assessment for a terminal. What matters most comes last, where it stays
// on the screen.
package appraisal

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/assess"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	unknown = "unknown"
	// How much of a list is shown. JSON has the rest.
	fewNames, fewCandidates = 3, 10
)

// Table is an assessment that found source.
func Table(a assess.Assessment) string {
	return strings.Join([]string{size(a), debt(a), maturity(a.Maturity), start(a)}, "\n")
}

func size(a assess.Assessment) string {
	rows := [][]string{{"LANGUAGE", "FILES", "LINES", "OF TESTS"}}
	for _, l := range a.Languages {
		rows = append(rows, []string{l.Name, strconv.Itoa(l.Files), strconv.Itoa(l.Lines), strconv.Itoa(l.TestLines)})
	}
	heading := line("%s: %s in %s", path.Join(a.Repo, a.Folder), text.Count(a.Size.Lines, "line"), text.Count(a.Size.Files, "source file"))
	if left := LeftOut(a.LeftOut); left != "" {
		heading += line("Files left out: %s", left)
	}
	return heading + "\n" + grid(rows)
}

// LeftOut counts the files of each kind that are in no figure. It is empty if there are none.
func LeftOut(l assess.LeftOut) string {
	var parts []string
	add := func(n int, kind string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", kind))
		}
	}
	add(l.Vendored, "vendored")
	add(l.Generated, "generated")
	add(l.Fixtures, "of test data")
	add(l.NotSource, "in no known programming language")
	add(len(l.Unreadable), "unreadable ("+text.List(l.Unreadable, fewNames)+")")
	return strings.Join(parts, ", ")
}

func maturity(m *assess.Maturity) string {
	rows := [][]string{{"LEVEL", "RULE", "MET", "FOUND"}, {level(1), "there is source", "yes", ""}}
	for _, rule := range m.Rules {
		met := unknown
		if rule.Met != nil {
			met = map[bool]string{true: "yes", false: "no"}[*rule.Met]
		}
		rows = append(rows, []string{level(rule.Level), rule.Rule, met, rule.Found})
	}
	place, held := "level", "Held back by the rule that"
	if m.AtLeast {
		place, held = "at least level", "Cannot tell whether"
	}
	verdict := []string{line("Maturity: %s %d of %d, %s. A level needs its own rules and all before them.", place, m.Level, len(assess.Levels), m.Name)}
	for _, rule := range m.HeldBackBy {
		verdict = append(verdict, line("%s %s (%s)", held, rule.Rule, rule.Found))
	}
	return grid(rows) + "\n" + strings.Join(verdict, "")
}

func level(n int) string { return fmt.Sprint(n, " ", assess.Levels[n-1]) }

func start(a assess.Assessment) string {
	if a.Next == nil {
		return line("There is no module to start with: all of the source is tests, scripts or examples.")
	}
	rows := [][]string{{"#", "START WITH", "LINES", "REASON"}}
	for i, c := range a.Start[:min(len(a.Start), fewCandidates)] {
		rows = append(rows, []string{strconv.Itoa(i + 1), c.Module, strconv.Itoa(c.Lines), c.Reason})
	}
	list := grid(rows)
	if more := len(a.Start) - fewCandidates; more > 0 {
		list += line("and %d more, which --json lists", more)
	}
	module := a.Next.Module
	if module == "." {
		module = "the top package"
	}
	return list + "\n" + line("Next: in proofloop.yaml, set `recipe: %s` and an objective for %s, then run `proofloop repair`.", a.Next.Recipe, module)
}

// longest bounds a cell or a line.
const longest = 500

// line is one line, whatever is in the names that it holds.
func line(format string, args ...any) string {
	return text.Line(text.Inert(fmt.Sprintf(format, args...)), longest) + "\n"
}

// grid is a table, whatever is in the names that it holds.
func grid(rows [][]string) string {
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(text.Inert(row[i]), longest)
		}
	}
	return text.Columns(rows)
}
