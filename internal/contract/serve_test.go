package contract

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func readServe(t *testing.T, text string) (*Serve, error) {
	path := filepath.Join(t.TempDir(), "serve.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadServe(path)
}

func TestAServeFileHasDefaultsAndPathsFromItself(t *testing.T) {
	s, err := readServe(t, "\uFEFFdaily_budget_usd: 3\r\nrepos:\r\n"+
		"- {name: acme/fares, clone: ../fares.git, contract: c.yaml, deliver: [Pull-Request], branches: [main, release/*]}\r\n"+
		"- {name: acme/.github, clone: 'git@host:a/b.git', contract: c.yaml, deliver: comment, daily_budget_usd: 0}\r\n"+
		"schedules: [{name: nightly, cron: 0 3 * * 1-7, repo: ACME/fares, timezone: Europe/Paris}]\r\n")
	require.NoError(t, err)
	dir, first, second := filepath.Dir(s.Path), s.Repos[0], s.Repos[1]
	assert.Equal(t, []any{DefaultListen, filepath.Join(dir, "../fares.git"), "git@host:a/b.git"}, []any{s.Listen, first.Clone, second.Clone})
	assert.Equal(t, []Delivery{{Push: true, PullRequest: true}, {Comment: true}}, []Delivery{first.Deliver, second.Deliver})
	assert.Equal(t, []Dollars{3e9, 0}, []Dollars{*first.DailyBudget, *second.DailyBudget})
	assert.Equal(t, []bool{true, false, true}, []bool{first.Watches("release/1"), first.Watches("work"), second.Watches("work")})
	assert.Equal(t, []string{"acme/fares", filepath.Join(dir, "c.yaml")}, []string{s.Schedules[0].Repo, s.Schedules[0].Contract})
}

func TestMistakesInAServeFileAreNamed(t *testing.T) {
	const repos = "repos: [{name: a/b, contract: c}]\n"
	for text, want := range map[string]string{
		"":                                      "nothing to serve",
		repos + "listen: 8750":                  ":2: listen must be HOST:PORT",
		repos + "github_api: api.github.com":    ":2: github_api must be",
		repos + "schedule: []":                  `did you mean "schedules"`,
		"repos: [{name: a/.., contract: c}]":    "OWNER/NAME",
		"repos: [{name: a/b}]":                  "needs a contract",
		"repos: [{name: a/b, deliver: [pull]}]": "deliver takes branch, push, pull_request, comment",
		"repos: [{name: a/b, contract: c}, {name: A/B, contract: c}]":          "listed twice",
		"repos: [{name: a/b, contract: c, clone: 'https://token@host/a/b'}]":   "no login",
		"repos: [{name: a/b.git, contract: c}]":                                "OWNER/NAME",
		"repos: [{name: a/b, contract: c, branches: []}]":                      "branches is empty",
		"repos: [{name: a/b, contract: c, branches: [refs/heads/main]}]":       "no refs/heads/",
		repos + "schedules: [{name: n, cron: 0 3 31 2 *, repo: a/b}]":          "never comes",
		repos + "schedules: [{name: n, cron: nightly, repo: a/b}]":             "cron must be",
		repos + "schedules: [{name: n, cron: '@daily', repo: a/c}]":            "not listed",
		repos + "schedules: [{name: n, cron: '@daily', bench: b}]":             "takes a baseline",
		repos + "schedules: [{name: n, cron: '@daily'}]":                       "either a repo",
		repos + "schedules: [{name: n, cron: '@daily', timezone: Nowhere/At}]": "timezone must be",
	} {
		_, err := readServe(t, text)
		require.ErrorContains(t, err, want, text)
		assert.True(t, fault.IsBadInput(err))
	}
}

func TestEitherKindOfDayFiresASchedule(t *testing.T) {
	for line, want := range map[string][]string{
		"0 3 1,15 * MON": {"0 3 1,15 * *", "0 3 * * MON"},
		"0 3 1 1-6  5":   {"0 3 1 1-6  *", "0 3 * 1-6  5"},
		"0 3 */2 * MON":  {"0 3 */2 * MON"},
		"0 3 * 1 1":      {"0 3 * 1 1"},
		"0 3 1 1 *":      {"0 3 1 1 *"},
		"@every 6h":      {"@every 6h"},
	} {
		assert.Equal(t, want, Schedule{Cron: line}.Crons())
	}
}
