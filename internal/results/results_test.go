package results

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/trial"
)

var update = flag.Bool("update", false, "write testdata/sealed.json again")

// facts has three passes of each of three tasks for each arm. Each arm costs half the one before.
func facts(arms ...string) Facts {
	f := Facts{
		Product: "v1.0.0", Stop: Finished, PerTask: 3, Conditions: map[string]string{"isolate": "false"},
		Prices: map[string]price.Price{"a/small": {Rates: price.Rates{Input: 1, Output: 5}}},
		Tasks:  []Task{{"fare", Repo, []string{"go"}, "1"}, {"hello", Harbor, nil, "2"}, {"sort", Repo, nil, "3"}},
	}
	for i, arm := range arms {
		f.Arms = append(f.Arms, Arm{Name: arm, Agent: "builtin", Model: "a/small", Setup: json.RawMessage(`{"attempts": 2, "rungs": 1}`)})
		for n := range 9 {
			f.Trials = append(f.Trials, trial.Trial{
				Slot: trial.Slot{Arm: arm, Task: f.Tasks[n/3].Name, Trial: n%3 + 1}, Status: trial.Pass, Claimed: trial.Verified,
				Reward: new(1.0), Cost: new(money.Dollar >> i), Tokens: new(int64(1000)), Attempts: new(1), Wall: new(10.5),
			})
		}
	}
	return f
}

func saved(t *testing.T, contents string) string {
	path := filepath.Join(t.TempDir(), "results.json")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func written(t *testing.T, f Facts) string {
	path := saved(t, "")
	require.NoError(t, Seal(f).Write(path))
	return path
}

func TestEachLaterArmIsComparedWithTheFirst(t *testing.T) {
	var got []string
	for _, c := range Seal(facts("plain", "terse", "bare")).Comparisons {
		got = append(got, fmt.Sprint(c.Old.Name, " ", c.New.Name, " ", c.Verdict, " ", c.Metrics[0].Amount()))
	}
	assert.Equal(t, []string{"plain terse ship -50%", "plain bare ship -75%"}, got)
}

func TestARunThatStoppedSaysWhatIsMissingAndWhatItSpent(t *testing.T) {
	f := facts("plain", "terse")
	f.Trials, f.Discarded = f.Trials[:14], f.Trials[14:15]
	f.Discarded[0].Status = trial.Cut
	sealed := Seal(f)
	assert.Equal(t, "[{terse hello 3} {terse sort 1} {terse sort 2} {terse sort 3}]", fmt.Sprint(sealed.Missing))
	assert.Equal(t, 12*money.Dollar, *sealed.Cost)
	assert.Equal(t, ship.Inconclusive, sealed.Comparisons[0].Verdict)
	assert.Equal(t, "go", sealed.Summary[0].ByTag[0].Name, "a trial has its task's tags")
}

func TestEachHashCoversItsOwnFacts(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Facts)
		want string
	}{
		"a task":      {func(f *Facts) { f.Tasks[0].Hash = "x" }, "corpus_hash"},
		"a condition": {func(f *Facts) { f.Conditions["isolate"] = "true" }, "corpus_hash"},
		"a price":     {func(f *Facts) { f.Prices["a/small"] = price.Price{} }, "prices_hash"},
		"a prompt":    {func(f *Facts) { f.Arms[0].Prompt = "Be brief." }, "prompt_hash"},
		"a model":     {func(f *Facts) { f.Arms[0].Model = "a/large" }, "setup_hash"},
		"a limit":     {func(f *Facts) { f.Arms[0].Setup = json.RawMessage(`{"attempts": 3, "rungs": 1}`) }, "setup_hash"},
		"a trial":     {func(f *Facts) { f.Trials[8].Reason = "x" }, "trials_hash"},
		"a discard":   {func(f *Facts) { f.Discarded = f.Trials[:1] }, "trials_hash"},
		"key order":   {func(f *Facts) { f.Arms[0].Setup = json.RawMessage(`{"rungs":1,"attempts":2.0}`) }, ""},
		"task order":  {func(f *Facts) { f.Tasks[0], f.Tasks[2] = f.Tasks[2], f.Tasks[0] }, ""},
	} {
		f := facts("plain")
		c.edit(&f)
		before, after := plain(Seal(facts("plain")).Hashes).(map[string]any), plain(Seal(f).Hashes).(map[string]any)
		assert.Equal(t, c.want, strings.Join(unlike(before, after), " "), name)
	}
}

func TestWhateverIsSealedReadsBackAndVerifies(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40")
	path := saved(t, "")
	rapid.Check(t, func(t *rapid.T) {
		f := facts("plain", "Terse <&>")
		for i := range f.Trials {
			one := &f.Trials[i]
			one.Status = rapid.SampledFrom([]trial.Status{trial.Pass, trial.Fail, trial.Infra}).Draw(t, "status")
			one.Cost = (*money.USD)(rapid.Ptr(rapid.Int64Range(0, int64(money.Max)), true).Draw(t, "cost"))
			one.Reward, one.Wall = rapid.Ptr(rapid.Float64(), true).Draw(t, "reward"), new(rapid.Float64Range(0, 1e6).Draw(t, "wall"))
			one.Reason, one.Tags = rapid.String().Draw(t, "reason"), rapid.SliceOfN(rapid.StringN(0, 2, -1), 0, 1).Draw(t, "tags")
			one.StartedAt = time.Unix(1e9, rapid.Int64Range(0, 1e17).Draw(t, "time")).In(time.FixedZone("", 3600))
		}
		kept := rapid.IntRange(0, len(f.Trials)).Draw(t, "kept")
		f.Trials, f.Discarded = f.Trials[:kept], f.Trials[kept:]
		want := Seal(f)
		f.Trials, f.Discarded = rapid.Permutation(f.Trials).Draw(t, "trials"), rapid.Permutation(f.Discarded).Draw(t, "discarded")
		require.NoError(t, Seal(f).Write(path))

		got, err := Read(path)
		require.NoError(t, err)
		require.Equal(t, plain(want), plain(got))
		found, err := Verify(path)
		require.NoError(t, err)
		require.Empty(t, found)
	})
}

// A change to a hash or a figure makes every file that users have kept invalid.
func TestAFileThatWasSealedEarlierStillVerifies(t *testing.T) {
	if *update {
		data, _ := json.Marshal(Seal(facts("plain", "terse")))
		require.NoError(t, os.WriteFile("testdata/sealed.json", append(data, '\n'), 0o644))
	}
	found, err := Verify("testdata/sealed.json")
	require.NoError(t, err)
	assert.Empty(t, found)
}

func TestVerifyFindsEdits(t *testing.T) {
	data, err := os.ReadFile(written(t, facts("plain", "terse")))
	require.NoError(t, err)
	for _, c := range []struct{ from, to, path string }{
		{`"status": "pass"`, `"status": "fail"`, "trials_hash"},
		{`"status": "pass"`, `"status": "fail"`, "summary[0].overall.pass_rate.count"},
		{`"wall_s": 10.5`, `"wall_s": 10.50001`, "trials_hash"},
		{`"hash": "1"`, `"hash": "9"`, "corpus_hash"},
		{`"output": 5`, `"output": 4`, "prices_hash"},
		{`"system_prompt": ""`, `"system_prompt": "x"`, "prompt_hash"},
		{`"rungs": 1`, `"rungs": 2`, "setup_hash"},
		{`"trials_per_task": 3`, `"trials_per_task": 4`, "missing"},
		{`"cost_usd": 13.5`, `"cost_usd": 1.35`, "cost_usd"},
		{`"verdict": "ship"`, `"verdict": "regression"`, "comparisons[0].verdict"},
		{`"verdict": "ship"`, `"verdict": "ship", "approved": true`, "comparisons[0].approved"},
		{`"trials_needed": null,`, ``, "comparisons[0].trials_needed"},
		{`"summary"`, `"summery"`, "summary"},
	} {
		found, err := Verify(saved(t, strings.Replace(string(data), c.from, c.to, 1)))
		require.NoError(t, err)
		var paths []string
		for _, d := range found {
			paths = append(paths, d.Path)
		}
		assert.Contains(t, paths, c.path, c.to)
	}

	reordered, _ := json.Marshal(plain(json.RawMessage(data)))
	for _, same := range []string{string(reordered), "\ufeff" + strings.ReplaceAll(string(data), "\n", "\r\n")} {
		found, err := Verify(saved(t, same))
		require.NoError(t, err)
		assert.Empty(t, found)
	}
}
