package results

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/trial"
)

func withTrials(rows string) string { return `{"version": 1, "trials": [` + rows + `]}` }

func TestATrialNeedsOnlyATaskAndAStatus(t *testing.T) {
	f, err := Read(saved(t, withTrials(`{"task": "a", "status": "pass"}, {"task": "a", "status": "fail"}`)))
	require.NoError(t, err)
	assert.Equal(t, []trial.Trial{
		{Slot: trial.Slot{Arm: "default", Task: "a", Trial: 1}, Status: trial.Pass},
		{Slot: trial.Slot{Arm: "default", Task: "a", Trial: 2}, Status: trial.Fail},
	}, f.Trials)
	assert.Nil(t, f.Cost)
	assert.Equal(t, 2, f.Summary[0].Overall.PassRate.Of)
}

func TestOtherSpellingsGiveTheSameTrial(t *testing.T) {
	row := func(rest string) string { return withTrials(`{"task": "é", "cost_usd": 0.25, ` + rest + `}`) }
	usual := row(`"status": "pass", "claimed": "ready", "attempts": 2, "tokens": 1000`)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(usual)
	require.NoError(t, err)
	for _, contents := range []string{
		usual, "\ufeff" + usual + "\r\n", utf16,
		row(`"Status": " PASS", "claimed": "Ready", "attempts": 2.0, "tokens": 1e3, "trial": 1.0, "colour": "red"`),
		row(`"status": "pass", "claimed": true, "attempts": 2, "tokens": {"input": 900, "output": 100}`),
		row(`"status": "pass", "claimed": true, "attempts": 2, "tokens": {"input": 900, "output": 100, "total": 1000}`),
	} {
		f, err := Read(saved(t, contents))
		require.NoError(t, err, contents)
		assert.Equal(t, []trial.Trial{{
			Slot: trial.Slot{Arm: "default", Task: "é", Trial: 1}, Status: trial.Pass, Claimed: trial.Ready,
			Cost: new(money.Dollar / 4), Attempts: new(2), Tokens: new(int64(1000)),
		}}, f.Trials, contents)
	}
}

func TestReadNeverBelievesTheWrittenFigures(t *testing.T) {
	f, err := Read(saved(t, `{"version": 1, "cost_usd": 0, "summary": "all passed", "trials": [{"task": "a", "status": "fail", "cost_usd": 2}]}`))
	require.NoError(t, err)
	assert.Equal(t, 2*money.Dollar, *f.Cost)
	assert.Zero(t, f.Summary[0].Overall.PassRate.Count)
}

func TestATaskWithFewerTrialsThanMostIsMissingSome(t *testing.T) {
	const a, b, c = `{"task": "a", "status": "pass"}`, `{"task": "b", "status": "pass"}`, `{"task": "c", "status": "pass"}`
	for rows, want := range map[string]string{
		a + "," + a + "," + b + "," + b + "," + c: "[{default c 2}]",
		a + "," + a + "," + b + "," + c:           "[]",
	} {
		f, err := Read(saved(t, withTrials(rows)))
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(f.Missing))
	}
}

func TestABadFileNamesTheCause(t *testing.T) {
	row := func(rest string) string { return withTrials(`{"task": "a", "status": "pass", ` + rest + `}`) }
	for contents, want := range map[string]string{
		``:                             "line 1 is not JSON",
		"{\n\"version\": 1,\n}":        "line 3 is not JSON",
		`[]`:                           "it must be an object",
		`{"trials": []}`:               `needs "version": 1`,
		`{"version": 1}`:               `a list of "trials"`,
		`{"version": 2, "trials": {}}`: "version 1, not 2",
		`{"version": 1, "trials": {}}`: "trials must be a list",

		`{"version": 1, "trials": [], "corpus_hash": 7}`:                        ": corpus_hash must be text",
		`{"version": 1, "trials": [], "tasks": [{"name": "a"}, {"name": "a"}]}`: `tasks has "a" twice`,
		`{"version": 1, "trials": [], "arms": [{"name": "a"}, {"name": "a"}]}`:  `arms has "a" twice`,

		`{"version": 1, "trials": [], "trials_per_task": 2.5}`: "trials_per_task must be a whole number",

		`{"version": 1.0, "trials": [], "trials_per_task": 9e5, "arms": [{}], "tasks": [{"name": "a"}, {"name": "b"}]}`: "more than 1000000 trials",

		withTrials(`null`):                                  `trials[0]: a trial needs the name of its "task"`,
		withTrials(`{"task": "a"}`):                         "status must be pass, fail or infra",
		withTrials(`{"task": "a", "status": "cut"}`):        `not "cut"`,
		row(`"cost_usd": -1`):                               "cost_usd must be from 0 to 1000000",
		row(`"cost_usd": "0.4"`):                            "cost_usd must be a number",
		row(`"wall_s": 1e999`):                              "wall_s must be a number",
		row(`"attempts": 1.5`):                              "attempts must be a whole number",
		row(`"tokens": "many"`):                             "tokens must be a number",
		row(`"tags": "go"`):                                 "tags must be a list",
		row(`"claimed": 1`):                                 "claimed must be text",
		row(`"trial": 2}, {"task": "a", "status": "fail" `): `trials[0] and trials[1] are both trial 2 of "a"`,
	} {
		_, err := Read(saved(t, contents))
		assert.True(t, fault.IsBadInput(err), contents)
		require.ErrorContains(t, err, want, contents)
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent.json")} {
		_, err := Read(path)
		assert.True(t, fault.IsBadInput(err), path)
		assert.ErrorContains(t, err, path)
	}
}
