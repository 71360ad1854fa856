package witness

import (
	"maps"
	"slices"
	"strings"
)

// records are the lines of each file that the hooks wrote. The code under test could write there too.
type records map[string][]string

// splitRecords reads lines of the form FILE:LINE.
func splitRecords(text string) records {
	r := records{}
	for line := range strings.Lines(text) {
		if file, rest, ok := strings.Cut(strings.TrimSuffix(line, "\n"), ":"); ok {
			r[file] = append(r[file], rest)
		}
	}
	return r
}

// stems lists, without the suffix, the files that have it.
func (r records) stems(suffix string) []string {
	var stems []string
	for _, file := range slices.Sorted(maps.Keys(r)) {
		if stem, ok := strings.CutSuffix(file, suffix); ok {
			stems = append(stems, stem)
		}
	}
	return stems
}

// notes are what a shell hook or a compiled witness wrote: the values of lines of the form KEY VALUE.
type notes map[string][]string

func (r records) notes(file string) notes {
	n := notes{}
	for _, line := range r[file] {
		key, value, _ := strings.Cut(line, " ")
		n[key] = append(n[key], value)
	}
	return n
}

func (n notes) has(key string) bool { return len(n[key]) > 0 }

func (n notes) first(key string) string {
	if !n.has(key) {
		return ""
	}
	return n[key][0]
}

// count says how often each value of a key was noted.
func (n notes) count(key string) map[string]int {
	counts := map[string]int{}
	for _, value := range n[key] {
		counts[value]++
	}
	return counts
}
