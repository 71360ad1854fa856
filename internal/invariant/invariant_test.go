package invariant

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/treetest"
)

var marked = regexp.MustCompile(`(#|//|--) (password|money|doubt)$`)

// Each line that should be found ends in a comment that says as what. The file "want" counts them.
func TestBreachesAreFoundOnTheirLines(t *testing.T) {
	treetest.Each(t, func(t *testing.T, tree treetest.Tree, count []string) {
		var want, got []string
		for _, name := range tree.Paths() {
			for i, line := range strings.Split(tree[name], "\n") {
				if m := marked.FindStringSubmatch(line); m != nil {
					want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, m[2]))
				}
			}
		}
		for _, b := range Find(tree, surface.Read(tree).Files) {
			kind := regexp.MustCompile(`money|password`).FindString(b.Says)
			if !b.Certain {
				kind = "doubt"
			}
			got = append(got, b.String()+" "+kind)
		}
		assert.Equal(t, want, got)
		assert.Equal(t, count[0], fmt.Sprint(len(got)))
	})
}
