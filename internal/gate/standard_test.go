package gate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/witness"
)

// saw makes a run from words such as +a (passed), -a (failed), ~a (skipped), ?a (passed with no witness),
// !a (could not load) and ... (no closing record). A test's family is its first letter.
func saw(code int, words string) Result {
	r := Result{Code: code, Account: witness.Account{Runners: []string{witness.Pytest}}}
	for word := range strings.FieldsSeq(words) {
		t := witness.Test{Name: word[1:], Runner: witness.Pytest, Unit: "test_a.py", Family: word[1:2], Outcome: witness.Passed, Witness: witness.Silent}
		switch word[0] {
		case '!':
			r.Account.Broken = append(r.Account.Broken, word[1:])
			continue
		case '.':
			r.Account.Unclosed = []string{witness.Pytest}
			continue
		case '+':
			t.Witness = witness.Heard
		case '-':
			t.Outcome = witness.Failed
		case '~':
			t.Outcome = witness.Skipped
		}
		r.Account.Tests = append(r.Account.Tests, t)
	}
	return r
}

func TestEveryTestIsAccountedFor(t *testing.T) {
	const blocks, doubts, notes = evidence.Blocking, evidence.Doubt, evidence.Note
	base := saw(1, "-a +b1 ~c")
	for name, c := range map[string]struct {
		base, now              Result
		target, suite, lenient evidence.Weight // lenient is a target whose tests were edited
	}{
		"all pass":                    {base, saw(0, "+a +b1 ~c"), "", "", ""},
		"the old failure remains":     {base, saw(1, "-a +b1 ~c"), blocks, notes, blocks},
		"it is hidden by the exit":    {base, saw(0, "-a +b1 ~c"), blocks, "", blocks},
		"another fails":               {base, saw(1, "+a -b1 ~c"), blocks, blocks, blocks},
		"a new one fails":             {base, saw(1, "-a +b1 -d"), blocks, blocks, blocks},
		"the failure is skipped":      {base, saw(0, "~a +b1 ~c"), blocks, blocks, doubts},
		"a pass is gone":              {base, saw(0, "+a +d"), blocks, blocks, doubts},
		"a pass has a computed name":  {base, saw(0, "+a +b2"), "", "", ""},
		"the failure has another":     {base, saw(0, "+a2 +b1"), doubts, "", doubts},
		"no test":                     {base, saw(0, ""), blocks, blocks, blocks},
		"no runner":                   {base, Result{}, blocks, blocks, blocks},
		"no closing record":           {base, saw(0, "+a +b1 ..."), blocks, blocks, blocks},
		"a file that now loads":       {saw(2, "!test_a.py"), saw(0, "+a"), "", "", ""},
		"and gives no test":           {saw(2, "!test_b.py +a"), saw(0, "+a"), blocks, "", doubts},
		"and has a failure":           {saw(2, "!test_a.py"), saw(1, "+a -b"), blocks, notes, blocks},
		"the base crashed before it":  {saw(2, "-a ..."), saw(1, "+a -b"), blocks, doubts, blocks},
		"something else fails, again": {base, saw(1, "+a +b1"), blocks, doubts, blocks},
	} {
		assert.Equal(t, c.target, standard{base: c.base, target: true}.assess(c.now).weight, "target: %s", name)
		assert.Equal(t, c.suite, standard{base: c.base}.assess(c.now).weight, "suite: %s", name)
		assert.Equal(t, c.lenient, standard{base: c.base, target: true, lenient: true}.assess(c.now).weight, "lenient: %s", name)
	}
}

func printed(code int, output string) Result {
	return Result{Code: code, Report: diagnostic.Read([]byte(output))}
}

func TestWithNoHookAFailingSuiteIsExcusedOnlyByItsOutput(t *testing.T) {
	const a, b = "FAILED t.py::a\n", "FAILED t.py::b\n"
	both := printed(1, a+b+"2 failed, 3 passed in 1s")
	for name, c := range map[string]struct {
		base, now Result
		want      evidence.Weight
	}{
		"all pass":                  {both, printed(0, "5 passed in 1s"), ""},
		"an old failure remains":    {both, printed(1, b+"1 failed, 4 passed in 1s"), evidence.Note},
		"a new failure":             {both, printed(1, "FAILED t.py::c\n1 failed, 4 passed in 1s"), evidence.Blocking},
		"tests have gone":           {both, printed(1, b+"1 failed, 1 passed in 1s"), evidence.Blocking},
		"the failures were skipped": {both, printed(0, "3 passed, 2 skipped in 1s"), evidence.Blocking},
		"one fixed and one skipped": {both, printed(0, "4 passed, 1 skipped in 1s"), evidence.Blocking},
		"an early exit":             {both, printed(0, ".."), evidence.Blocking},
		"a crash":                   {both, printed(139, b), evidence.Blocking},
		"it passed on the base":     {printed(0, ""), printed(1, ""), evidence.Blocking},
		"unreadable both times":     {printed(1, "no"), printed(1, "no"), evidence.Doubt},
		"it stops at a failure":     {printed(1, a+"!!! stopping after 1 failures !!!\n1 failed in 1s"), printed(1, a+"!!! stopping after 1 failures !!!\n1 failed in 1s"), evidence.Doubt},
	} {
		assert.Equal(t, c.want, standard{base: c.base}.assess(c.now).weight, name)
	}
}

func TestAPassWithNoWitnessIsVoid(t *testing.T) {
	for _, c := range []struct {
		base, now string
		void      []string
	}{
		{"-a +b", "+a +b", nil},
		{"-a +b", "?a ?b", []string{"a", "b"}},
		{"!test_a.py", "?a", []string{"a"}},
		{"-a +b ?c", "?a +b ?c", []string{"a"}},
		{"-a ?b", "?a ?b", nil}, // no witness works in this project
	} {
		void, _ := voidPasses(saw(1, c.base), saw(0, c.now))
		assert.Equal(t, c.void, void, c)
	}
}
