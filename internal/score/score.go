// Package score sums up trials. A trial that the infrastructure broke was paid for, and is no
// sample of anything else. A nil figure is unknown.
package score

import (
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/stats"
)

// Arm is the figures of one set-up.
type Arm struct {
	Name    string  `json:"arm"`
	Overall Summary `json:"overall"`
	ByTask  []Group `json:"by_task"` // by name
	ByTag   []Group `json:"by_tag"`  // likewise
}

// Group is the figures of one task or one tag.
type Group struct {
	Name string `json:"name"`
	Summary
}

// Summary is the figures of some trials.
type Summary struct {
	Tasks  int `json:"tasks"`
	Trials int `json:"trials"` // infra included
	Infra  int `json:"infra"`
	// InAgentContainer counts the scored trials that were graded where their agent had run.
	InAgentContainer int `json:"graded_in_agent_container"`

	PassRate          Rate  `json:"pass_rate"`
	PassRateWithInfra Rate  `json:"pass_rate_infra_as_fail"`
	PassK             []AtK `json:"pass_k"`
	// FalseCompletions are the trials that failed, of the scored ones that were claimed done.
	FalseCompletions Rate `json:"false_completions"`

	Spend Spend `json:"spend"`
	// CostPerSolved is all of Spend, in dollars, for each trial that passed.
	CostPerSolved *stats.Estimate `json:"cost_per_solved_usd"`

	// These are of one scored trial, over those that have the number.
	Cost         *stats.Spread `json:"cost_usd"`
	Attempts     *stats.Spread `json:"attempts"`
	Wall         *stats.Spread `json:"wall_s"`
	Tokens       *stats.Spread `json:"tokens"`
	Reward       *stats.Spread `json:"reward"`
	Mergeability *stats.Spread `json:"mergeability"`
}

// Rate is a share of trials. Its value and its interval are nil when Of is zero.
type Rate struct {
	Count    int             `json:"count"`
	Of       int             `json:"of"`
	Value    *float64        `json:"value"`
	Interval *stats.Interval `json:"interval"`
}

// AtK is what to expect of K trials of one task.
type AtK struct {
	K     int            `json:"k"`
	Tasks int            `json:"tasks"`      // those with K scored trials or more
	Any   stats.Estimate `json:"pass_at_k"`  // pass@k: at least one passes
	All   stats.Estimate `json:"pass_all_k"` // pass^k: all pass
}

// Spend is all that was paid: for passes, failures, infra and discarded trials.
type Spend struct {
	Total      *money.USD `json:"total_usd"` // nil: some trial's cost is unknown
	Known      money.USD  `json:"known_usd"` // of the trials whose cost is known
	Unknown    int        `json:"unknown_trials"`
	UpperBound bool       `json:"is_upper_bound"`
}
