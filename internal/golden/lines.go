package golden

import (
	"fmt"
	"regexp"
	"strings"
)

// without takes each match out of a text. One that is a whole line takes the line's end with it.
func without(patterns []*regexp.Regexp, s string) string {
	for _, pattern := range patterns {
		var kept strings.Builder
		from := 0
		for _, match := range pattern.FindAllStringIndex(s, -1) {
			start, end := max(from, match[0]), match[1]
			if start >= end {
				continue
			}
			if (start == 0 || s[start-1] == '\n') && s[end-1] != '\n' {
				if rest, whole := strings.CutPrefix(strings.TrimPrefix(s[end:], "\r"), "\n"); whole {
					end = len(s) - len(rest)
				}
			}
			kept.WriteString(s[from:start])
			from = end
		}
		s = kept.String() + s[from:]
	}
	return s
}

// maxFleeting is as many kinds of line as a retry or a warning might explain. With more, the
// program did something else altogether.
const maxFleeting = 3

// fleeting are lines that one capture has more of than another.
type fleeting struct {
	wordings map[string]bool
	steady   map[string]bool // lines that every capture has as often, which are held whatever they look like
	example  string
}

func findFleeting(texts []string) (f fleeting, err error) {
	lines, counts := make([][]string, len(texts)), make([]int, len(texts))
	for k, text := range texts {
		counts[k] = strings.Count(text, "\n")
	}
	if alike(counts) {
		return f, nil
	}
	for k, text := range texts {
		lines[k] = strings.SplitAfter(text, "\n")
	}
	f.steady, f.wordings = equallyOften(lines), map[string]bool{}
	wordings, examples := make([][]string, len(texts)), map[string]string{}
	for k := range lines {
		for _, line := range lines[k] {
			if !f.steady[line] {
				w := wording(line)
				wordings[k], examples[w] = append(wordings[k], w), line
			}
		}
	}
	even := equallyOften(wordings)
	for _, list := range wordings {
		for _, w := range list {
			if !even[w] && w != "" {
				f.wordings[w], f.example = true, examples[w]
			}
		}
	}
	if len(f.wordings) > maxFleeting {
		return f, fmt.Errorf("%d kinds of line come and go, such as `%s`", len(f.wordings), lineAround(f.example, 0))
	}
	return f, nil
}

func (f fleeting) drop(text string) string {
	if len(f.wordings) == 0 {
		return text
	}
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if f.steady[line] || !f.wordings[wording(line)] {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// wording is a line less its figures.
func wording(line string) string {
	var b strings.Builder
	for _, token := range tokens(line) {
		if isWord(token) && strings.ContainsAny(token, "0123456789") {
			token = "0"
		}
		b.WriteString(token)
	}
	return b.String()
}

// equallyOften gives the items that each list has as many of as every other.
func equallyOften(lists [][]string) map[string]bool {
	counts := map[string][]int{}
	for k, list := range lists {
		for _, item := range list {
			if counts[item] == nil {
				counts[item] = make([]int, len(lists))
			}
			counts[item][k]++
		}
	}
	even := map[string]bool{}
	for item, each := range counts {
		if alike(each) {
			even[item] = true
		}
	}
	return even
}

func alike[T comparable](values []T) bool {
	for _, value := range values {
		if value != values[0] {
			return false
		}
	}
	return true
}
