package assess

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/repo"
)

// BenchmarkAssess reads a checkout of 6,000 files of 200 lines, with 2,000 commits. The target is under 10 s.
func BenchmarkAssess(b *testing.B) {
	const each, commits = 2000, 2000
	languages := []struct{ name, imports, body string }{
		{"go/p%d/p.go", "package p\n\nimport _ \"m/go/p%d\"\n", "func f(a int) string { return \"a\" } // note\n"},
		{"py/m%d.py", "from . import m%d\n", "def f(a): return g(a, 'name')  # note\n"},
		{"js/m%d.ts", "import {f} from './m%d'\n", "export const f = (a) => g(`${a}`, 'name') // note\n"},
	}
	var stream strings.Builder
	write := func(name, text string) { fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text) }
	for commit := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter a <a@localhost> %d +0000\ndata 0\n", commit)
		write("go.mod", "module m\n")
		for i := range each {
			for _, l := range languages {
				if commit == 0 || i == commit {
					write(fmt.Sprintf(l.name, i), fmt.Sprintf(l.imports, (7*i+commit+1)%each)+strings.Repeat(l.body, 200))
				}
			}
		}
	}
	g, err := git.Scratch(b.Context())
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, os.RemoveAll(g.Dir)) })
	_, err = g.Run(b.Context(), []byte(stream.String()), "fast-import")
	require.NoError(b, err)
	_, err = g.Run(b.Context(), nil, "checkout", "main")
	require.NoError(b, err)

	for b.Loop() {
		checkout, err := repo.Open(b.Context(), g.Dir)
		require.NoError(b, err)
		in, err := Read(b.Context(), checkout, ".")
		require.NoError(b, err)
		a := Of(in)
		require.Equal(b, len(languages)*each, a.Debt.Coupling.Modules)
		require.Equal(b, recent, a.Debt.Churn.Commits)
	}
}
