package contract

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHealSeatsAReviewerOfBehaviour(t *testing.T) {
	const commands = "ladder: [{agent: command, run: work}]\n"
	for text, want := range map[string][]string{
		"":                                     {"behaviour "},
		commands:                               {"behaviour work"},
		commands + "review: false":             nil,
		"review: true":                         {"correctness ", "security ", "maintainer ", "behaviour "},
		"review: [{name: Behaviour}]":          {"behaviour "},
		"review: [{agent: command, run: see}]": {"correctness see", "behaviour see"},
	} {
		c, err := read(t, "recipe: Heal\n"+text)
		require.NoError(t, err)
		require.NoError(t, c.Override(Flags{}))
		var seats []string
		for _, seat := range c.Review.Seats() {
			seats = append(seats, seat.Name+" "+seat.Run)
		}
		assert.Equal(t, want, seats, text)
	}
}

func TestARecipeNeedsItsWork(t *testing.T) {
	for text, want := range map[string]string{
		"recipe: repair":                           "there is no check to repair",
		"recipe: refactor":                         "c.yaml:1: recipe must be repair, implement or heal",
		"recipe: implement":                        "implement needs to be told what to build",
		"recipe: heal\ngates: {boundaries: false}": "c.yaml:2: heal is judged by its boundaries",
		"recipe: heal\ngrill: {agent: oracle}":     `this release has no agent "oracle"`,
		"recipe: heal\ngrill: {budget_usd: 0}":     "grill.budget_usd must be above zero",
	} {
		c, err := read(t, text)
		if err == nil {
			err = c.Override(Flags{})
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestVerifyKeepsTheGrillAndItsModel(t *testing.T) {
	c, err := read(t, "recipe: heal\ngrill: true\nladder: [{model: anthropic/own}]\nprices: {anthropic/own: {input: 1, output: 1}}")
	require.NoError(t, err)
	require.NoError(t, c.ForReview(Flags{}))
	assert.Equal(t, []Hand{{Model: "anthropic/own"}}, c.Hands())
	assert.Len(t, c.Prices, 1)
	assert.Empty(t, c.Recipe)
}
