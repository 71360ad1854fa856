// Package text makes what repos and agents write fit to show: bounded, valid UTF-8, and unable to
// drive a terminal.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Safe drops escape sequences, and replaces other control characters and invalid bytes.
func Safe(s string) string {
	lines := strings.Split(strings.ToValidUTF8(s, "\uFFFD"), "\n")
	for i, line := range lines {
		// By the line, so that a sequence that never ends hides no more than its own.
		lines[i] = Inert(ansi.Strip(strings.TrimSuffix(line, "\r")))
	}
	return strings.Join(lines, "\n")
}

// Inert replaces control characters and hides nothing, which is what a diff under review needs.
func Inert(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return '\uFFFD'
		}
		return r
	}, s)
}

// Line is s as one safe line of at most limit characters.
func Line(s string, limit int) string {
	s = s[:min(len(s), 64*limit)]
	runes := []rune(strings.Join(strings.Fields(Safe(s)), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// Cell is s as one line that a spreadsheet will not run. Where lists are split at semicolons a cell
// may begin after one, so a formula there is disarmed too.
func Cell(s string) string {
	cells := strings.Split(Line(s, 1000), ";")
	for i, cell := range cells {
		start := strings.TrimLeftFunc(cell, func(r rune) bool { return r == '"' || r == ' ' || !unicode.IsPrint(r) })
		if strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
			cells[i] = "'" + cell
		}
	}
	return strings.Join(cells, ";")
}

// LastLine is the last line of s that is not blank, as Line gives it.
func LastLine(s string, limit int) string {
	s = strings.TrimSpace(s)
	return Line(s[strings.LastIndexByte(s, '\n')+1:], limit)
}

// Clip keeps about limit bytes of s, half from each end, and says how many it left out.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := limit/2, len(s)-limit/2
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return fmt.Sprintf("%s\n[... %d bytes omitted ...]\n%s", s[:head], tail-head, s[tail:])
}

// Pattern is a regular expression for s, or for its start if it is long, whatever bytes are in it.
func Pattern(s string) string {
	return regexp.QuoteMeta(strings.ToValidUTF8(s[:min(len(s), 200)], "\uFFFD"))
}

// Count is "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few of items on one safe line, and counts the rest.
func List(items []string, few int) string {
	shown := make([]string, 0, few+1)
	for _, item := range items[:min(len(items), few)] {
		shown = append(shown, Line(item, 100))
	}
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(items)-few)
	}
	return strings.Join(shown, ", ")
}

// Duration is d as a contract would write it: 10m, not 10m0s.
func Duration(d time.Duration) string {
	if d >= time.Minute {
		d = d.Round(time.Second)
	}
	s := d.Round(100 * time.Millisecond).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
