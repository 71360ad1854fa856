package detect

import (
	"iter"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Tree is what detection may read.
type Tree interface {
	Paths() []string
	Has(name string) bool
	// Text gives a file with no BOM, or nothing if it is not there.
	Text(name string) string
}

// folder is a folder of a tree.
type folder struct {
	tree Tree
	dir  string
}

func (f folder) text(name string) string { return f.tree.Text(path.Join(f.dir, name)) }

// first gives the first of names that is there.
func (f folder) first(names ...string) string {
	for _, name := range names {
		if name != "" && f.tree.Has(path.Join(f.dir, name)) {
			return name
		}
	}
	return ""
}

func (f folder) has(names ...string) bool { return f.first(names...) != "" }

// matching lists the paths under the folder, from there, that match.
func (f folder) matching(pattern string) (names []string) {
	prefix := strings.TrimPrefix(f.dir+"/", "./")
	for _, name := range f.tree.Paths() {
		if rest, under := strings.CutPrefix(name, prefix); under && doublestar.MatchUnvalidated(pattern, rest) {
			names = append(names, rest)
		}
	}
	return names
}

// upward yields a folder and those above it.
func upward(t Tree, dir string) iter.Seq[folder] {
	return func(yield func(folder) bool) {
		for yield(folder{t, dir}) && dir != "." {
			dir = path.Dir(dir)
		}
	}
}
