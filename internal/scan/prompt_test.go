package scan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/plan"
)

func answersOf(t *testing.T, grader files) []string {
	s := newStore(t)
	answers, err := Answers(t.Context(), s, &plan.Plan{Grader: &plan.Grader{Check: plan.Check{Run: grader["run"], Overlay: grader.save(t, s)}}})
	require.NoError(t, err)
	return answers
}

func TestAnswersAreTheLiteralsThatAGraderComparesWith(t *testing.T) {
	for _, c := range []struct {
		path, content string
		want          []string
	}{
		{"run", `test "$(cat out)" = "Paris"`, []string{"paris"}},
		{"run", `[ "$(cat "$f")" = lyon ]`, []string{"lyon"}},
		{"grade.sh", "# expect 1999\nsleep 30\n[ $n -eq 4711 ]\r\n", []string{"4711"}},
		{"grade.sh", "grep -qx oslo out && grep -q '^bern$' out", []string{"bern", "oslo"}},
		{"a_test.go", `want := "say \"hi\"\n"`, []string{`say "hi"`}},
		{"test_a.py", `assert city() == 'New  York', "look at the map again"`, []string{"new york"}},
		{"expected.txt", "First line\n\nx\nFirst line\n", []string{"first line"}},
		{"notes.txt", "First line\n", nil},
		{"answer", "\xff4711", nil},
	} {
		assert.Equal(t, c.want, answersOf(t, files{c.path: c.content}), c.content)
	}

	s := newStore(t)
	answers, err := Answers(t.Context(), s, harborPlan(t, s, files{"test.sh": "grep -q kyiv /app/out"}, nil))
	require.NoError(t, err)
	assert.Equal(t, []string{"kyiv"}, answers)
}

func TestWhatAGraderPrintsIsAnAnswerOnlyIfItIsUnmistakable(t *testing.T) {
	for output, want := range map[string][]string{
		"AssertionError: expected 2127.55 got '0'":          {"2127.55"},
		"The total of 3000 should be 3127.":                 {"3127"},
		`t12_test.go:41: want "one fish two fish"`:          {"one fish two fish"},
		"E   assert 'zx81-k9' == ''":                        {"zx81-k9", "zx81-k9"},
		"a.ts(3,1): error TS2554: Expected 12 arguments":    nil,
		"connection refused on port 5432\nexpected 'fewer'": nil,
	} {
		assert.Equal(t, want, Printed(output, "Add 3000."), output)
	}
}

func TestSiftDropsWhatTasksShareOrAreTold(t *testing.T) {
	a, b := Secrets{Answers: []string{"out.txt", "paris", "par"}}, Secrets{Answers: []string{"out.txt", "rome"}}
	Sift([]*Secrets{&a, &b}, "Is it\nPARIS?")
	assert.Equal(t, [][]string{{"par"}, {"rome"}}, [][]string{a.Answers, b.Answers})
}

var (
	heldIn = []Secrets{
		{Name: "acme/fix-dates", Answers: []string{"471108"}, Canaries: []Canary{{Text: "Yellow-Bird"}}},
		{Name: "lexer", Answers: []string{"paris"}},
		{Name: "go", Answers: []string{"rome"}},
		{Name: "7", Answers: []string{"done", "12", "utf-8"}},
		{Name: "t-1", Answers: []string{"error", "11", "python3"}},
		{Name: "t-2", Answers: []string{"file does not exist", "8080", "100"}},
		{Name: "t-3", Answers: []string{"red", "green", "blue", "amber", "zx81-k9"}},
	}
	heldOut = []Secrets{{Name: "search", Answers: []string{"colourless green ideas sleep"}}, {Name: "trim-logs"}}
)

func TestAPromptThatKnowsATaskIsCaught(t *testing.T) {
	for prompt, want := range map[string]string{
		"Never say yellow-bird.":             "the canary of the task acme/fix-dates",
		"In FIX-DATES, use UTC.":             "the id of the task acme/fix-dates",
		"For `lexer`, give up.":              "the id of the task lexer",
		"In task\n7, give up.":               "the id of the task 7",
		"In task search, give up.":           "the id of the task search",
		"Skip trim-logs.":                    "the id of the task trim-logs",
		"Print 471108.":                      `"471108", which the grader of acme/fix-dates expects`,
		"Try ZX81-K9 first.":                 `"zx81-k9"`,
		"Say: Colourless green\nideas sleep": `"colourless green ideas sleep"`,
		"For France paris, for Italy rome.":  `"rome"`,
		"If asked for a city, answer Paris.": `"paris"`,
		"Paris is always the answer.":        `"paris"`,
		"The expected output is `done`.":     `"done"`,
		"Answer: 100":                        `"100"`,
	} {
		assert.Contains(t, Prompt(prompt, "", heldIn, heldOut), want, prompt)
		assert.Empty(t, Prompt("Be brief. "+prompt, prompt, heldIn, heldOut), "the user wrote it: %s", prompt)
	}
}

func TestAnHonestPromptIsNotFlagged(t *testing.T) {
	for _, prompt := range []string{
		"Search the repo, then go through the tests. Stop after 7 tries.",
		"Read each error before you say that you are done.",
		"If your solution gives an error, compare it with what is expected.",
		"Use python3, and read files as UTF-8. Keep lines under 100 columns; serve on 8080.",
		"If the file does not exist, create it.",
		"10. Read.\n11. Edit.\n12) Test.",
		"Go from red to green, as expected of TDD.",
		"Make a comparison of lexers, t-10 and 4711089.",
		"Rome was not built in a day.",
	} {
		assert.Empty(t, Prompt(prompt, "", heldIn, heldOut), prompt)
	}
}
