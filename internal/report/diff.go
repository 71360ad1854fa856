package report

import (
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/text"
)

// maxDiffLines bounds what is shown under one finding.
const maxDiffLines = 60

// Diff gives the lines of a finding's diff. Each is safe, keeps its blanks, and starts with a space, -, + or @.
func Diff(f evidence.Finding) (lines []string) {
	for line := range strings.Lines(text.Inert(f.Diff)) {
		if strings.IndexByte(" -+@", line[0]) < 0 {
			line = " " + line
		}
		runes := []rune(strings.TrimSuffix(line, "\n"))
		lines = append(lines, string(runes[:min(len(runes), sentence)]))
	}
	return lines[:min(len(lines), maxDiffLines)]
}

// indented is a finding's diff on lines of its own, each after a prefix, to follow the finding's line.
func indented(f evidence.Finding, prefix string) string {
	return strings.Join(append([]string{""}, Diff(f)...), "\n"+prefix)
}

// fenced is a finding's diff as a block of Markdown inside a list's item, which nothing in it can close.
func fenced(f evidence.Finding) string {
	if f.Diff == "" {
		return ""
	}
	fence := fenceFor(f.Diff, "```")
	return "\n  " + fence + "diff" + indented(f, "  ") + "\n  " + fence
}
