package golden

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
)

// absent is the text of a part that a capture does not have.
const absent = "‹not there›"

// Change is a part that differs. Its texts are safe to show, and have placeholders for what varies by itself.
type Change struct{ Part, Old, New string }

// How much of a change is shown: bytes of a line in a sentence and in a diff, and lines in a row.
const (
	briefWidth = 80
	diffWidth  = 200
	longestRun = 8
)

// Brief gives the first line that differs, old against new.
func (c Change) Brief() string {
	switch {
	case c.New == absent:
		return c.Part + " is gone"
	case c.Old == absent:
		return c.Part + " is new"
	}
	for _, h := range c.hunks() {
		old, now := h.excerpts(briefWidth)
		switch {
		case len(old) == 0 && len(now) == 0:
		case len(old) == 0:
			return fmt.Sprintf("%s gained `%s`", c.Part, now[0])
		case len(now) == 0:
			return fmt.Sprintf("%s lost `%s`", c.Part, old[0])
		default:
			return fmt.Sprintf("%s had `%s`, and now has `%s`", c.Part, old[0], now[0])
		}
	}
	return c.Part + " is the same"
}

// Diff gives the lines that differ, after - and +, with a few around them.
func (c Change) Diff() string {
	var b strings.Builder
	write := func(sign string, lines []string) {
		for _, line := range lines[:min(len(lines), longestRun)] {
			b.WriteString(sign + line + "\n")
		}
		if rest := len(lines) - longestRun; rest > 0 {
			fmt.Fprintf(&b, "%s… and %d more\n", sign, rest)
		}
	}
	for _, h := range c.hunks() {
		if h.apart {
			b.WriteString("@@ " + c.Part + "\n")
		}
		for _, line := range h.same {
			b.WriteString(" " + around(line, 0, diffWidth) + "\n")
		}
		old, now := h.excerpts(diffWidth)
		write("-", old)
		write("+", now)
	}
	return b.String()
}

// Reordered reports whether the new text may be the old in another order: it has all the same bytes.
func (c Change) Reordered() bool {
	count := func(s string) (counts [256]int) {
		for i := range len(s) {
			counts[s[i]]++
		}
		return counts
	}
	return count(c.Old) == count(c.New)
}

// hunk is lines that are the same, and the lines that differ after them.
type hunk struct {
	apart          bool // it does not go on from the last
	same, old, new []string
}

func (c Change) hunks() (hunks []hunk) {
	for line := range strings.Lines(string(diff.Diff("", terminated(c.Old, c.New), "", terminated(c.New, c.Old)))) {
		if line[0] == '@' {
			hunks = append(hunks, hunk{apart: true})
		}
		if len(hunks) == 0 { // the header
			continue
		}
		switch h, rest := &hunks[len(hunks)-1], line[1:len(line)-1]; {
		case line[0] == '-':
			h.old = append(h.old, rest)
		case line[0] == '+':
			h.new = append(h.new, rest)
		case line[0] == ' ' && len(h.old)+len(h.new) == 0:
			h.same = append(h.same, rest)
		case line[0] == ' ':
			hunks = append(hunks, hunk{same: []string{rest}})
		}
	}
	return hunks
}

// terminated ends a text's last line, and marks that it had no end if the other text's has.
func terminated(s, other string) []byte {
	switch {
	case s == "", strings.HasSuffix(s, "\n"):
		return []byte(s)
	case s != absent && strings.HasSuffix(other, "\n"):
		return []byte(s + "‹no newline›\n")
	default:
		return []byte(s + "\n")
	}
}

var visibleBlanks = strings.NewReplacer(" ", "·", "\t", "→")

// excerpts gives of each line the stretch in which it first differs from the one across from it.
func (h hunk) excerpts(width int) (old, now []string) {
	against := func(lines, others []string) (shown []string) {
		for i, line := range lines {
			at, other := 0, ""
			if i < len(others) {
				other = others[i]
			}
			for at < min(len(line), len(other)) && line[at] == other[at] {
				at++
			}
			excerpt := around(line, at, width)
			if i < longestRun && slices.Equal(strings.Fields(excerpt), strings.Fields(around(other, at, width))) {
				excerpt = visibleBlanks.Replace(excerpt)
			}
			shown = append(shown, excerpt)
		}
		return shown
	}
	return against(h.old, h.new), against(h.new, h.old)
}

// around gives about width bytes of a line, with the one at an offset among them.
func around(line string, at, width int) string {
	from := 0
	if at > width*2/3 {
		from = at - width/2
	}
	to := min(len(line), from+width)
	for from > 0 && !utf8.RuneStart(line[from]) {
		from--
	}
	for to < len(line) && !utf8.RuneStart(line[to]) {
		to++
	}
	excerpt := line[from:to]
	if from > 0 {
		excerpt = "…" + excerpt
	}
	if to < len(line) {
		excerpt += "…"
	}
	return excerpt
}

func lineAround(text string, at int) string {
	from := strings.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := strings.Cut(text[from:], "\n")
	return around(line, at-from, briefWidth)
}
