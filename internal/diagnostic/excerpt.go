package diagnostic

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/text"
)

// noise is what differs between two runs that failed in the same way.
var noise = regexp.MustCompile(strings.Join([]string{
	`(/private)?(/tmp|/var/tmp|/var/folders)/[^\s:'"),]*`,
	`\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:\d\d(:\d\d)?([.,]\d+)?(Z|[+-]\d\d:?\d\d)?)?`,
	`\b\d?\d:\d\d:\d\d([.,]\d+)?`,
	`\b(\d+[hm])*\d+(\.\d+)? ?(ns|[uµ]s|ms|s|secs?|seconds?)\b|\(cached\)`,
	`duration_ms:? [\d.]+`,
	`\b1\d{9}(\d{3}){0,3}(\.\d+)?\b`, // Unix time
	`\b0x[0-9a-fA-F]{6,}\b`,
	`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
	`(127\.0\.0\.1|localhost|\[::1\]):\d+`,
	`(?i)\b(goroutine|pid|process|seed)[ =:]+\d+|\(node:\d+\)`,
	`={4,}`, // pytest pads its summary to fit the time in it
}, "|"))

// Fingerprint is the same for two outputs that differ only in times, addresses, temporary paths
// and the order of their lines.
func Fingerprint(output []byte) string {
	all := lines(output)
	for i, line := range all {
		all[i] = noise.ReplaceAllString(line, "~")
	}
	slices.Sort(all)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(slices.Compact(all), "\n"))))
}

var (
	// uneventful lines tell of what went well.
	uneventful = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|SKIP):|ok \d+|ok  \t|\?   \t|# Subtest:|[✓✔] |duration_ms:|---$|\.\.\.$)` +
		`| PASSED\b|\.\.\. ok$|^(platform \w+ -- |rootdir: |plugins: |cachedir: )`)
	telling = regexp.MustCompile(`(?i)fail|error|panic|assert|expect|\bwant\b|not ok|exception|traceback|^E\s|^>\s|✖|●`)
	// foreignFrame is a stack frame in a runtime or a dependency.
	foreignFrame = regexp.MustCompile(`node:internal|node:async_hooks|/node_modules/|^\s+/usr/local/go/src/|^(testing|runtime)\.\S+\(.*\)$`)
)

const (
	linesBefore  = 2
	linesAfter   = 8 // a message, and the first frames
	closingLines = 12
)

// Excerpt is the part of a failing check's output that helps to fix it, in about limit bytes and
// without repeats.
func Excerpt(output []byte, limit int) string {
	seen := map[string]bool{}
	all := slices.DeleteFunc(lines(output), func(line string) bool {
		repeat := seen[line] && len(line) > 3 // a brace or a caret is not a repeat
		seen[line] = true
		return line == "" || repeat || uneventful.MatchString(line) || foreignFrame.MatchString(line)
	})
	if whole := strings.Join(all, "\n"); len(whole) <= limit {
		return whole
	}

	keep := make([]bool, len(all))
	for i, line := range all {
		if i >= len(all)-closingLines || telling.MatchString(line) || located.MatchString(line) {
			for j := max(0, i-linesBefore); j <= min(len(all)-1, i+linesAfter); j++ {
				keep[j] = true
			}
		}
	}
	var kept []string
	for i, line := range all {
		if keep[i] {
			kept = append(kept, line)
		} else if i == 0 || keep[i-1] {
			kept = append(kept, "[...]")
		}
	}
	return text.Clip(strings.Join(kept, "\n"), limit)
}
