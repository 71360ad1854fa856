package harbor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExcludesAsTarDoes(t *testing.T) {
	paths := []string{"a.tmp", "a+b", "cache/x", "src/a.tmp", "src/b.go", "src/cache/y"}
	for pattern, want := range map[string][]string{
		"*.tmp":    {"a.tmp", "src/a.tmp"},
		"cache":    {"cache/x", "src/cache/y"},
		"./cache":  {"cache/x"},
		"src/*y":   {"src/cache/y"},
		"[!a].??":  {"src/b.go"},
		"a+b":      {"a+b"},
		"/cache":   nil,
		"ache":     nil,
		"[unended": nil,
	} {
		var got []string
		for _, path := range paths {
			if (Artifact{Exclude: []string{pattern}}).Excludes(path) {
				got = append(got, path)
			}
		}
		assert.Equal(t, want, got, pattern)
	}
}
