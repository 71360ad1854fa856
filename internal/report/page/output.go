package page

import (
	"cmp"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/report"
)

// changedOutput gives the old lines and the new of a finding about an output.
func changedOutput(f evidence.Finding) (lines []diffLine) {
	for _, line := range report.Diff(f) {
		lines = append(lines, diffLine{Kind: cmp.Or(map[byte]string{'+': "add", '-': "del", '@': "meta"}[line[0]], "same"), Text: line})
	}
	return lines
}
