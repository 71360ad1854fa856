package ship

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/trial"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50")
	m.Run()
}

// side has a word for each task and a letter for each trial: Pass, Fail, Infra or Missing. Tasks
// past the last word have PPP, up to ten. Each is tagged with what follows a colon.
func side(dollars float64, words string) (s Side) {
	tasks := strings.Fields(words)
	tasks = append(tasks, slices.Repeat([]string{"PPP"}, max(10-len(tasks), 0))...)
	for i, word := range tasks {
		parts := strings.Split(word, ":")
		for n, letter := range parts[0] {
			slot := trial.Slot{Task: fmt.Sprint("t", i), Trial: n + 1}
			if letter == 'M' {
				s.Missing = append(s.Missing, slot)
				continue
			}
			s.Trials = append(s.Trials, trial.Trial{
				Slot: slot, Status: map[rune]trial.Status{'P': trial.Pass, 'F': trial.Fail, 'I': trial.Infra}[letter], Tags: parts[1:],
				Cost: new(money.FromDollars(dollars * float64(i+1) * (1 + float64(n%3)/100))), Attempts: new(1), Wall: new(10.0),
			})
		}
	}
	return s
}

func (s Side) with(edit func(i int, t *trial.Trial)) Side {
	s.Trials = slices.Clone(s.Trials)
	for i := range s.Trials {
		edit(i, &s.Trials[i])
	}
	return s
}

func times(n int, word string) string { return strings.Repeat(word+" ", n) }

func TestVerdicts(t *testing.T) {
	base, rose := side(1, ""), Options{Metric: PassRate}
	first := func(edit func(*trial.Trial)) func(int, *trial.Trial) {
		return func(i int, t *trial.Trial) {
			if i == 0 {
				edit(t)
			}
		}
	}
	noCost, bounded := first(func(t *trial.Trial) { t.Cost = nil }), func(_ int, t *trial.Trial) { t.UpperBound = true }
	slower := func(_ int, t *trial.Trial) { t.Wall = new(20.0) }
	for name, c := range map[string]struct {
		before, after Side
		Options
		want   Verdict
		reason string
	}{
		"the same":               {base, base, Options{}, NoEffect, "none of cost"},
		"cheaper":                {base, side(0.75, ""), Options{}, Ship, "cost fell by 25%, beyond noise, and the pass rate is no lower"},
		"dearer":                 {base, side(2, ""), Options{}, NoEffect, "cost rose by 100%"},
		"cheaper and slower":     {base, side(0.5, "").with(slower), Options{}, Ship, "but wall time rose by 100%"},
		"faster":                 {base.with(slower), base, Options{}, Ship, "wall time fell by 50%"},
		"fewer attempts":         {base.with(func(_ int, t *trial.Trial) { t.Attempts = new(3) }), base, Options{}, Ship, "attempts fell by 2.00"},
		"free":                   {base, side(0, ""), Options{}, Ship, "cost fell to zero"},
		"no longer free":         {side(0, ""), base, Options{}, NoEffect, "cost rose from zero"},
		"both free":              {side(0, ""), side(0, ""), Options{}, NoEffect, "none of cost"},
		"not the metric asked":   {base, side(0.5, ""), Options{Metric: WallTime}, NoEffect, "wall time did not improve"},
		"a new cost is unknown":  {base, side(0.5, "").with(noCost), Options{}, NoEffect, "none of cost"},
		"an old cost is unknown": {base.with(noCost), side(0.5, ""), Options{}, NoEffect, "none of cost"},
		"old costs are bounds":   {base.with(bounded), side(0.5, ""), Options{}, NoEffect, "none of cost"},
		"new costs are bounds":   {base, side(0.5, "").with(bounded), Options{}, Ship, "cost fell"},

		"one more failure":         {base, side(0.5, "PPF"), Options{}, Inconclusive, "lower, but within noise: -3.3 points"},
		"within the margin":        {base, side(0.5, "PPF PPF PPF"), Options{Margin: 0.1}, Ship, "drop of 10.0 points is within the margin"},
		"past the margin":          {base, side(0.5, "PPF PPF PPF"), Options{Margin: 0.09}, Inconclusive, "within noise"},
		"a margin is no gain":      {base, side(1, "PPF"), Options{Margin: 0.1}, NoEffect, "none of cost"},
		"many more failures":       {base, side(0.1, times(6, "PPF")), Options{}, Regression, "the pass rate fell beyond noise: -20.0 points"},
		"a real drop, tolerated":   {base, side(0.1, times(6, "PPF")), Options{Margin: 0.2}, Ship, "within the margin"},
		"a tag falls, others rise": {side(1, "PPP:go PPP:go FFF FFF"), side(0.5, "FFF FFF"), Options{}, Regression, "tag go fell"},
		"a small tag falls":        {side(1, "PPP:go FFF"), side(0.5, "FFF"), Options{}, Inconclusive, "tag go is lower"},
		"a tag wobbles":            {side(1, "PPP:go PPF"), side(0.5, "PPF"), Options{}, Ship, "cost fell"},

		"passes rose":              {side(1, times(6, "PFF")), side(2, ""), rose, Ship, "the pass rate rose by 40.0 points, beyond noise; but cost rose"},
		"passes rose, unasked":     {side(1, times(6, "PFF")), base, Options{}, NoEffect, "none of cost"},
		"passes rose within noise": {side(1, "PFF"), side(0.5, ""), rose, NoEffect, "the pass rate did not improve"},

		"infra may hide a failure": {base, side(0.5, "PPI"), Options{}, Inconclusive, "if infra and missing trials are failures"},
		"so may a missing trial":   {base, side(0.5, "PPM"), Options{}, Inconclusive, "if infra and missing trials are failures"},
		"infra within the margin":  {base, side(0.5, "PPI"), Options{Margin: 0.05}, Ship, "cost fell"},
		"infra is no regression":   {base, side(1, times(10, "IPI")), Options{}, NoEffect, "none of cost"},
		"old infra hides no drop":  {side(1, "PII"), side(0.5, "PPF"), Options{}, Inconclusive, "within noise"},
		"old infra is no rise":     {side(1, times(10, "PII")), base, rose, NoEffect, "did not improve"},
		"new infra is no rise":     {side(1, times(10, "PFFFF")), side(1, times(10, "PIIII")), rose, Inconclusive, "if infra and missing"},
		"a task is all infra":      {base, side(0.5, "III"), Options{Margin: 0.5}, Inconclusive, "only one side has a scored trial of t0"},
		"on the old side":          {side(1, "III"), side(0.5, "FFF"), Options{}, Inconclusive, "only one side"},
		"on both sides":            {side(1, "III"), side(0.5, "III"), Options{}, Ship, "cost fell"},
		"half the tasks never ran": {side(1, times(5, "MMM")), side(0.5, times(5, "MMM")), Options{}, Inconclusive, "5 of 10 tasks"},
		"nothing":                  {Side{}, Side{}, Options{}, Inconclusive, "0 of 0 tasks"},

		"more trials of cheap and easy tasks": {
			side(1, times(5, "PPP")+times(5, "FFFFFFFFF")), side(1, times(5, "PPPPPPPPP")+times(5, "FFF")), Options{}, NoEffect, "none of cost",
		},
	} {
		got := Compare(c.before, c.after, c.Options)
		assert.Equal(t, c.want, got.Verdict, name)
		assert.Contains(t, got.Reason, c.reason, name)
		assert.Equal(t, strings.Contains(got.Reason, "within noise"), got.TrialsNeeded != nil, name)
	}
}

func TestTagsShareTheirAlpha(t *testing.T) {
	alpha := func(before, after string) float64 {
		return Compare(side(1, before), side(1, after), Options{}).Tags[0].Alpha
	}
	assert.InDelta(t, 0.0125, alpha("PPP:a PPP:a PPP:b PPP:b", times(4, "FFF")), 1e-12)
	assert.InDelta(t, 0.025, alpha("PPP:a:b PPP:a:b", "FFF FFF"), 1e-12, "the same tasks are one test")
	assert.InDelta(t, 0.025, alpha("PPP:a PPP:a PPP:b PPP:c", "FFF FFF"), 1e-12, "b and c can show nothing")
}

func TestThinDataSaysHowMuchIsEnough(t *testing.T) {
	cost := func(tasks int, word string) Effect {
		before, after := side(1, times(tasks, word)), side(0.5, times(tasks, word))
		before.Trials, after.Trials = before.Trials[:tasks*len(word)], after.Trials[:tasks*len(word)]
		return Compare(before, after, Options{}).Metrics[0]
	}
	for _, thin := range []Effect{cost(1, "PPPP"), cost(6, "P")} {
		assert.Equal(t, WithinNoise, thin.Finding)
		assert.Contains(t, thin.Note, "2 tasks of 3 trials, 7 tasks of 1, or 1 task of 5")
	}
	for _, enough := range []Effect{cost(2, "PPP"), cost(7, "P"), cost(1, "PPPPP")} {
		assert.Equal(t, Better, enough.Finding)
		assert.Empty(t, enough.Note)
	}
}

func TestATypicalSavingThatCostsMoreInAllSaysSo(t *testing.T) {
	after := side(0.5, "").with(func(i int, t *trial.Trial) {
		if i == 0 {
			t.Cost = new(200 * money.Dollar)
		}
	})
	assert.Contains(t, Compare(side(1, ""), after, Options{}).Metrics[0].Note, "the mean is worse")
}

func anySide(t *rapid.T) Side {
	number := rapid.Ptr(rapid.OneOf(rapid.Float64Range(0, 1e6), rapid.Just(0.0), rapid.Just(5e-324)), rapid.Bool().Draw(t, "unknowns"))
	words := rapid.StringMatching(`([PPPFIM]{1,4}(:[ab])? ){1,10}`).Draw(t, "words")
	return side(1, words).with(func(_ int, one *trial.Trial) {
		if one.Wall, one.Cost = number.Draw(t, "wall"), nil; one.Wall != nil {
			one.Cost = new(money.FromDollars(*one.Wall))
		}
		one.Attempts, one.UpperBound = new(rapid.IntRange(0, 5).Draw(t, "attempts")), rapid.IntRange(0, 9).Draw(t, "bound") == 9
	})
}

var anyOptions = rapid.SampledFrom([]Options{{}, {Margin: 0.2}, {Metric: PassRate}, {Metric: Cost}})

func TestNothingBeatsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anySide(t).with(func(_ int, t *trial.Trial) { t.UpperBound = false })
		c := Compare(s, s, anyOptions.Draw(t, "options"))
		require.NotContains(t, []Verdict{Ship, Regression}, c.Verdict)
		require.Nil(t, c.TrialsNeeded)
	})
}

func TestOrderNeverMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, o := anySide(t), anySide(t), anyOptions.Draw(t, "options")
		want, err := json.Marshal(Compare(a, b, o))
		require.NoError(t, err)
		a.Trials, b.Trials = rapid.Permutation(a.Trials).Draw(t, "a"), rapid.Permutation(b.Trials).Draw(t, "b")
		got, _ := json.Marshal(Compare(a, b, o))
		require.Equal(t, string(want), string(got))
	})
}

func TestLosingAFailureNeverHelpsACandidateShip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`([PF]{3} ){3}`)
		before, after := side(1, words.Draw(t, "old")), words.Draw(t, "new")
		hidden := strings.Replace(after, "F", rapid.SampledFrom([]string{"I", "M"}).Draw(t, "as"), rapid.IntRange(1, 9).Draw(t, "n"))
		if Compare(before, side(0.5, hidden), Options{}).Verdict == Ship {
			require.Equal(t, Ship, Compare(before, side(0.5, after), Options{}).Verdict)
		}
	})
}
