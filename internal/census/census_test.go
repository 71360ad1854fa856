package census

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

// climbed is a run in which each model had a rung and spent a dollar, and the last was verified or not.
func climbed(task any, verified bool, models ...string) *receipt.Receipt {
	r := &receipt.Receipt{BaseTree: fmt.Sprint(task), Ending: run.End(run.Blocked, ""), Attempt: len(models)}
	if verified {
		r.Ending = run.End(run.Verified, "")
	}
	for i, model := range models {
		a := run.Attempt{Step: run.Step{N: i + 1, Rung: i + 1, Agent: "builtin", Model: model}, Work: run.Work{Spend: run.Spend{Cost: money.Dollar}}}
		if verified && i == len(models)-1 {
			a.Result = run.Accepted
		}
		r.Attempts = append(r.Attempts, receipt.Attempt{Attempt: a, Progress: new(verified && i == len(models)-1)})
	}
	return r
}

func TestAModelsFigures(t *testing.T) {
	cancelled, earlier := climbed(0, false, "cheap"), climbed(0, false, "old")
	cancelled.Ending, earlier.Attempts[0].Progress = run.End(run.Cancelled, ""), nil
	c := Take([]*receipt.Receipt{climbed(1, true, "cheap"), climbed(2, true, "cheap", "strong"), climbed(3, false, "cheap"), cancelled, earlier})
	require.Len(t, c.Models, 3)
	dollars := func(n money.USD) *money.USD { return new(n * money.Dollar) }
	assert.Equal(t, &Model{
		Hand: Hand{"builtin", "cheap"}, Rung: 1, Runs: 3, Attempts: 3, Verified: 1, Rate: 1.0 / 3,
		Cost: dollars(3), PerFix: dollars(3), Progress: dollars(1), Rework: dollars(2),
	}, c.Models[0])
	assert.Equal(t, &Model{Hand: Hand{"builtin", "old"}, Rung: 1, Runs: 1, Attempts: 1, Cost: dollars(1)}, c.Models[1])
	assert.Empty(t, c.Comparisons, "one that only took over has begun no task")
}

func TestModelsAreComparedOnMatchedTasksAlone(t *testing.T) {
	var receipts []*receipt.Receipt
	for task := range 100 { // which makes the worse look the better
		receipts = append(receipts, climbed(task, true, "worse"))
	}
	for task := range 6 {
		receipts = append(receipts, climbed(-1-task, false, "worse"), climbed(-1-task, true, "better"), climbed(-100-task, false, "better"))
	}
	assert.Equal(t, []Comparison{{A: Hand{"builtin", "better"}, B: Hand{"builtin", "worse"}, Tasks: 6, RateA: 1, P: 2.0 / 64, Better: new("a")}}, Take(receipts).Comparisons)
	assert.Nil(t, Take(receipts[:len(receipts)-3]).Comparisons[0].Better)
}

func TestAGatesFigures(t *testing.T) {
	var receipts []*receipt.Receipt
	for n := range 20 {
		r := climbed(n, false, "cheap")
		record := evidence.Record{Name: "review", Applied: true, Result: evidence.Pass, Seconds: float64(n + 1), Cost: 1}
		if n < 2 {
			record.Result, record.ChangedOutcome, record.Findings = evidence.Fail, true, []evidence.Finding{{ID: fmt.Sprint(n)}}
		}
		r.Attempts[0].Gates, r.Waivers = []evidence.Record{record, {Name: "scope"}}, []receipt.Waiver{{Finding: "0"}}
		receipts = append(receipts, r)
	}
	gates := Take(receipts).Gates
	gates[0].seconds = nil
	assert.Equal(t, []*Gate{
		{Name: "review", Reached: 20, Applied: 20, Verdicts: map[evidence.Result]int{evidence.Pass: 18, evidence.Fail: 2}, P50: new(10.0), P95: new(19.0), Cost: 20, Changed: 2, Waived: 1},
		{Name: "scope", Reached: 20, Verdicts: map[evidence.Result]int{}},
	}, gates)
}
