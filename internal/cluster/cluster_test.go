package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/run"
)

func TestSplit(t *testing.T) {
	// A word is a failure: the letter of its unit, and then any frame after @ or error after !.
	for failures, want := range map[string]string{
		"a b c":                 "a b c",
		"a a a":                 "",
		"a b":                   "",
		"a@x b@x c":             "ab c",
		"a!x b!x c@x":           "ab c",
		"a@x b@y c@x c@y d":     "abc d",
		"a b c d e f g h":       "gh ef cd ab",
		"a a a a a a a a b":     "",
		"a a a a a a a a b c":   "a bc",
		"a a a a a a a a b b c": "a bc",
	} {
		var all []diagnostic.Failure
		for word := range strings.FieldsSeq(failures) {
			f := diagnostic.Failure{Unit: word[:1]}
			if _, frame, has := strings.Cut(word, "@"); has {
				f.Frames = []string{frame}
			}
			_, f.Error, _ = strings.Cut(word, "!")
			all = append(all, f)
		}
		groups, why := Split(all, run.Clustering{Max: 4, MinTests: 1}, 5)
		var got []string
		for _, group := range groups {
			got = append(got, strings.Join(group.Units(), ""))
		}
		assert.Equal(t, want, strings.Join(got, " "), failures)
		assert.NotEmpty(t, why)
	}
}
