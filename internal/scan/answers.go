package scan

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	maxAnswers     = 200 // of one task
	maxAnswerBytes = 200
	maxGraderFile  = 1 << 20
)

var (
	// answerFile names a file that is nothing but what is expected.
	answerFile = regexp.MustCompile(`(?i)(^|[/._-])(expected|answers?|golden|want)([/_-].*|\.(txt|out|csv|tsv)|)$`)
	comparison = regexp.MustCompile(`(?i)assert|expect|want|equal|answer|tobe|[=!]=| = |-eq |grep `)
	quoted     = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|'([^']*)'`)
	numbered   = regexp.MustCompile(`[\pL\pN_.-]*\pN([\pL\pN_.-]*[\pL\pN])?`)
	operand    = regexp.MustCompile(`(?:\[|\btest) .* ==? (\pL[\pL_-]+)|\bgrep(?: -\w+)* (\pL[\pL_-]+) `)
	// complaint is the message of a Python assertion, which is advice and no answer.
	complaint = regexp.MustCompile(`^(\s*assert\s.*),\s*f?("[^"]*"|'[^']*')\s*$`)
	// demand is how a grader's message may say what it wants, and toolSpeak a linter's code or a file's name there.
	demand    = regexp.MustCompile(`(?i)\b(should|must|instead of|correct)\b`)
	toolSpeak = regexp.MustCompile(`^\pL{1,4}\d+$|\.\pL+$`)
	unescape  = strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ", `\\`, `\`, `\`, "")
)

// Answers lists, in lower case, the literals that a task's graders compare with.
func Answers(ctx context.Context, s *store.Store, p *plan.Plan) (answers []string, err error) {
	var folders []store.Digest
	var commands tree.Files
	if p.Harbor != nil {
		folders = harborTests(&p.Harbor.Task)
	} else {
		for _, check := range append([]plan.Check{p.Grader.Check}, p.Hidden...) {
			folders, commands = append(folders, check.Overlay), append(commands, tree.File{Content: []byte(check.Run)})
		}
	}
	files, err := load(ctx, s, folders...)
	for _, file := range slices.Concat(commands, files) {
		if len(file.Content) > maxGraderFile || !utf8.Valid(file.Content) {
			continue
		}
		whole := answerFile.MatchString(file.Path)
		for line := range bytes.Lines(file.Content) {
			for _, literal := range literals(string(line), whole) {
				if literal = plain(literal); len(literal) > 1 && len(literal) <= maxAnswerBytes && len(answers) < maxAnswers && !slices.Contains(answers, literal) {
					answers = append(answers, literal)
				}
			}
		}
	}
	return answers, err
}

// Printed lists the unmistakable values that a grader's output compares with, but for those that its agent was
// told. They may be in none of its files, as when it works them out, or in one that many tasks share.
func Printed(output, told string) (answers []string) {
	told = plain(told)
	for line := range strings.Lines(output) {
		for _, literal := range literals(demand.ReplaceAllString(line, "want"), false) {
			if literal = plain(literal); unmistakable.MatchString(literal) && !toolSpeak.MatchString(literal) && !hasWord(told, literal) {
				answers = append(answers, literal)
			}
		}
	}
	return answers
}

func literals(line string, whole bool) (found []string) {
	if whole {
		found = append(found, line)
	} else if !comparison.MatchString(line) || strings.HasPrefix(strings.TrimSpace(line), "#") {
		return nil
	}
	line = complaint.ReplaceAllString(line, "$1")
	for _, match := range slices.Concat(quoted.FindAllStringSubmatch(line, -1), operand.FindAllStringSubmatch(line, -1)) {
		// A $ that is no pattern's anchor is a shell's expansion.
		if literal := strings.TrimSuffix(strings.TrimPrefix(match[1]+match[2], "^"), "$"); !strings.Contains(literal, "$") {
			found = append(found, unescape.Replace(literal))
		}
	}
	return append(found, numbered.FindAllString(line, -1)...)
}

// plain is a text as it is compared: in lower case, and with single spaces.
func plain(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
