package report

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// The most bytes of each list. With the rest, they stay under the 65,536 characters that GitHub takes.
const (
	gatesRoom    = 8_000
	findingsRoom = 36_000
	notShownRoom = 14_000
)

// Markdown is a run's summary for a pull request.
func Markdown(s *run.Status) []byte {
	r := receipt.Outline(s)
	var gates, findings, notShown []string
	for _, g := range r.Gates() {
		gates = append(gates, fmt.Sprintf("| %s | %s | %d | %s |", cell(g.Name), cell(resultOf(g)), len(g.Findings), cell(g.Criterion)))
	}
	for _, f := range r.Findings() {
		line := fmt.Sprintf("- **%s** %s", prose(string(f.Weight)), code(f.ID))
		if place := Place(f.Finding); place != "" {
			line += " at " + code(place)
		}
		findings = append(findings, line+": "+prose(f.Message)+fenced(f.Finding))
	}
	for _, limit := range r.NotShown {
		notShown = append(notShown, "- "+prose(limit))
	}

	var out bytes.Buffer
	conclusion := Conclude(r)
	fmt.Fprintf(&out, "## proofloop: %s\n\n%s.\n", conclusion.Word, prose(strings.ToUpper(conclusion.Meaning[:1])+conclusion.Meaning[1:]))
	section(&out, "| Gate | Result | Findings | Criterion |\n|---|---|--:|---|", gates, gatesRoom)
	section(&out, "### Findings\n", findings, findingsRoom)
	section(&out, "### What the evidence does not show\n", notShown, notShownRoom)
	fmt.Fprintf(&out, "\nRun %s · base tree %s · candidate tree %s\n", code(r.RunID), code(r.BaseTree), code(cmp.Or(r.Tree.V, "none")))
	return out.Bytes()
}

// section writes as many lines as there is room for, and counts the rest.
func section(out *bytes.Buffer, heading string, lines []string, room int) {
	if len(lines) > 0 {
		fmt.Fprintf(out, "\n%s\n", heading)
	}
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			fmt.Fprintf(out, "\nAnd %d more, which the receipt lists.\n", len(lines)-i)
			return
		}
		fmt.Fprintln(out, line)
	}
}

// plainWord matches the words that mean nothing to Markdown or to GitHub, wherever they stand.
var plainWord = regexp.MustCompile(`^\(?(\pL+(['’_-]\pL+)*\)?[.,;:]?|\d{1,6}[,;:]?)$`)

// prose puts every word that could be markup in a code span. Backslashes would not do: GitHub finds
// mentions, issue numbers and addresses in the rendered text, and passes over only code.
func prose(s string) string {
	words := strings.Fields(text.Line(s, sentence))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,")
			words[i] = code(bare) + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}

// cell is prose for a table, which a bar would split even inside a code span.
func cell(s string) string { return prose(strings.ReplaceAll(s, "|", "¦")) }

// code is s in a code span that nothing in s can close.
func code(s string) string {
	s = text.Line(s, sentence)
	fence := fenceFor(s, "`")
	if len(fence) > 1 || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// fenceFor lengthens a run of backticks until nothing in s could close it.
func fenceFor(s, fence string) string {
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence
}
