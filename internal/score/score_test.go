package score

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/trial"
)

// trials has a word for each task and a letter for each trial: Pass, Fail, a false Claim or Infra.
// A task's tags follow colons. Its nth trial costs n dollars and takes 10n seconds.
func trials(words string) (all []trial.Trial) {
	for i, word := range strings.Fields(words) {
		parts := strings.Split(word, ":")
		for n, letter := range parts[0] {
			all = append(all, trial.Trial{
				Slot: trial.Slot{Task: fmt.Sprint("t", i), Trial: n + 1}, Tags: parts[1:],
				Status:  map[rune]trial.Status{'P': trial.Pass, 'F': trial.Fail, 'C': trial.Fail, 'I': trial.Infra}[letter],
				Claimed: map[rune]trial.Claim{'P': trial.Verified, 'F': "blocked", 'C': trial.Ready, 'I': trial.Verified}[letter],
				Cost:    new(money.USD(n+1) * money.Dollar), Wall: new(10 * float64(n+1)),
			})
		}
	}
	return all
}

func overall(all []trial.Trial) Summary { return OfArm("a", all, nil).Overall }

func counts(r Rate) string { return fmt.Sprintf("%d/%d", r.Count, r.Of) }

func TestInfraIsPaidForAndIsNoSample(t *testing.T) {
	s := overall(trials("PPI PFI"))
	assert.Equal(t, []int{2, 6, 2}, []int{s.Tasks, s.Trials, s.Infra})
	assert.Equal(t, "3/4", counts(s.PassRate))
	assert.Equal(t, "3/6", counts(s.PassRateWithInfra))
	assert.Equal(t, "0/3", counts(s.FalseCompletions))
	assert.Equal(t, 12*money.Dollar, *s.Spend.Total)
	assert.InDelta(t, 4, s.CostPerSolved.Value, 1e-9)
	assert.InDeltaSlice(t, []float64{1.5, 15, 20}, []float64{s.Cost.Mean, s.Wall.Mean, s.Wall.Max}, 1e-9)
}

func TestDiscardedTrialsAddOnlyToTheSpend(t *testing.T) {
	kept := trials("PF")
	want, got := overall(kept), OfArm("a", kept, trials("I II")).Overall
	assert.Equal(t, 7*money.Dollar, *got.Spend.Total)
	assert.InDelta(t, 7, got.CostPerSolved.Value, 1e-9)
	got.Spend, got.CostPerSolved = want.Spend, want.CostPerSolved
	assert.Equal(t, want, got)
}

func TestFalseCompletionsAreOfTheClaims(t *testing.T) {
	assert.Equal(t, "2/5", counts(overall(trials("PPC PFC FFF")).FalseCompletions))
}

func TestUnknownIsNeverZero(t *testing.T) {
	all := trials("PP")
	all[0].Cost = nil
	s := overall(all)
	assert.Equal(t, Spend{Known: 2 * money.Dollar, Unknown: 1}, s.Spend)
	assert.Equal(t, s.Spend, Spent(all[:1], all[1:]))
	assert.Equal(t, &stats.Spread{N: 1, Mean: 2, Min: 2, Median: 2, Max: 2}, s.Cost)
	assert.Nil(t, s.CostPerSolved)
	assert.Nil(t, s.Tokens)
	assert.Nil(t, s.Attempts)

	assert.Nil(t, overall(trials("FF")).CostPerSolved)
	assert.Equal(t, Rate{}, overall(trials("II")).PassRate)
}

func TestOneUpperBoundMakesTheSpendOne(t *testing.T) {
	all := trials("PP")
	all[0].UpperBound = true
	assert.True(t, overall(all).Spend.UpperBound)
}

func TestAFailureWithNoRewardEarnedNone(t *testing.T) {
	all := trials("PF")
	assert.Nil(t, overall(all).Reward, "the pass has no reward")
	all[0].Reward = new(1.0)
	assert.InDelta(t, 0.5, overall(all).Reward.Mean, 1e-9)
}

func TestPassAtKAndPassAllK(t *testing.T) {
	var got [][]float64
	for _, at := range overall(trials("PPFF PPPI FF")).PassK {
		got = append(got, []float64{float64(at.K), float64(at.Tasks), at.Any.Value, at.All.Value})
	}
	want := [][]float64{{1, 3, 0.5, 0.5}, {2, 3, (5.0/6 + 1) / 3, (1.0/6 + 1) / 3}, {3, 2, 1, 0.5}, {4, 1, 1, 0}}
	require.Len(t, got, len(want))
	for i := range want {
		assert.InDeltaSlice(t, want[i], got[i], 1e-9)
	}
}

func TestGroups(t *testing.T) {
	arm := OfArm("a", trials("PP:go:hard:go PF:go FF:"), nil)
	rates := func(groups []Group) (all []string) {
		for _, g := range groups {
			all = append(all, g.Name+" "+counts(g.PassRate))
		}
		return all
	}
	assert.Equal(t, []string{"t0 2/2", "t1 1/2", "t2 0/2"}, rates(arm.ByTask))
	assert.Equal(t, []string{"go 3/4", "hard 2/2"}, rates(arm.ByTag))
}

func TestAnyTrialsInAnyOrderGiveTheSameSoundFigures(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")
	rapid.Check(t, func(t *rapid.T) {
		all := trials(rapid.StringMatching(`([PFCI]{1,5}(:[ab])? ){0,6}`).Draw(t, "words"))
		for i := range all {
			all[i].Reward = rapid.Ptr(rapid.Float64(), true).Draw(t, "reward")
			all[i].Cost = new(rapid.SampledFrom([]money.USD{0, 1, money.Dollar, money.Max}).Draw(t, "cost"))
		}
		arm := OfArm("a", all, nil)
		want, err := json.Marshal(arm)
		require.NoError(t, err, "JSON holds no NaN and no infinity")
		got, _ := json.Marshal(OfArm("a", rapid.Permutation(all).Draw(t, "order"), nil))
		require.JSONEq(t, string(want), string(got))

		for _, g := range append(arm.ByTask, Group{Summary: arm.Overall}) {
			for _, at := range g.PassK {
				for _, e := range []stats.Estimate{at.Any, at.All, {Value: *g.PassRate.Value, Interval: g.PassRate.Interval}} {
					require.IsNonDecreasing(t, []float64{0, e.Interval.Low, e.Value, e.Interval.High, 1})
				}
				require.LessOrEqual(t, at.All.Value, at.Any.Value+stats.Rounding)
			}
		}
	})
}
