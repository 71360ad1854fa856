package brief

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/tree"
)

const sound = `{"hypothesis": "h", "fix": "f"`

func left(prompt, rationale string) tree.Files {
	return tree.Files{{Path: PromptFile, Mode: tree.Regular, Content: []byte(prompt)}, {Path: RationaleFile, Mode: tree.Regular, Content: []byte(rationale)}}
}

func TestAMalformedProposalIsToldWhatIsWrong(t *testing.T) {
	link := left("new", sound+"}")
	link[0].Mode = tree.Link
	for want, files := range map[string]tree.Files{
		"prompt.md is missing, or is not a plain file": link,
		"prompt.md is unchanged":                       left("\ufeffold\r\n\r\n", sound+"}"),
		"prompt.md is empty":                           left(" \n", sound+"}"),
		"prompt.md is not UTF-8":                       left("a\x00", sound+"}"),
		"prompt.md is larger":                          left(strings.Repeat("a", contract.MaxPromptBytes+1), sound+"}"),
		"rationale.json is missing":                    left("new", "")[:1],
		"rationale.json is not JSON":                   left("new", sound+"} and more"),
		"exceeded max depth":                           left("new", strings.Repeat("[", 100_000)),
		"a JSON array for its whole":                   left("new", "[]"),
		"a JSON number for fix":                        left("new", `{"hypothesis": "h", "fix": 1}`),
		"a JSON object for risks":                      left("new", sound+`, "risks": [{"task": "a"}]}`),
		"needs both a hypothesis and a fix":            left("new", "null"),
		"rationale.json needs both":                    left("new", `{"hypothesis": "h", "fix": " \u001b[2J"}`),
	} {
		prompt, _, err := Read(files, "old\n")
		require.ErrorContains(t, err, want)
		assert.Empty(t, prompt, want)
	}
}

func TestAProposalIsReadLenientlyAndMadeSafe(t *testing.T) {
	prompt, r, err := Read(left("\ufeffnew\r\n", "\ufeff"+`{"hypothesis": " \u001b[31mh\u0000 ", "fix": "`+strings.Repeat("f", 9000)+`",
		"pattern": "a\nb", "evidence": null, "predicted_fixes": "a", "risks": ["b", "c"], "mood": 1}`), "old")
	require.NoError(t, err)
	assert.Equal(t, "new\n", prompt)
	assert.Less(t, len(r.Fix), 2100)
	assert.Equal(t, Rationale{Hypothesis: "h\ufffd", Fix: r.Fix, Pattern: "a b", Fixes: list{"a"}, Risks: list{"b", "c"}}, r)
}

func TestARationaleIsScoredByWhatTheTasksDid(t *testing.T) {
	r := Rationale{Fixes: list{"a", "failure/b", "c", "d", "i", "made up"}, Risks: list{"e", "f", "g"}}
	assert.Equal(t, Attribution{
		Fixed: []string{"a", "b"}, Broken: []string{"e"}, Cause: Unknown,
		Unpredicted: []Flip{{Task: "d", From: "pass", To: "fail"}, {Task: "g", From: "fail", To: "pass"}},
	}, Attribute(r, &Evidence{}, strings.Split("abcdefghij", ""), "FFPPPPF?F-", "PPPFFPPP?-"))
}

func TestACitedSignalIsSetAgainstTheClaimedCause(t *testing.T) {
	given := &Evidence{
		Failures:     []Failure{{ID: "slow", Class: Timeout}, {ID: "clumsy", Class: Crash, ToolFailures: []Cluster{{}}}},
		ToolFailures: []Cluster{{ID: "tool"}},
		Changes:      &Changes{LastKept: []Flip{{ID: "broke", To: "fail"}}, Previous: []Flip{{ID: "mended", To: "pass"}}},
	}
	for _, c := range []struct {
		pattern, cited string
		want           Cause
	}{
		{"timeout", "tool slow", Matched}, {"Tool failure", "tool", Matched}, {"tool-failure", "clumsy", Matched}, {"regression", "broke", Matched},
		{"crash", "slow", Contradicted}, {"tool_failure", "slow", Contradicted}, {"regression", "mended", Contradicted},
		{"timeout", "", Unknown}, {"timeout", "invented", Unknown}, {"bad luck", "slow", Unknown}, {"", "mended", Unknown},
	} {
		assert.Equal(t, c.want, Attribute(Rationale{Pattern: c.pattern, Evidence: strings.Fields(c.cited)}, given, nil, "", "").Cause, c)
	}
}
