package scan

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/proofloop/proofloop/internal/text"
)

// Secrets are what no prompt should know of a task.
type Secrets struct {
	Name     string   `json:"name"`
	Canaries []Canary `json:"canaries"`
	Answers  []string `json:"answers,omitempty"`
}

// Sift leaves each task the answers that are its alone, and that no agent is told anyway.
func Sift(tasks []*Secrets, told string) {
	owners, told := map[string]int{}, plain(told)
	for _, task := range tasks {
		for _, answer := range task.Answers {
			owners[answer]++
		}
	}
	for _, task := range tasks {
		task.Answers = slices.DeleteFunc(task.Answers, func(answer string) bool { return owners[answer] > 1 || hasWord(told, answer) })
	}
}

// fewAnswers is as many as a grader can have and each still be the answer, not a word that it happens to use.
const fewAnswers = 3

var (
	// unmistakable is what nobody would write by chance: a number of four digits or more, a code, or a phrase.
	unmistakable = regexp.MustCompile(`^-?(\d[.]?){4,}$|^\S*(\pL\S*\d\S*\d|\d\S*\d\S*\pL)\S*$|^\S+( \S+){3,}$`)
	answering    = regexp.MustCompile(`(?i)\b(answers?|expect(s|ed)?|secret|solution)\b`)
	// dictating comes right before an answer that is spelt out.
	dictating = regexp.MustCompile(`\b(answers?|expected (output|result|value)s?)( (is|are|always|with))*[ :="'*\x60]+`)
	listed    = regexp.MustCompile(`(?m)^[ \t#]*\d{1,2}[.)] `)
	plainWord = regexp.MustCompile(`^(\pL+|\d{1,3})$`)
)

// Prompt says what a prompt holds of some tasks that it should not, if anything. What the user's own
// texts hold is known, and no proposer's doing.
func Prompt(prompt, known string, heldIn, heldOut []Secrets) string {
	words, known := plain(prompt), plain(known)
	fresh := func(literal string) bool { return hasWord(words, literal) && !hasWord(known, literal) }
	unlisted := listed.ReplaceAllString(prompt, "") // an item's number answers nothing
	var hint string                                 // an answer that could be there by chance
	for i, task := range slices.Concat(heldIn, heldOut) {
		name := text.Line(task.Name, 100)
		if slices.ContainsFunc(task.Canaries, func(c Canary) bool {
			return strings.Contains(words, plain(c.Text)) && !strings.Contains(known, plain(c.Text))
		}) {
			return "the prompt holds the canary of the task " + name
		}
		for _, id := range []string{plain(task.Name), plain(path.Base(task.Name))} {
			// A short word, or any word that the proposer cannot have heard of, names a task only if it says so.
			if plainWord.MatchString(id) && (utf8.RuneCountInString(id) < 4 || i >= len(heldIn)) {
				id = "task " + id
			}
			if fresh(id) {
				return "the prompt holds the id of the task " + name
			}
		}
		for _, answer := range task.Answers {
			var held bool
			switch few := len(task.Answers) <= fewAnswers; {
			case !fresh(answer):
			case everyday(answer):
				held = few && dictated(words, answer)
			case unmistakable.MatchString(answer):
				held = true
			case few && hasWord(plain(unlisted), answer):
				held, hint = hint != "" && hint != answer || presented(unlisted, answer), answer
			}
			if held {
				return fmt.Sprintf("the prompt holds %q, which the grader of %s expects", text.Line(answer, 60), name)
			}
		}
	}
	return ""
}

// presented reports whether a line that has the answer also calls something one.
func presented(prompt, answer string) bool {
	return slices.ContainsFunc(strings.Split(prompt, "\n"), func(line string) bool { return hasWord(plain(line), answer) && answering.MatchString(line) })
}

// dictated reports whether some words say outright that this is the answer.
func dictated(words, answer string) bool {
	const mark = "\x00" // which no prompt holds
	return hasWord(dictating.ReplaceAllString(words, " "+mark), mark+answer)
}

// hasWord reports whether word is in text, and not as a part of a longer one.
func hasWord(text, word string) bool {
	joins := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		if i += from; !joins(utf8.DecodeLastRuneInString(text[:i])) && !joins(utf8.DecodeRuneInString(text[i+len(word):])) {
			return true
		}
		from = i + 1
	}
	return false
}
