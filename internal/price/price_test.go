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

func TestNoCallCostsMoreThanWasAffordable(t *testing.T) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "3000")
	rapid.Check(t, func(t *rapid.T) {
		p := table[rapid.SampledFrom(Models()).Draw(t, "model")]
		tokens := rapid.Int64Range(0, 200_000)
		u := Usage{Input: tokens.Draw(t, "input"), CacheRead: tokens.Draw(t, "read"), CacheWrite: tokens.Draw(t, "write")}
		bound, wanted := u.Input+u.CacheRead+u.CacheWrite+tokens.Draw(t, "slack"), tokens.Draw(t, "wanted")
		budget := money.USD(rapid.Int64Range(0, 1000).Draw(t, "cents")) * money.Dollar / 100

		u.Output = p.Affordable(bound, wanted, budget)
		if u.Output >= 0 {
			require.LessOrEqual(t, p.Cost(u), budget)
		}
		if u.Output < wanted {
			require.Greater(t, p.Worst(bound, u.Output+1), budget, "none of the budget is left unused")
		}
	})
}
