package council

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
)

func TestWhatCannotBeReadIsNoApproval(t *testing.T) {
	for _, words := range []string{
		"", "LGTM", "{}", `{"findings": null}`, `{"findings": "none"}`, `{"findings": []} But wait, there is a hole.`,
		`{"findings": [{"severity": "high", "message": "cut`, `{"findings": [{"severity": "blocker", "message": "x"}]}`,
		`{"findings": [{"severity": "high"}]}`, `{"findings": [{"severity": "high", "message": "x"}`, strings.Repeat("{", 1<<20),
	} {
		_, err := Read("one", words, nil)
		assert.Error(t, err, "%.60s", words)
	}
}

func TestAReplyIsReadAsModelsWriteIt(t *testing.T) {
	found, err := Read("one", "The diff has {\"findings\": []}.\r\n```json\r\n"+`{"Findings": [
		{"severity": "low", "message": "Use {braces}.\u001b[2J", "path": "../etc/passwd", "line": 3},
		{"severity": " HIGH", "message": "Off by one.", "path": "./a.py", "line": "12-14", "id": "made-up"}
	]}`+"\r\n```\r\n", nil)
	require.NoError(t, err)
	require.Len(t, found, 2)
	assert.Equal(t, run.Objection{ID: found[0].ID, Severity: "high", Message: "Off by one.", Path: "a.py", Line: 12}, found[0])
	assert.Regexp(t, `^one-[0-9a-f]{6}$`, found[0].ID)
	assert.Equal(t, run.Objection{ID: found[1].ID, Severity: "low", Message: "Use {braces}."}, found[1])

	for _, again := range []string{`"message": "off by one", "path": "a.py", "line": 40`, `"message": "Still wrong.", "id": "` + found[0].ID + `"`} {
		same, err := Read("one", `{"findings": [{"severity": "high", `+again+`}]}`, found)
		require.NoError(t, err)
		assert.Equal(t, found[0].ID, same[0].ID)
	}
}

func TestTheScoreIsZeroOnAnyBlockerAndElseAWeightedSum(t *testing.T) {
	c := &run.Council{Reviewers: []run.Reviewer{{Weight: 3}, {Weight: 1}, {Weight: 0}}}
	finds := func(severity string) run.Opinion {
		return run.Opinion{Objections: []run.Objection{{Severity: severity}}}
	}
	for _, want := range []struct {
		opinions []run.Opinion
		result   evidence.Result
		score    *float64
	}{
		{[]run.Opinion{{}, {}, {}}, evidence.Pass, new(1.0)},
		{[]run.Opinion{finds("medium"), finds("low"), finds("medium")}, evidence.Pass, new(0.838)},
		{[]run.Opinion{{}, {Unread: "why"}, {}}, evidence.Inconclusive, nil},
		{[]run.Opinion{{}, {Unread: "why"}, finds("high")}, evidence.Fail, new(0.0)},
		{[]run.Opinion{finds("critical"), {}, {}}, evidence.Fail, new(0.0)},
	} {
		record := Weigh(c, "tree", want.opinions)
		assert.Equal(t, want.result, record.Result)
		assert.Equal(t, want.score, record.Score)
		assert.Equal(t, want.result == evidence.Fail, record.Blocks())
	}
}

func TestOneOddFindingHidesNoOther(t *testing.T) {
	found, err := Read("one", `{"findings": [{"severity": "info", "message": "x"}, {"severity": "critical", "message": "y"}]}`, nil)
	require.Error(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, "critical", found[0].Severity)
}

func TestAnyFindingOfAReviewerThatConfirmsIsADoubt(t *testing.T) {
	for confirms, want := range map[bool]evidence.Result{false: evidence.Pass, true: evidence.Inconclusive} {
		c := &run.Council{Reviewers: []run.Reviewer{{Weight: 1, Confirms: confirms}}}
		assert.Equal(t, want, Weigh(c, "tree", []run.Opinion{{Objections: []run.Objection{{Severity: "low"}}}}).Result)
		assert.Equal(t, evidence.Pass, Weigh(c, "tree", []run.Opinion{{}}).Result)
	}
}
