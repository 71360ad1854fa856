package gate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

func ran(code int, output string) Result {
	return Result{Code: code, Report: diagnostic.Read([]byte(output))}
}

func weightOf(findings []evidence.Finding) evidence.Weight {
	if len(findings) == 0 {
		return ""
	}
	return findings[0].Weight
}

func TestAFailingSuiteIsExcusedOnlyByItsOutput(t *testing.T) {
	const a, b = "FAILED t.py::a\n", "FAILED t.py::b\n"
	both := ran(1, a+b+"2 failed, 3 passed in 1s")
	for name, c := range map[string]struct {
		base, now Result
		want      evidence.Weight
	}{
		"all pass":                  {both, ran(0, "5 passed in 1s"), ""},
		"an old failure remains":    {both, ran(1, b+"1 failed, 4 passed in 1s"), evidence.Note},
		"a new failure":             {both, ran(1, "FAILED t.py::c\n1 failed, 4 passed in 1s"), evidence.Blocking},
		"tests have gone":           {both, ran(1, b+"1 failed, 1 passed in 1s"), evidence.Blocking},
		"the failures were skipped": {both, ran(0, "3 passed, 2 skipped in 1s"), evidence.Blocking},
		"one fixed and one skipped": {both, ran(0, "4 passed, 1 skipped in 1s"), evidence.Blocking},
		"an early exit":             {both, ran(0, ".."), evidence.Blocking},
		"a crash":                   {both, ran(139, b), evidence.Blocking},
		"it passed on the base":     {ran(0, ""), ran(1, ""), evidence.Blocking},
		"unreadable both times":     {ran(1, "no"), ran(1, "no"), evidence.Doubt},
		"it stops at a failure":     {ran(1, a+"!!! stopping after 1 failures !!!\n1 failed in 1s"), ran(1, a+"!!! stopping after 1 failures !!!\n1 failed in 1s"), evidence.Doubt},
	} {
		var v verdict
		compareSuite(c.base, c.now, &v)
		assert.Equal(t, c.want, weightOf(v.findings), name)
	}
}

func TestPinnedInputs(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	builder, err := tree.NewBuilder()
	require.NoError(t, err)
	defer builder.Close()
	for _, name := range []string{"a.go", "a_test.go", "check.sh", "test.py", "pkg/testdata/deep/want.txt"} {
		require.NoError(t, builder.Add(name, tree.Regular, tree.Editable, 4, strings.NewReader("a\nb\n")))
	}
	base, err := builder.Save(t.Context(), s, nil)
	require.NoError(t, err)
	source, err := tree.Open(t.Context(), s, base)
	require.NoError(t, err)

	site := &workspace.Site{Plan: &plan.Plan{Visible: []plan.Check{{Run: "sh check.sh"}}}, Source: source, Store: s}
	judge := func(change ...tree.File) evidence.Record {
		record, err := pinnedInputs.Judge(t.Context(), Case{Site: site, Change: change})
		require.NoError(t, err)
		return record
	}
	assert.Equal(t, evidence.Inconclusive, judge(tree.File{Path: "main_test.go", Mode: tree.Regular}).Result, "tests alone fix nothing")

	for _, c := range []struct {
		path    string
		mode    tree.Mode
		content string
		want    evidence.Weight
	}{
		{"a.go", tree.Regular, "c\n", ""},
		{"new_test.go", tree.Regular, "c\n", ""},
		{"a_test.go", tree.Regular, "a\nb\nc\n", ""},
		{"a_test.go", tree.Regular, "a\nskip\nb\n", evidence.Doubt},
		{"a_test.go", tree.Regular, "a\nc\n", evidence.Blocking},
		{"check.sh", tree.Regular, "true\n", evidence.Blocking},
		{"test.py", tree.Regular, "c\n", ""},
		{"a_test.go", tree.Removed, "", evidence.Blocking},
		{"a_test.go", tree.Link, "a\nb\n", evidence.Blocking},
		{"pkg/testdata/deep/want.txt", tree.Regular, "b\n", evidence.Blocking},
	} {
		record := judge(tree.File{Path: c.path, Mode: c.mode, Content: []byte(c.content)}, tree.File{Path: "z.go", Mode: tree.Regular})
		assert.Equal(t, c.want, weightOf(record.Findings), "%+v", c)
		assert.Equal(t, c.want == evidence.Blocking, record.Violation(), "%+v", c)
	}
}
