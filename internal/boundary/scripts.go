package boundary

import (
	"path"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
)

var pathWord = regexp.MustCompile(`[\w./@+-]+`)

// Scripts lists the files of a tree that a boundary's command names, or reaches through make, package scripts
// and shell scripts.
func Scripts(t pin.Tree, b plan.Boundary) []string {
	found := pin.Find(t, []pin.Command{{Name: b.Name, Run: b.Run, Dir: b.Dir}})
	names := slices.Concat(found.Launchers, found.Named)
	for _, word := range pathWord.FindAllString(b.Run, -1) {
		names = append(names, path.Join(b.Dir, word))
	}
	for _, target := range found.Targets {
		names = append(names, path.Join(path.Dir(target), "Makefile"))
	}
	if len(found.Scripts) > 0 {
		names = append(names, path.Join(b.Dir, "package.json"))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !t.Has(name) })
}
