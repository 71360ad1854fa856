package census

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// worked is a repair of one file that cost a dollar, and shares nothing with a run of another id.
func worked(id string, day int, hours float64) *receipt.Receipt {
	work := effort.Work{Change: id, Files: []effort.File{{Path: id, Kind: effort.Code}}}
	return &receipt.Receipt{
		RunID: id, Objective: id, BaseTree: "base", Tree: run.Known(id), StartedAt: newYear.AddDate(0, 0, day), Spend: run.Spend{Cost: money.Dollar},
		Effort: effort.Of(work, &run.Estimation{Hours: &run.Hours{Likely: hours, Low: hours / 2, High: hours * 2}}),
	}
}

func TestWorkThatRunsShareCountsOnce(t *testing.T) {
	verifies := func(r *receipt.Receipt) { r.Review = &run.Review{} }
	for name, c := range map[string]struct {
		relate func(first, second *receipt.Receipt)
		hours  float64
	}{
		"unrelated":                   {func(_, b *receipt.Receipt) { verifies(b) }, 3},
		"a repair's tree is verified": {func(a, b *receipt.Receipt) { verifies(b); b.Tree = a.Tree }, 1},
		"a repair outranks a verify":  {func(a, b *receipt.Receipt) { verifies(a); b.Tree = a.Tree }, 2},
		"it is rebased":               {func(a, b *receipt.Receipt) { verifies(b); b.BaseTree, b.Effort.Change = "later", a.Effort.Change }, 1},
		"a failure is fixed twice":    {func(a, b *receipt.Receipt) { b.Objective = a.Objective }, 1},
		"two failures in one file":    {func(a, b *receipt.Receipt) { b.Effort.Change.Paths = a.Effort.Change.Paths }, 3},
		"two comments on one commit":  {func(a, b *receipt.Receipt) { a.Recipe, b.Recipe, b.Objective = run.Amend, run.Amend, a.Objective }, 3},
		"a branch grows":              {func(a, b *receipt.Receipt) { verifies(a); verifies(b); b.Effort.Change.Paths = []string{"b", "a"} }, 2},
		"a trial hides no real work":  {func(a, b *receipt.Receipt) { a.Of, b.Tree = "bench", a.Tree }, 2},
	} {
		a, b := worked("a", 0, 1), worked("b", 1, 2)
		c.relate(a, b)
		assert.InDelta(t, c.hours, *Return([]*receipt.Receipt{b, a}, time.Time{}, nil).Total.Hours, 0, name)
	}
}

func TestHoursAndSpendAreSummedByMonth(t *testing.T) {
	fixed, judged, again, old, trial := worked("fixed", 0, 1), worked("judged", 30, 2), worked("fixed", 31, 1), worked("old", 32, 8), worked("trial", 60, 16)
	fixed.Effort.Label, judged.Review, old.Effort, old.UpperBound, trial.Of = effort.Calibrated, &run.Review{}, nil, true, "bench"
	all := []*receipt.Receipt{trial, old, again, judged, fixed}
	roi := Return(all, time.Time{}, new(50*money.Dollar))
	require.Equal(t, []*Sum{
		{Month: "2026-01", Runs: 2, Counted: 2, Hours: new(3.0), Low: new(1.5), High: new(6.0), Judged: new(2.0), Label: effort.Uncalibrated, Cost: 2 * money.Dollar, Value: new(150.0)},
		{Month: "2026-02", Runs: 2, Repeated: 1, Unestimated: 1, Label: effort.Uncalibrated, Cost: 2 * money.Dollar, UpperBound: true},
	}, roi.Months)
	assert.Equal(t, []any{4 * money.Dollar, 3.0, 1}, []any{roi.Total.Cost, *roi.Total.Hours, roi.Trials})

	assert.Nil(t, Return(all, again.StartedAt, nil).Total.Hours, "the work was counted before")
	judged.Effort.Label = effort.Calibrated
	total := Return(all, time.Time{}, nil).Total
	assert.Equal(t, effort.Calibrated, total.Label)
	assert.Nil(t, total.Value)
}
