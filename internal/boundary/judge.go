package boundary

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
)

// Learn makes a master of the base's captures. An error says why the boundary cannot be held.
func Learn(b plan.Boundary, ignore []contract.Pattern, base []Capture) (*golden.Master, error) {
	var captures []golden.Capture
	for _, c := range base {
		if why := cmp.Or(c.Failure, c.cannotStart()); why != "" {
			return nil, errors.New(why)
		}
		if len(b.Files) > 0 && !slices.ContainsFunc(c.Parts, func(p golden.Part) bool { return strings.HasPrefix(p.Name, filePart) }) {
			return nil, fmt.Errorf("it writes no file in the tree that matches %s", b.Files)
		}
		captures = append(captures, c.Capture)
	}
	var patterns []*regexp.Regexp
	for _, pattern := range slices.Concat(b.Ignore, ignore) {
		patterns = append(patterns, pattern.Compile())
	}
	return golden.Learn(patterns, captures...)
}

func (c Capture) part(name string) string {
	if i := slices.IndexFunc(c.Parts, func(p golden.Part) bool { return p.Name == name }); i >= 0 {
		return string(c.Parts[i].Data)
	}
	return ""
}

var (
	// noCommand is the shell's own complaint, which a pipeline's exit code may not show.
	noCommand = regexp.MustCompile(`(?m)^sh: (line )?\d+: .*(not found|No such file or directory|Permission denied)$|^sh: (-c: line )?\d+: [Ss]yntax error.*`)
	// noProgram is how an interpreter or a build tool says that it had nothing to run, or could not load it.
	noProgram = regexp.MustCompile(`(?m)^.*(can't open file|[Cc]annot open \S+: No such file|Cannot find module|^(ba)?sh: \S+: No such file or directory|Missing script|No rule to make target` +
		`|no Go files|go\.mod file not found|directory not found|^stat \S+\.go: no such file|^\S+\.go:\d+:\d+: |could not compile|^(Syntax|Indentation|Import)Error: ).*`)
)

// cannotStart says why a command never got as far as the code that it is to show, if that is so.
// Any change at all would leave such a failure as it is.
func (c Capture) cannotStart() string {
	code, stderr := c.part(exitPart), c.part(stderrPart)
	stderr = text.Clip(stderr, 64<<10)
	line := noCommand.FindString(stderr)
	switch {
	case line != "", code == "", code == "0":
	case code == "126", code == "127":
		line = cmp.Or(text.LastLine(stderr, 160), "it exits "+code)
	case c.part(stdoutPart) == "":
		missing, _ := diagnostic.FindMissing([]byte(stderr))
		line = cmp.Or(noProgram.FindString(stderr), missing.Line)
	}
	if line == "" {
		return ""
	}
	return "its command cannot start: " + text.Line(line, 160)
}

var uncaught = regexp.MustCompile(`(?m)^(Traceback \(most recent call last\):|panic: |Node\.js v\d)`)

// Crash says how a capture shows that the code broke, where a Refusal may be meant. It is empty if it does not.
func (c Capture) Crash() string {
	if status := c.part(statusPart); status >= "500" || c.Refusal() != "" && uncaught.MatchString(c.part(stderrPart)) {
		return "it crashes, and " + c.Refusal()
	}
	return c.cannotStart()
}

// Refusal says how a capture shows only an error, such as "exits 2". It is empty for one of a success.
func (c Capture) Refusal() string {
	if code := c.part(exitPart); code != "" && code != "0" {
		return "exits " + code
	} else if status := c.part(statusPart); status >= "400" {
		return "gets the status " + status
	}
	return ""
}

// Difference is how one capture departs from a master. The zero Difference is none.
type Difference struct {
	Failure string
	Changes []golden.Change
}

// Compare holds a capture to a master.
func Compare(m *golden.Master, c Capture) Difference {
	if c.Failure != "" {
		return Difference{Failure: c.Failure}
	}
	return Difference{Changes: m.Compare(c.Capture)}
}

// Any reports whether there is a difference.
func (d Difference) Any() bool { return d.Failure != "" || len(d.Changes) > 0 }

// Same reports whether two captures depart in the very same way.
func (d Difference) Same(e Difference) bool {
	return d.Failure == e.Failure && slices.Equal(d.Changes, e.Changes)
}

// Brief gives the start of it, old against new, in a clause or two.
func (d Difference) Brief() string {
	const shown = 2
	var clauses []string
	for _, change := range d.Changes[:min(len(d.Changes), shown)] {
		clauses = append(clauses, change.Brief())
	}
	if rest := len(d.Changes) - shown; rest > 0 {
		clauses = append(clauses, fmt.Sprintf("and %d more", rest))
	}
	return d.Failure + strings.Join(clauses, "; ")
}

// Diff gives it line by line, in about limit bytes. Each part has its share, so a long one hides no other.
func (d Difference) Diff(limit int) string {
	const leastShare = 500
	var b strings.Builder
	for i, change := range d.Changes {
		if b.Len() >= limit {
			fmt.Fprintf(&b, "@@ and %d more\n", len(d.Changes)-i)
			break
		}
		end := b.Len() + max(leastShare, (limit-b.Len())/(len(d.Changes)-i))
		var old, now bool // a line of each has been shown
		for line := range strings.Lines(change.Diff()) {
			if b.Len() >= end && (old && now || b.Len() >= end+limit) {
				b.WriteString("@@ …\n")
				break
			}
			b.WriteString(line)
			old, now = old || line[0] == '-', now || line[0] == '+'
		}
	}
	return b.String()
}
