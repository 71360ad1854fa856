package harbor

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

type rewards = map[string]float64

func regular(name, content string) tree.File {
	return tree.File{Path: name, Mode: tree.Regular, Content: []byte(content)}
}

func TestRewardFiles(t *testing.T) {
	for name, cases := range map[string]map[string]rewards{
		"reward.txt": {
			"1": {"reward": 1}, "\t 0.5\r\n": {"reward": 0.5}, "-2e1": {"reward": -20}, "1_0": {"reward": 10}, ".5": {"reward": 0.5},
			"": nil, "\n": nil, "nan": nil, "inf": nil, "1e999": nil, "0x1p0": nil, "1\n1": nil, "0,5": nil, "true": nil, "\ufeff1": nil,
			"1" + strings.Repeat(" ", maxRewardBytes): nil,
		},
		"reward.json": {
			`{"reward": 1, "style": 0.25}`: {"reward": 1, "style": 0.25}, `{"a": true, "b": false}`: {"a": 1, "b": 0}, "{}": {},
			"": nil, "1": nil, "null": nil, `{"a": "1"}`: nil, `{"a": null}`: nil, `{"a": {"b": 1}}`: nil, `{"a": NaN}`: nil, `{"a": 1e999}`: nil,
		},
	} {
		for content, want := range cases {
			got, mishap := ReadRewards(tree.Files{regular(name, content)})
			assert.Equal(t, want, got, "%s: %.20q", name, content)
			assert.Equal(t, want == nil, mishap == trial.BadReward, "%s: %.20q", name, content)
		}
	}
}

func TestTheTextFileNeverStandsInForTheJSON(t *testing.T) {
	text := regular("reward.txt", "1")
	got, _ := ReadRewards(tree.Files{regular("reward.json", `{"reward": 0}`), text})
	assert.Equal(t, rewards{"reward": 0}, got)
	for _, json := range []tree.File{
		regular("reward.json", "{"), regular("reward.json/a", ""), {Path: "reward.json", Mode: tree.Folder},
		{Path: "reward.json", Mode: tree.Link, Content: []byte(`{"reward": 1}`)},
	} {
		got, mishap := ReadRewards(tree.Files{json, text})
		assert.Nil(t, got)
		assert.NotEmpty(t, mishap)
	}
	_, mishap := ReadRewards(tree.Files{regular("test-stdout.txt", "1")})
	assert.Equal(t, trial.NoReward, mishap)
}

func TestOneNumberAndOneVerdict(t *testing.T) {
	for _, c := range []struct {
		rewards rewards
		reward  float64
		passes  bool
	}{
		{rewards{"reward": 1, "style": 0}, 1, true},
		{rewards{"reward": 0.99}, 0.99, false},
		{rewards{"a": 1, "b": 1}, 1, true},
		{rewards{"a": 2, "b": 0}, 1, false},
		{rewards{}, 0, false},
	} {
		reward, known := Reward(c.rewards)
		assert.InDelta(t, c.reward, reward, 0, "%v", c.rewards)
		assert.Equal(t, len(c.rewards) > 0, known, "%v", c.rewards)
		assert.Equal(t, c.passes, Passes(c.rewards), "%v", c.rewards)
	}
}

func TestATrialsRewardsComeFromItsSteps(t *testing.T) {
	steps := []rewards{{"reward": 1, "style": 1}, nil, {"reward": 0.5}}
	assert.Equal(t, rewards{"reward": 0.75, "style": 0.5}, (&Task{}).Rewards(steps))
	assert.Equal(t, rewards{"reward": 0.5}, (&Task{Final: true}).Rewards(steps))
	assert.Nil(t, (&Task{Final: true}).Rewards(steps[:2]))
	assert.Nil(t, (&Task{Final: true}).Rewards(nil))
}

func TestAStepClearsEachOfItsMinimums(t *testing.T) {
	step := Step{MinReward: rewards{"reward": 0.5, "style": 0}}
	assert.True(t, step.Clears(rewards{"reward": 0.5, "style": 0}))
	assert.False(t, step.Clears(rewards{"reward": 0.4, "style": 1}))
	assert.False(t, step.Clears(rewards{"reward": 1}))
	assert.True(t, Step{}.Clears(nil))
}

func TestAMeanIsFiniteAndTakesNoNoteOfOrder(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64(), rapid.Just(math.MaxFloat64)), 1, 20).Draw(rt, "values")
		got := mean(values, len(values))
		require.False(rt, math.IsInf(got, 0) || math.IsNaN(got))
		require.InDelta(rt, got, mean(slices.Sorted(slices.Values(values)), len(values)), 0)
	})
}
