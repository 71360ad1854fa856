package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhereASavedRecipeStands(t *testing.T) {
	ways := []Recipe{{Start: "wrong"}, {Start: "A=1 right"}}
	here, later, changed := Scene{"guesses", "tree"}, Scene{"guesses", "another tree"}, Scene{"other guesses", "another tree"}
	learnt := func(origin Origin, way Recipe, health string) Saved {
		return Saved{Recipe: way.Answering(Recipe{Port: 1, Health: health}).Redacted(nil), Origin: origin, Way: Mark(way), Scene: here}
	}
	other := Recipe{Start: "other"}
	for name, c := range map[string]struct {
		saved    Saved
		scene    Scene
		declared bool
		want     string
	}{
		"none":                                 {Saved{}, here, false, "wrong, A=1 right"},
		"on its own tree, with its values":     {learnt(FromBase, ways[1], "/up"), here, false, "proven: A=1 right/up, wrong, A=1 right"},
		"on a later tree":                      {learnt(FromBase, ways[1], "/up"), later, false, "A=1 right/up, wrong, A=1 right"},
		"the root is no health path to keep":   {learnt(FromBase, ways[1], "/"), later, false, "A=1 right, wrong, A=1 right"},
		"the repo now starts otherwise":        {learnt(FromBase, ways[1], "/up"), changed, false, "wrong, A=1 right"},
		"a candidate's, once it is the base":   {learnt(FromCandidate, ways[1], "/up"), here, false, "proven: A=1 right/up, wrong, A=1 right"},
		"a candidate's, on any other tree":     {learnt(FromCandidate, ways[1], "/up"), later, false, "wrong, A=1 right"},
		"one that the user once declared":      {learnt(FromBase, other, "/up"), here, false, "other/up, wrong, A=1 right"},
		"one that a branch once declared":      {learnt(FromRepo, other, "/up"), here, false, "wrong, A=1 right, other/up"},
		"what is declared now has no stand-in": {learnt(FromBase, other, "/up"), here, true, "wrong, A=1 right"},
	} {
		tries, proven := c.saved.Among(ways, c.declared, c.scene)
		var got []string
		for _, try := range tries {
			got = append(got, try.Start+try.Health)
		}
		assert.Equal(t, c.want, fmt.Sprint(map[bool]string{true: "proven: "}[proven], strings.Join(got, ", ")), name)
	}
}
