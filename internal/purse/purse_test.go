package purse

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
)

const dollar = money.Dollar

func TestARunCountsUntilADayAfterItsEnd(t *testing.T) {
	now := time.Now()
	s := Terms{Budget: 10 * dollar}.Stand([]Charge{{3 * dollar, time.Time{}}, {2 * dollar, now.Add(time.Second - Window)}, {9 * dollar, now.Add(-Window)}}, now)
	assert.Equal(t, Standing{Budget: 10 * dollar, Spent: 2 * dollar, Held: 3 * dollar, Left: 5 * dollar, UnderWay: 1}, s)
	assert.Zero(t, Terms{Budget: dollar}.Stand([]Charge{{Amount: 3 * dollar}}, now).Left, "a budget that has been lowered")
}

func TestGrant(t *testing.T) {
	for name, c := range map[string]struct {
		standing Standing
		wish     Wish
		granted  money.USD
		refusal  string
	}{
		"the contract's":         {Standing{Left: 9 * dollar}, Wish{true, 5 * dollar, nil}, 5 * dollar, ""},
		"what is left":           {Standing{Left: dollar}, Wish{true, 500 * dollar, nil}, dollar, ""},
		"what is asked":          {Standing{Left: dollar}, Wish{true, 5 * dollar, new(dollar)}, dollar, ""},
		"nothing to a free run":  {Standing{}, Wish{false, 5 * dollar, new(dollar)}, 0, ""},
		"more than is left":      {Standing{Left: dollar}, Wish{true, 5 * dollar, new(dollar + 1)}, 0, "$1.00 left"},
		"with nothing left":      {Standing{}, Wish{true, 5 * dollar, nil}, 0, "$0.00 left"},
		"more than the contract": {Standing{Left: 9 * dollar}, Wish{true, dollar, new(2 * dollar)}, 0, "only lower"},
		"less than nothing":      {Standing{Left: dollar}, Wish{true, dollar, new(-dollar)}, 0, "above 0"},
		"a run too many":         {Standing{Left: dollar, UnderWay: 2}, Wish{}, 0, "2 runs at once"},
	} {
		t.Run(name, func(t *testing.T) {
			granted, err := Terms{Runs: 2}.Grant(c.standing, c.wish)
			assert.Equal(t, c.granted, granted)
			if c.refusal == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.refusal)
				assert.True(t, fault.IsBadInput(err))
			}
		})
	}
}

func TestNoGrantIsLostAmongWritersAtOnce(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if l, err := Open(t.Context(), dir); assert.NoError(t, err) {
				defer l.Close()
				assert.NoError(t, l.Add(Entry{Budget: dollar}))
			}
		})
	}
	writers.Wait()
	l, err := Open(t.Context(), dir)
	require.NoError(t, err)
	defer l.Close()
	assert.Len(t, l.Entries, 20)
}

func TestALedgerThatCannotBeReadIsNoEmptyOne(t *testing.T) {
	for _, content := range []string{"", "{", `{"version": 2}`} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "ledger.json"), []byte(content), 0o600))
		_, err := Open(t.Context(), dir)
		assert.ErrorContains(t, err, "ledger.json")
	}
}
