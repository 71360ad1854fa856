package effort

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/assess"
	"github.com/proofloop/proofloop/internal/tree"
)

// Kind is what a changed file is to the person who would have changed it.
type Kind string

// The kinds. Nobody types the last three.
const (
	Code      Kind = "code"
	Test      Kind = "test"
	Prose     Kind = "prose"
	Lock      Kind = "lock"
	Generated Kind = "generated" // or vendored, or data for tests
	Binary    Kind = "binary"    // or a link, or a submodule
)

// Typed reports whether a person would have written such a file's lines.
func (k Kind) Typed() bool { return k == Code || k == Test || k == Prose }

// File is one file of a change. Its lines are counted only if its kind is Typed.
type File struct {
	Path    string `json:"path"`
	Kind    Kind   `json:"kind"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

var (
	lockFile  = regexp.MustCompile(`(^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json|pylock[^/]*\.toml|Package\.resolved|[^/]*[.-]lock\.(json|ya?ml|hcl)|[^/]*\.lock(b|file)?)$`)
	proseFile = regexp.MustCompile(`(?i)\.(md|mdx|rst|txt|adoc)$`)
	dataFile  = regexp.MustCompile(`(?i)\.(snap|golden|map|svg|csv|tsv|jsonl|ndjson)$`)
)

func kindOf(f tree.File) Kind {
	switch isTest, made := assess.Sort(f.Path, string(f.Content)); {
	case lockFile.MatchString(f.Path):
		return Lock
	case f.Mode == tree.Link, f.Mode == tree.Submodule, bytes.IndexByte(f.Content, 0) >= 0:
		return Binary
	case made, dataFile.MatchString(f.Path):
		return Generated
	case isTest:
		return Test
	case proseFile.MatchString(f.Path):
		return Prose
	}
	return Code
}

// delta counts, for each line, how many more times a file has it than it had.
type delta map[string]int

func deltaOf(before, after []byte) delta {
	d := delta{}
	for sign, content := range map[int][]byte{-1: before, 1: after} {
		for line := range strings.Lines(string(content)) {
			d[strings.TrimSpace(line)] += sign
		}
	}
	maps.DeleteFunc(d, func(line string, n int) bool { return line == "" || n == 0 })
	return d
}

// measure sizes a change, given the base's version of its files, and hashes what it does. A line that is blank, or
// only indented or moved, even to another file, is no work: or else a formatter or a rename would earn days.
func measure(base, change tree.Files) (files []File, hash string) {
	was := map[string]tree.File{}
	for _, f := range base {
		was[f.Path] = f
	}
	deltas, net, digest := make([]delta, len(change)), delta{}, sha256.New()
	for i, after := range change {
		before, kind := was[after.Path], kindOf(after)
		if len(after.Content) == 0 && len(before.Content) > 0 {
			kind = kindOf(before)
		}
		if files = append(files, File{Path: after.Path, Kind: kind}); kind.Typed() {
			deltas[i] = deltaOf(before.Content, after.Content)
		}
		if fmt.Fprintf(digest, "%q %o\n", after.Path, after.Mode); len(deltas[i]) == 0 {
			fmt.Fprintln(digest, after.ID())
		}
		for _, line := range slices.Sorted(maps.Keys(deltas[i])) {
			fmt.Fprintf(digest, "%d %q\n", deltas[i][line], line)
			net[line] += deltas[i][line]
		}
	}
	for i, d := range deltas {
		for line, n := range d {
			added, removed := max(0, min(n, net[line])), max(0, min(-n, -net[line]))
			files[i].Added, files[i].Removed, net[line] = files[i].Added+added, files[i].Removed+removed, net[line]-added+removed
		}
	}
	return files, fmt.Sprintf("%x", digest.Sum(nil))
}
