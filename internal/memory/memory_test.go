package memory

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/route"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

var ours = Failure{Fingerprints: []string{"a", "b"}}

func TestEntriesAgeOut(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	p, now := &plan.Plan{Memory: "repo"}, time.Now()
	for id, age := range map[string]time.Duration{"old": Age, "older": Age - time.Hour, "newer": time.Hour, "own": 0} {
		require.NoError(t, s.Save(t.Context(), folder(p, "")+"/"+id+".json", Entry{Version: run.Version, Run: id, At: now.Add(-age)}))
	}
	require.NoError(t, s.Save(t.Context(), folder(p, "")+"/damaged.json", "no entry"))
	past, err := Recall(t.Context(), s, p, run.Task{Run: "own"}, now)
	require.NoError(t, err)
	require.Len(t, past, 2)
	assert.Equal(t, []string{"newer", "older"}, []string{past[0].Run, past[1].Run})
}

func TestEntriesYieldToLaterOnes(t *testing.T) {
	x, y, z := Approach{Change: "x"}, Approach{Change: "y"}, Approach{Change: "z"}
	advice := Past{
		{Run: "unrelated", Failure: Failure{Fingerprints: []string{"c"}}, Fix: &z},
		{Run: "latest", Failure: Failure{Fingerprints: []string{"b", "c"}}, Fix: &x, Rejected: []Approach{y}},
		{Run: "contradicted", Failure: ours, Fix: &y, Rejected: []Approach{x}},
		{Run: "first", Failure: ours, Rejected: []Approach{x, z}},
	}.Advice(ours)
	require.Len(t, advice, 2)
	assert.Equal(t, "latest", advice[0].Run)
	assert.Equal(t, []Approach{z}, advice[1].Rejected)
}

func TestARungsRecordGoesByItsLatestWord(t *testing.T) {
	cheap, strong := plan.Rung{Run: "cheap"}, plan.Rung{Run: "strong"}
	records := Past{
		{Run: "2", Failure: ours, Failed: []string{name(cheap)}, Solver: name(strong)},
		{Run: "1", Failure: ours, Solver: name(cheap)},
		{Run: "0", Failure: Failure{Difficulty: 3}, Solver: name(cheap)},
	}.Records(ours, []plan.Rung{cheap, strong})
	assert.Equal(t, []route.Record{{Tried: 2, Solved: 1}, {Tried: 1, Solved: 1, SolvedThis: "2"}}, records)
}
