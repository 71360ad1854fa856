package scoreboard

import (
	"encoding/csv"
	"flag"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/score"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

var update = flag.Bool("update", false, "write testdata/table.txt again")

func sampleFile(t *testing.T) *results.File {
	f, err := results.Read("testdata/results.json")
	require.NoError(t, err)
	return f
}

func printed(t require.TestingT, write func(io.Writer, *results.File) error, f *results.File) string {
	var out strings.Builder
	require.NoError(t, write(&out, f))
	return out.String()
}

func TestTable(t *testing.T) {
	got := Table(sampleFile(t))
	if *update {
		require.NoError(t, os.WriteFile("testdata/table.txt", []byte(got), 0o644))
	}
	want, err := os.ReadFile("testdata/table.txt")
	require.NoError(t, err)
	assert.Equal(t, string(want), got)
}

func TestWhatWasNotMeasuredIsUnknown(t *testing.T) {
	f := results.Seal(results.Facts{Trials: []trial.Trial{{Slot: trial.Slot{Arm: "a", Task: "t", Trial: 1}, Status: trial.Pass}}})
	for _, label := range []string{"cost in all", "cost per solved task", "cost a trial", "attempts", "wall time", "tokens"} {
		assert.Regexp(t, "(?m)^"+label+" +unknown$", Table(f))
	}
	assert.Contains(t, printed(t, CSV, f), "\na,t,1,pass,,,false,,false,,,,,,,,\n")
	assert.Contains(t, printed(t, SummaryCSV, f), "\na,overall,,total_usd,,,,,1\n")
	assert.Empty(t, Table(results.Seal(results.Facts{})))
}

func TestCSV(t *testing.T) {
	f := sampleFile(t)
	rows := strings.Split(printed(t, CSV, f), "\n")
	assert.Len(t, rows, 1+len(f.Trials)+1)
	assert.Equal(t, `plain,fare,3,fail,0,verified,true,0.6,false,30000,3,90,0,go hard,fresh_sandbox,"the grader said ""no"", twice",`, rows[3])

	summary := printed(t, SummaryCSV, f)
	for _, row := range []string{"plain,overall,,total_usd,2.55,,,,9", `plain,tag,go,pass_rate,0\.8333.*,,6`, `plain,task,fare,attempts,2,0,4\.48\d+,1,3`, `plain,task,fare,pass\^2,0\.3333.*`} {
		assert.Regexp(t, "(?m)^"+row+"$", summary)
	}
}

func TestNamesAndReasonsStayText(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "100")
	formula := regexp.MustCompile(`(^|;)[\s"]*[=+@-]`)
	words := rapid.StringMatching(`([-=+@;,"a \t\r\n\x07\x{202e}]|\x1b\[2J){1,6}`)
	rapid.Check(t, func(t *rapid.T) {
		word := words.Draw(t, "word")
		one := trial.Trial{Slot: trial.Slot{Arm: word, Task: word, Trial: 1}, Status: trial.Pass, Claimed: trial.Claim(word), Tags: []string{word}, Reason: word, GradedIn: word, RunID: word}
		other := one
		other.Arm, other.Status = word+"2", trial.Fail
		f := results.Seal(results.Facts{PerTask: 2, Trials: []trial.Trial{one, other}})

		require.Equal(t, text.Inert(Table(f)), Table(f))
		for _, write := range []func(io.Writer, *results.File) error{CSV, SummaryCSV} {
			rows, err := csv.NewReader(strings.NewReader(printed(t, write, f))).ReadAll()
			require.NoError(t, err)
			for _, row := range rows {
				for _, cell := range row {
					require.False(t, formula.MatchString(cell) || strings.ContainsAny(cell, "\t\r\n\x1b"), "%q", cell)
				}
			}
		}
	})
}

func TestRoundingNeverMakesSomethingLookLikeNothingOrAll(t *testing.T) {
	assert.Equal(t, []string{"0%", "<1%", "67%", ">99%", "100%"}, []string{Percent(0), Percent(0.001), Percent(2.0 / 3), Percent(0.999), Percent(1)})
	assert.Equal(t, []string{"0s", "<1ms", "40ms", "12.5s", "3m20s"}, []string{Duration(0), Duration(1e-5), Duration(0.04), Duration(12.5), Duration(200)})
	assert.Equal(t, []string{"950", "1.0k", "1.0M"}, []string{Tokens(950), Tokens(999.7), Tokens(999_990)})
	assert.Equal(t, []string{"0.001", "1.33", "2"}, []string{Number(0.001), Number(4.0 / 3), Number(2)})
	assert.Equal(t, []string{"<$0.0001", "$0.41"}, []string{Money(1e-6), Money(0.41)})
}

func TestSpendSaysHowWellItIsKnown(t *testing.T) {
	assert.Equal(t, "at most $1.00", Spend(score.Spend{Total: new(money.Dollar), UpperBound: true}))
	assert.Equal(t, "unknown ($1.00 known)", Spend(score.Spend{Known: money.Dollar, Unknown: 1}))
}
