package activities

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trigger"
)

func TestAnEventNeedsMoneyOnlyForWorkThatItHasNotHad(t *testing.T) {
	const dollar = money.Dollar
	dir := t.TempDir()
	for name, content := range map[string]string{
		"serve.yaml": "repos: [{name: acme/fares, contract: fares.yaml}]",
		"fares.yaml": "checks: {visible: [{run: make}]}\nlimits: {budget_usd: 5}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	file, err := contract.ReadServe(filepath.Join(dir, "serve.yaml"))
	require.NoError(t, err)

	outOfMoney := run.End(run.BudgetExhausted, run.OutOfMoney)
	for name, test := range map[string]struct {
		earlier run.Ending // of its run, which spent $1
		had     money.USD
		again   bool
		resumed string
		want    trigger.Need
	}{
		"verified, and retried":      {run.End(run.Verified, ""), 5 * dollar, true, "", trigger.Need{Run: "ci", Spent: dollar}},
		"broken":                     {run.End(run.Failed, ""), 5 * dollar, false, "", trigger.Need{Run: "ci", Spent: dollar}},
		"broken, and retried":        {run.End(run.Failed, ""), 5 * dollar, true, "", trigger.Need{Run: "ci", Spent: dollar, Wants: 4 * dollar, Reopens: 1}},
		"cut short by the day":       {outOfMoney, dollar, true, "", trigger.Need{Run: "ci", Spent: dollar, Wants: 4 * dollar, Reopens: 1}},
		"out of its whole budget":    {outOfMoney, 5 * dollar, true, "", trigger.Need{Run: "ci", Spent: dollar}},
		"superseded on its branch":   {run.End(run.Cancelled, ""), 5 * dollar, false, "", trigger.Need{Run: "ci-2", Wants: 5 * dollar}},
		"resumed and then cancelled": {run.End(run.Cancelled, ""), 5 * dollar, false, "ci", trigger.Need{Run: "ci", Spent: dollar}},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := store.Open(t.TempDir())
			require.NoError(t, err)
			earlier := run.Begin(run.Submission{ID: "ci"})
			earlier.State, earlier.Ending, earlier.Cost, earlier.Limits.Budget = run.Ended, test.earlier, dollar, test.had
			require.NoError(t, earlier.Save(t.Context(), s))

			event := trigger.Case{ID: "ci"}
			event.Repo, event.Again, event.Resumed = "acme/fares", test.again, test.resumed
			need, err := (&Triggers{Base: &Activities{Store: s}, Serving: Serving{File: file}}).need(t.Context(), event)
			require.NoError(t, err)
			test.want.Daily = 20 * dollar
			assert.Equal(t, test.want, need)
		})
	}
}

func TestAScheduleDoesNotPayTwiceForOneFailure(t *testing.T) {
	rules := terms{Served: contract.Served{Contract: filepath.Join(t.TempDir(), "fares.yaml")}}
	rewrite := func(text string) { require.NoError(t, os.WriteFile(rules.Contract, []byte(text), 0o600)) }
	for name, test := range map[string]struct {
		last    run.Outcome
		since   func(*trigger.Case)
		skipped bool
	}{
		"verified":         {run.Verified, func(*trigger.Case) {}, true},
		"blocked":          {run.Blocked, func(*trigger.Case) {}, true},
		"checks passed":    {run.NotReproduced, func(*trigger.Case) {}, false},
		"broken":           {run.Failed, func(*trigger.Case) {}, false},
		"retried":          {run.Verified, func(c *trigger.Case) { c.Again = true }, false},
		"another commit":   {run.Verified, func(c *trigger.Case) { c.Commit = "b" }, false},
		"another schedule": {run.Verified, func(c *trigger.Case) { c.Schedule = "weekly" }, false},
		"another contract": {run.Blocked, func(*trigger.Case) { rewrite("revised") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := store.Open(t.TempDir())
			require.NoError(t, err)
			last := run.Begin(run.Submission{ID: "last"})
			last.State, last.Ending = run.Ended, run.End(test.last, "")
			require.NoError(t, last.Save(t.Context(), s))

			rewrite("first")
			triggers := &Triggers{Base: &Activities{Store: s, Home: home.Home(t.TempDir())}}
			event := trigger.Case{Event: trigger.Event{Kind: trigger.Scheduled, Schedule: "nightly", Commit: "a"}}
			require.NoError(t, triggers.noteScheduled(t.Context(), event, rules, last.ID))
			test.since(&event)
			why, err := triggers.alreadyTried(t.Context(), event, rules)
			require.NoError(t, err)
			assert.Equal(t, test.skipped, why != "", why)
		})
	}
}
