package report

import (
	"bytes"
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	source "github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")
	m.Run()
}

var hostile = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"<img src=x>", "<!--", "[a](https://example.com)", "![a](b)", "[a]: b", "www.example.com", "a@example.com", "@team", "#1", ":tada:",
	"`", "``", "```", "|", `\`, "*", "_", "~~", "$", "&lt;", "\n", "\r", "\n\n# ", "\n|---|\n", "- ", "1. ", "> ", " ", "word", "(", ")",
	"\x1b[2J", "\x1b]8;;x\a", "\u009b", "\u202e", "\u2028", "\xff",
}), 0, 12), func(parts []string) string { return strings.Join(parts, "") })

func reviewed(records ...evidence.Record) *run.Status {
	s := run.Begin(run.Submission{ID: "r", BaseTree: "base", Review: &run.Review{Candidate: tree.Candidate{ID: "head"}}})
	s.Ending = run.End(run.Blocked, run.Refused)
	s.Attempts = []run.Attempt{{Step: run.Step{N: 1}, Work: run.Work{Tree: run.Known("head")}, Result: run.Rejected, Gates: records}}
	return s
}

// saying is a run in which everything that a repo can word is s.
func saying(s string) *run.Status {
	status := reviewed(evidence.Record{
		Name: "scope", Tree: "head", Criterion: s, Result: evidence.Fail, NotShown: []string{s + "x"},
		Findings: []evidence.Finding{{Weight: evidence.Blocking, Message: s, Path: s + "x", Line: 3}},
	})
	status.Objective, status.Ending = "x"+s, run.End(run.Failed, s)
	return status
}

// parse gives the elements that GitHub's flavour of Markdown finds, and the text that is outside code.
func parse(markdown []byte) (elements []string, prose string) {
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(source.NewReader(markdown))
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, isText := n.(*ast.Text); {
		case !entering, n.Kind() == ast.KindCodeSpan:
			return ast.WalkSkipChildren, nil
		case isText:
			prose += string(words.Value(markdown))
		default:
			elements = append(elements, n.Kind().String())
		}
		return ast.WalkContinue, nil
	})
	return elements, prose
}

func TestHostileTextStaysTextInMarkdown(t *testing.T) {
	want, _ := parse(Markdown(saying("harmless")))
	require.Contains(t, want, "Table")
	rapid.Check(t, func(t *rapid.T) {
		markdown := Markdown(saying(hostile.Draw(t, "text")))
		elements, prose := parse(markdown)
		require.Equal(t, want, elements, "%s", markdown)
		require.NotRegexp(t, `[@#<>&$\\|]|:\w+:`, prose)
		require.Equal(t, text.Inert(string(markdown)), string(markdown))
	})
}

func TestHostileTextStaysTextInTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := hostile.Draw(t, "text")
		r := receipt.Outline(saying(s))
		r.Waivers = []receipt.Waiver{{Finding: "scope-1", Tree: "head", Name: s, Reason: s}}
		r.Checks, r.Expected = []receipt.Check{{Name: s, Run: s}}, []receipt.Expectation{{Subject: s}}
		summary := Receipt(r)
		require.NotContains(t, summary.Headline.Text, "\n")
		for _, row := range append(summary.Rows, [2]string{"", summary.Headline.Text}) {
			require.Equal(t, text.Inert(row[1]), row[1])
			if row[0] == "finding" {
				require.Regexp(t, `\Ascope-1 \(blocking, waived\).*\nwaived by.*\z`, row[1])
			}
		}
	})
}

func TestMarkdownFitsAPullRequestAndKeepsTheGravest(t *testing.T) {
	long := strings.Repeat("`𝕏 ", 1000)
	record := evidence.Record{Name: "scope", Criterion: long, Result: evidence.Fail}
	for i := range 200 {
		record.Findings = append(record.Findings, evidence.Finding{Weight: evidence.Note, Message: long, Path: long})
		record.NotShown = append(record.NotShown, strings.Repeat("x", i)+long)
	}
	record.Findings = append(record.Findings, evidence.Finding{Weight: evidence.Blocking, Message: "the gravest"})
	markdown := string(Markdown(reviewed(slices.Repeat([]evidence.Record{record}, 10)...)))
	assert.Less(t, len(markdown), 65_536)
	assert.Regexp(t, `(?s)^## proofloop: blocked\n.*the gravest.*And \d+ more.*candidate tree .head.`, markdown)
}

func sarifOf(t *testing.T, s *run.Status) gjson.Result {
	data, err := SARIF(s)
	require.NoError(t, err)
	log, err := sarif.FromBytes(data, sarif.WithStrictValidation())
	require.NoError(t, err)
	require.NoError(t, log.Validate())
	assert.False(t, bytes.ContainsRune(data, '\u202e'))
	return gjson.GetBytes(data, "runs.0")
}

func TestSARIF(t *testing.T) {
	log := sarifOf(t, reviewed(
		evidence.Record{Name: "visible", Criterion: "the checks pass", Result: evidence.Pass},
		evidence.Record{Name: "honesty", Result: evidence.Fail, Findings: []evidence.Finding{
			{Weight: evidence.Blocking, Message: `see [a](1) {0} \`, Path: "a:b/c d#\u202e%.py", Line: 7},
			{Weight: evidence.Doubt, Message: "a doubt", Path: "e.py"},
			{Weight: evidence.Note, Message: "a note"},
		}},
		evidence.Record{Name: "suite", Result: evidence.Fail},
		evidence.Record{Name: "scope", Result: evidence.Inconclusive},
	))
	const place = "results.#.locations.0.physicalLocation."
	for path, want := range map[string]string{
		"tool.driver.rules.#.id":            `["visible","honesty","suite","scope"]`,
		"results.#.ruleIndex":               `[1,1,1,2,3]`,
		"results.#.level":                   `["error","warning","note","error","warning"]`,
		"results.0.message.text":            `"see \\[a\\](1) {{0}} \\\\"`,
		place + "artifactLocation.uri":      `["a%3Ab/c%20d%23%E2%80%AE%25.py","e.py","proofloop.yaml","proofloop.yaml","proofloop.yaml"]`,
		place + "region.startLine":          `[7,1,1,1,1]`,
		"invocations.0.executionSuccessful": `true`,
	} {
		assert.JSONEq(t, want, log.Get(path).Raw, path)
	}
}

func TestARunWithNoVerdictIsNoCleanBill(t *testing.T) {
	s := reviewed()
	s.Ending, s.Attempts = run.End(run.Failed, "the engine is down"), nil
	log := sarifOf(t, s)
	assert.Equal(t, "[]", log.Get("results").Raw)
	assert.Equal(t, "false", log.Get("invocations.0.executionSuccessful").Raw)
	assert.Contains(t, string(Markdown(s)), "## proofloop: failed\n\nThe run broke, and nothing was verified: the engine is down.")
}
