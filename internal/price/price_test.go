package price

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
)

func TestALongPromptRaisesTheWholeCall(t *testing.T) {
	p, ok := Builtin("openai/gpt-5.5-2026-04-23")
	require.True(t, ok)
	assert.Equal(t, money.FromDollars(1.39), p.Cost(Usage{Input: 272_000, Output: 1000}))
	assert.Equal(t, money.FromDollars(2.765001), p.Cost(Usage{Input: 272_000, CacheRead: 1, Output: 1000}))
}

func TestNoCallCostsMoreThanItsWorstCase(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000")
	rapid.Check(t, func(t *rapid.T) {
		p := table[rapid.SampledFrom(Models()).Draw(t, "model")]
		tokens := rapid.Int64Range(0, 200_000)
		u := Usage{tokens.Draw(t, "input"), tokens.Draw(t, "output"), tokens.Draw(t, "read"), tokens.Draw(t, "write"), tokens.Draw(t, "hour")}
		bound := u.Input + u.CacheRead + u.CacheWrite + tokens.Draw(t, "slack")
		require.LessOrEqual(t, p.Cost(u), p.Worst(bound, u.Output, u.HourWrite > 0))
	})
}
