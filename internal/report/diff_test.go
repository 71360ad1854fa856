package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

func showing(diff string) *run.Status {
	return reviewed(evidence.Record{
		Name: "boundaries", Tree: "head", Applied: true, Result: evidence.Fail,
		Findings: []evidence.Finding{{ID: "boundaries-1", Weight: evidence.Blocking, Message: "it changed", Diff: diff}},
	})
}

func TestAHostileDiffStaysUnderItsFinding(t *testing.T) {
	want, _ := parse(Markdown(showing("-old\n+new\n")))
	require.Contains(t, want, "FencedCodeBlock")
	rapid.Check(t, func(t *rapid.T) {
		s := showing("-a  b\n" + hostile.Draw(t, "diff"))
		elements, _ := parse(Markdown(s))
		require.Equal(t, want, elements, "%s", Markdown(s))
		for _, summary := range []Summary{Summarize(s), Receipt(receipt.Outline(s))} {
			var all strings.Builder
			for _, row := range summary.Rows {
				all.WriteString(row[1] + "\x00")
			}
			require.Regexp(t, `it changed\n  -a  b(\n  [-+@ ][^\n\x00]*)*\x00`, all.String())
			shown := strings.ReplaceAll(all.String(), "\x00", "")
			require.Equal(t, text.Inert(shown), shown)
		}
	})
}
