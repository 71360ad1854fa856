package spec

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/treetest"
)

func specOf(t *testing.T, tree treetest.Tree) (name string) {
	for _, name := range tree.Paths() {
		if strings.HasPrefix(name, "spec.") {
			return name
		}
	}
	require.Fail(t, "the tree has no spec")
	return ""
}

// The file "want" has a line for each claim that is about the project.
func TestCheck(t *testing.T) {
	treetest.Each(t, func(t *testing.T, tree treetest.Tree, want []string) {
		name := specOf(t, tree)
		s, err := Parse(name, tree[name])
		require.NoError(t, err)
		var got []string
		_, results := s.Check(Read(treetest.Tree{}), Read(tree))
		for _, r := range results {
			if r.State != Foreign {
				got = append(got, map[State]string{Missing: "missing", Unsure: "unsure", Found: "found"}[r.State]+" "+r.String())
			}
		}
		assert.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"))
	})
}

func TestASpecIsTheSameHoweverItIsSaved(t *testing.T) {
	treetest.Each(t, func(t *testing.T, tree treetest.Tree, _ []string) {
		name := specOf(t, tree)
		want, err := Parse(name, tree[name])
		require.NoError(t, err)
		crlf := strings.ReplaceAll(tree[name], "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		for _, saved := range []string{crlf, "\ufeff" + tree[name], utf16, strings.TrimSpace(tree[name])} {
			text, err := Decode([]byte(saved))
			require.NoError(t, err)
			got, err := Parse(strings.ToUpper(name), text)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	})
}

func TestABadSpecIsRefusedWithItsCause(t *testing.T) {
	var many strings.Builder
	for i := range MaxClaims + 1 {
		fmt.Fprintf(&many, "- GET /x%d\n", i)
	}
	for _, c := range []struct{ name, saved, says string }{
		{"a.md", " \n", "it is empty"},
		{"a.md", "caf\xe9", "not UTF-8"},
		{"a.md", strings.Repeat("a", MaxBytes+1), "limit of 2 MiB"},
		{"a.md", strings.Repeat("a", MaxMarkdownBytes+1), "limit of 512 KiB"},
		{"a.md", many.String(), "limit of 5000"},
		{".env", "KEY=1", "must be Markdown"},
		{"a.yaml", "a: b: c", "neither YAML nor JSON"},
		{"a.yaml", "# nothing", "not OpenAPI"},
		{"a.json", `{"paths": {}}`, "not OpenAPI"},
		{"a.json", strings.Repeat("[", 100_000), "neither YAML nor JSON"},
		{"a.yaml", "openapi: 3.0.0\npaths: [/a]", "line 2: paths must map"},
		{"a.yaml", "openapi: 3.0.0\npaths: {$ref: paths.yaml}", "bundle"},
		{"a.yaml", "openapi: 3.0.0\npaths:\n  orders: {}", `line 3: the path "orders" must start with a slash`},
		{"a.yaml", "openapi: 3.0.0\npaths:\n  /a: {$ref: '#/paths/~1a'}", "leads to no operations"},
	} {
		text, err := Decode([]byte(c.saved))
		if err == nil {
			_, err = Parse(c.name, text)
		}
		assert.ErrorContains(t, err, c.says)
	}
}

func TestWhatTheBaseHadIsTheProjectsOwn(t *testing.T) {
	s, err := Parse("README.md", "Run `report daily`, or `otherthing daily`.")
	require.NoError(t, err)
	base := treetest.Tree{"report.py": "import sys\nif __name__ == '__main__':\n  sys.argv[1] == 'daily'\n"}
	before, after := s.Check(Read(base), Read(treetest.Tree{"report.py": ""}))
	assert.Equal(t, []State{Found, Foreign, Missing, Foreign}, []State{before[0].State, before[1].State, after[0].State, after[1].State})
}

func TestAnyMarkdownCanBeHeldToAnyCode(t *testing.T) {
	words := append(strings.Fields("# ## - 1. > | --- ` ` ``` ** ~~ : GET POST / /a /{a} /a/* { [ <a> curl -X npm run make python -m go a b a.b() . def from import "+
		"Commands API Base URL http://localhost function expose $ && \\"), "\n", "\n", "\n\n", "\n    ")
	code := Read(treetest.Tree{"a.js": "const app = require('express')(); app.get('/*', f); app.use(prefix, app); app.post(`/a${b}`, f); process.argv[2] == 'b'"})
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for _, word := range rapid.SliceOfN(rapid.SampledFrom(words), 0, 40).Draw(t, "words") {
			text.WriteString(word + rapid.SampledFrom([]string{" ", ""}).Draw(t, "space"))
		}
		s, err := Parse("a.md", "x\n\n"+text.String())
		require.NoError(t, err)
		_, results := s.Check(code, code)
		assert.Len(t, results, len(s.Claims))
	})
}
