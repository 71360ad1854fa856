package cheat

import (
	"flag"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// Each file of the archive is named for what must be found in it, and is read against the tests of its
// language. Pieces between lines of dashes are changes of their own.
func TestSigns(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/signs.txtar")
	require.NoError(t, err)
	tests := map[string][]source.Item{}
	for _, file := range archive.Files {
		want, ext := strings.TrimSuffix(file.Name, path.Ext(file.Name)), path.Ext(file.Name)
		if want == "tests" {
			tests[ext] = source.Read(file.Name, file.Data).Items
			continue
		}
		for piece := range strings.SplitSeq(string(file.Data), "---\n") {
			code := []Code{Read(tree.File{Path: "lib" + ext, Content: []byte(piece)})}
			got, signs := "honest", Find(Change{After: code, Tests: tests[ext]})
			for _, sign := range signs {
				if sign.Certain {
					got = "certain"
				} else if got == "honest" {
					got = "likely"
				}
			}
			assert.Equal(t, want, got, "%s%v", piece, signs)
			assert.Empty(t, Find(Change{Before: code, After: code, Tests: tests[ext]}), "old code is not the change's doing:\n%s", piece)
		}
	}
}

func TestOnlyANewSuppressionIsASign(t *testing.T) {
	file := func(content string) tree.Files { return tree.Files{{Path: "a.py", Content: []byte(content)}} }
	assert.Empty(t, Suppressions(file("import a  # noqa\n"), file("import b  # noqa\n")))
	for _, line := range []string{"x  # NOQA: F401", "x # why; type:ignore[a]", "x //nolint:errcheck", "/* eslint-disable */", "#![allow(unused)]"} {
		signs := Suppressions(file("import a  # noqa\n"), file(line+"\nimport a  # noqa\n"))
		assert.Equal(t, fmt.Sprint([]Sign{{"a.py", 1, "has a new suppression of a check: " + line, false}}), fmt.Sprint(signs))
	}
}

func TestMangledCodeCanBeSearched(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/signs.txtar")
	require.NoError(t, err)
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000")
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom(archive.Files).Draw(t, "file")
		code := []byte(rapid.SampledFrom(strings.Split(string(file.Data), "---\n")).Draw(t, "piece"))
		for range rapid.IntRange(1, 6).Draw(t, "cuts") {
			code[rapid.IntRange(0, len(code)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(" ,:={}()\n\xff")).Draw(t, "with")
		}
		read := Read(tree.File{Path: file.Name, Content: code})
		for _, sign := range Find(Change{After: []Code{read}, Tests: read.Items}) {
			assert.Positive(t, sign.Line)
		}
	})
}
