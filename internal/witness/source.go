package witness

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/tree"
)

// copies makes dir/tree, with the instrumented copy of each source that has one, and dir/sums, with
// the originals' checksums. A hook uses a copy only while its original is unchanged, since the
// command may generate or remove a file before it runs the tests.
func copies(dir string, sources tree.Files, suffix string, instrument func(tree.File) []byte) tree.Files {
	var files tree.Files
	var sums []byte
	for _, source := range sources {
		isFile := source.Mode == tree.Regular || source.Mode == tree.Executable
		if !isFile || !strings.HasSuffix(source.Path, suffix) || !needsNoEscape(source.Path) {
			continue
		}
		if content := instrument(source); content != nil {
			files = append(files, regular(path.Join(dir, "tree", source.Path), content))
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(source.Content), source.Path)
		}
	}
	return append(files, regular(path.Join(dir, "sums"), sums))
}

// needsNoEscape reports whether a shell script can write a name in JSON, and read it from sha256sum.
func needsNoEscape(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsAny(name, `"\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// An edit replaces the bytes from one offset up to another. None adds a line, so that failures are
// reported where they are in the original.
type edit struct {
	from, to int
	text     string
}

// apply takes edits in the order of their offsets.
func apply(source []byte, edits []edit) []byte {
	var out []byte
	done := 0
	for _, e := range edits {
		out = append(append(out, source[done:e.from]...), e.text...)
		done = e.to
	}
	return append(out, source[done:]...)
}
