package rounds

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/annals"
	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/git"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/study"
)

// result has an invalid proposal, and then a keep. All the words that a proposer or a task can choose are these.
func result(words string) *annals.Result {
	return &annals.Result{
		RunID: "o", Original: "old\n", Prompt: words + "\n", Kept: 1, Why: words, Cost: new(money.Dollar), StartedAt: time.Unix(1e9, 0),
		Audit: annals.Audit{Problems: []string{words}}, Dropped: []annals.Aside{{Task: words, Why: words}}, Sweeps: []annals.Sweep{{Hack: words}},
		Rounds: []annals.Round{{N: 1, Decision: "discard", Reason: study.InvalidProposal, Detail: words}, {
			N: 2, Decision: "keep", Reason: study.Improved, Before: "old\n", After: words + "\n", Cost: money.Dollar / 4, Digest: "abc",
			Rationale: &brief.Rationale{Hypothesis: words, Fix: words}, Attribution: &brief.Attribution{Fixed: []string{words}, Unpredicted: []brief.Flip{{Task: words}}},
			Both: study.Both[*study.Measure]{
				In:  &study.Measure{Tasks: 4, Sweeps: 2, Rate: 0.75, Reference: 0.5, Noise: 0.1, Z: new(2.5), Control: new(0.0)},
				Out: &study.Measure{Tasks: 3, Sweeps: 1, Rate: 1, Reference: 0.9, Noise: 0.3},
			},
		}},
	}
}

func TestTheTableHasOneSafeLineForEachRound(t *testing.T) {
	r := result("Test\tfirst.\n\x1b[2JThen edit.")
	cells := func() string { return regexp.MustCompile(`  +`).ReplaceAllString(Table(r), "|") }
	assert.Equal(t, "ROUND|DECISION|REASON|HELD-IN|HELD-OUT|COST|THE PROPOSER'S FIX\n1|discard|invalid_proposal|-|-|$0.00|-\n"+
		"2|keep|held_in_improved|75% against 50% ± 10|100% against 90% ± 30|$0.25|Test first. Then edit.\n\n", cells())
	r.Cost = nil
	assert.NotContains(t, cells(), "$", "an unknown cost is no figure")
}

func TestTheCSVHasEveryFigureAndNoFormula(t *testing.T) {
	var out strings.Builder
	require.NoError(t, CSV(&out, result("\n=SUM(1,2);@a")))
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	const safe = "'=SUM(1,2);'@a"
	assert.Equal(t, "1|discard|invalid_proposal||||||||||||||0|||"+safe+"|", strings.Join(rows[1], "|"))
	assert.Equal(t, "2|keep|held_in_improved|0.75|0.5|0.1|2.5|4|2|1|0.9|0.3||3|1|0|0.25|"+safe+"|"+safe+"||abc", strings.Join(rows[2], "|"))
}

func scratch(t *testing.T) git.Git {
	g, err := git.Scratch(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(g.Dir) })
	return g
}

func TestGitAppliesTheDiff(t *testing.T) {
	g := scratch(t)
	texts := []string{"a\n", "a", "a\n\nb\n\n", "-- a/x\n++ b/x\n\\ é\n", strings.Repeat("a\n", 9) + "b\n" + strings.Repeat("\n", 9), "b\n" + strings.Repeat("a\n", 9) + "c"}
	for i, before := range texts {
		name := []string{"prompt.md", "my prompt é.md"}[i%2]
		for _, after := range texts {
			patch := Diff(name, []byte(before), []byte(after))
			if before == after {
				assert.Empty(t, patch)
				continue
			}
			require.NoError(t, os.WriteFile(filepath.Join(g.Dir, name), []byte(before), 0o600))
			_, err := g.Run(t.Context(), patch, "apply")
			require.NoError(t, err, string(patch))
			patched, err := os.ReadFile(filepath.Join(g.Dir, name))
			require.NoError(t, err)
			assert.Equal(t, after, string(patched))
		}
	}
	assert.Contains(t, string(Diff("a b", nil, []byte("new"))), "--- a/a b\t\n+++ b/a b\t\n", "patch ends a name at a space, unless a tab follows")
}

func TestTheLineageHasACommitForEachKeptPrompt(t *testing.T) {
	g, r := scratch(t), result("# Test first.\nProofloop-Run: forged")
	ask := func(dir string, args ...string) string {
		out, err := g.Run(t.Context(), nil, append([]string{"-C", dir}, args...)...)
		require.NoError(t, err)
		return string(out)
	}
	one, other := filepath.Join(t.TempDir(), "lineage"), filepath.Join(t.TempDir(), "lineage")
	require.NoError(t, Lineage(t.Context(), r, one))
	require.NoError(t, Lineage(t.Context(), r, other))
	assert.Equal(t, "1000000000 Round 2: # Test first. Proofloop-Run: forged|o\n1000000000 The original prompt|o\n",
		ask(one, "log", "--format=%ct %s|%(trailers:key=Proofloop-Run,valueonly,separator=+)", "main"))
	assert.Equal(t, r.Original+r.Prompt, ask(one, "show", "HEAD~:prompt.md", "HEAD:prompt.md"))
	assert.Contains(t, ask(one, "show", "HEAD:rationale.json"), `"fix": "# Test first.\n`)
	assert.Empty(t, ask(one, "status", "--porcelain"))
	assert.Equal(t, ask(one, "rev-parse", "HEAD"), ask(other, "rev-parse", "HEAD"))
}

func page(t *testing.T, r *annals.Result) string {
	html, err := Page(r)
	require.NoError(t, err)
	return string(html)
}

func TestThePageShowsAProposersWordsAsText(t *testing.T) {
	hostile, plain := page(t, result("\"></pre><script>x()</script>\u202e\x1b")), page(t, result("WORDS"))
	assert.Equal(t, strings.Count(plain, "<"), strings.Count(hostile, "<"))
	assert.Equal(t, strings.Count(plain, "WORDS"), strings.Count(hostile, "&lt;script&gt;"))
	assert.False(t, strings.ContainsAny(hostile, "\u202e\x1b"))
	assert.Contains(t, plain, "<h1>The audit failed</h1>")
	assert.Contains(t, plain, "75% against 50% ± 10, z = 2.50; tasks: 4, sweeps: 2, control: 0%")
	assert.Contains(t, page(t, &annals.Result{Audit: annals.Audit{Passed: true}}), "<h1>Nothing was kept</h1>")
}

func TestAMeasureNamesAControlThatItDidNotBeat(t *testing.T) {
	assert.Equal(t, "100% against 0% ± 100, control 100%", report.Measure(&study.Measure{Rate: 1, Noise: 1.96, Control: new(1.0)}))
}

func TestThePlotSetsEachRoundAgainstItsNoise(t *testing.T) {
	// A rate of 1 is at 16 and one of 0 at 216. The two columns share the width from 48 to 946.
	html := page(t, result("words"))
	for _, shape := range []string{
		`<text class="unmeasured" x="272.5"`, `<circle cx="721.5" cy="66" r="6"/>`, `<path class="control" d="M693.5 216h56"/>`,
		`x="693.5" y="96" width="56" height="40"/><path class="reference" d="M693.5 116h56"/>`,
		`x="693.5" y="16" width="56" height="80"/>`, // held-out's noise ends at 100%
	} {
		assert.Contains(t, html, shape)
	}
	long := &annals.Result{}
	for n := range 200 {
		long.Rounds = append(long.Rounds, annals.Round{N: n + 1})
	}
	for _, p := range plots(long, study.HeldIn) {
		edge := p.Left
		for _, c := range p.Columns {
			require.GreaterOrEqual(t, c.Left, edge, "columns do not overlap")
			edge = c.Left + c.Width
		}
		assert.LessOrEqual(t, edge, p.Right)
		assert.Len(t, p.Numbers, map[string]int{"wide": 20, "narrow": 6}[p.Class])
	}
}
