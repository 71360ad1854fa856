package route

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/diagnostic"
)

func TestChoose(t *testing.T) {
	plain, wide := Signs{1, 1, diagnostic.Assertion}, Signs{9, 4, diagnostic.Assertion}
	for name, c := range map[string]struct {
		signs   Signs
		records []Record
		rung    int
	}{
		"one failure":                     {plain, make([]Record, 3), 1},
		"many, far apart":                 {wide, make([]Record, 3), 2},
		"and a hang":                      {Signs{9, 4, diagnostic.Timeout}, make([]Record, 3), 3},
		"many that only do not compile":   {Signs{9, 4, diagnostic.Build}, make([]Record, 2), 1},
		"one rung":                        {wide, []Record{{Tried: 9}}, 1},
		"a rung that mends such":          {wide, []Record{{Tried: 3, Solved: 2}, {}}, 1},
		"too few runs to say":             {wide, []Record{{Tried: 2, Solved: 2}, {}}, 2},
		"rungs that never do":             {plain, []Record{{Tried: 3}, {Tried: 5, Solved: 1}, {Tried: 3}}, 3},
		"the cheapest that mended it too": {wide, []Record{{SolvedThis: "a"}, {SolvedThis: "b"}}, 1},
	} {
		assert.Equal(t, c.rung, Choose(c.signs, c.records).Rung, name)
	}
}
