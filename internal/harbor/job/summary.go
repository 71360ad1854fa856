package job

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/trial"
)

type jobResult struct {
	ID       string    `json:"id"`
	Started  time.Time `json:"started_at"`
	Finished time.Time `json:"finished_at,omitzero"`
	Total    int       `json:"n_total_trials"`
	Stats    stats     `json:"stats"`
}

type stats struct {
	Completed int             `json:"n_completed_trials"`
	Errored   int             `json:"n_errored_trials"`
	Pending   int             `json:"n_pending_trials"`
	Retries   int             `json:"n_retries"`
	Evals     map[string]eval `json:"evals"`
	spend
}

type eval struct {
	Trials     int                            `json:"n_trials"` // those with a reward
	Errors     int                            `json:"n_errors"`
	Metrics    []map[string]float64           `json:"metrics,omitempty"`
	Rewards    map[string]map[string][]string `json:"reward_stats"`    // the trials, by key and then by value
	Exceptions map[string][]string            `json:"exception_stats"` // the trials, by type
}

func (j job) agent() object {
	agent := object{"name": j.arm.Agent}
	if j.arm.Model != "" {
		agent["model_name"] = j.arm.Model
	}
	return agent
}

func (j job) config() object {
	return object{
		"job_name": filepath.Base(j.dir), "n_attempts": max(j.facts.PerTask, 1), "agents": []object{j.agent()},
		"datasets": []object{{"path": dataset}},
	}
}

func (j job) result(trials []trialResult) jobResult {
	key := []string{j.arm.Agent, dataset}
	if _, model, ok := strings.Cut(j.arm.Model, "/"); ok {
		key = slices.Insert(key, 1, model)
	}
	e, total := evaluate(trials), max(len(trials), len(j.facts.Tasks)*j.facts.PerTask)
	s := stats{
		Completed: len(trials), Errored: e.Errors, Pending: total - len(trials),
		Evals: map[string]eval{strings.Join(key, "__"): e},
		spend: totalSpend(slices.Concat(j.own(j.facts.Trials), j.own(j.facts.Discarded))),
	}
	for _, t := range j.own(j.facts.Discarded) {
		if t.Status == trial.Infra {
			s.Retries++
		}
	}
	return jobResult{j.id(), j.facts.StartedAt, j.facts.EndedAt, total, s}
}

func evaluate(trials []trialResult) eval {
	e := eval{Rewards: map[string]map[string][]string{}, Exceptions: map[string][]string{}}
	var graded []map[string]float64
	for _, t := range trials {
		if t.Verifier.Rewards != nil {
			graded = append(graded, t.Verifier.Rewards)
		}
		for key, reward := range t.Verifier.Rewards {
			if e.Rewards[key] == nil {
				e.Rewards[key] = map[string][]string{}
			}
			value := strconv.FormatFloat(reward, 'g', -1, 64)
			e.Rewards[key][value] = append(e.Rewards[key][value], t.Name)
		}
		kinds := map[string]bool{t.Exception.Type: true}
		for _, step := range t.Steps {
			kinds[step.Exception.Type] = true
		}
		if delete(kinds, ""); len(kinds) > 0 {
			e.Errors++
		}
		for kind := range kinds {
			e.Exceptions[kind] = append(e.Exceptions[kind], t.Name)
		}
	}
	e.Trials = len(graded)
	if means := harbor.Means(graded); len(means) == 1 {
		e.Metrics = []map[string]float64{{"mean": means[mainReward]}}
	} else if means != nil {
		e.Metrics = []map[string]float64{means}
	}
	return e
}

func totalSpend(trials []trial.Trial) spend {
	sum := tokens(price.Usage{}, new(money.USD))
	for _, t := range trials {
		s := spendOf(t)
		sum = spend{Input: add(sum.Input, s.Input), Cached: add(sum.Cached, s.Cached), Output: add(sum.Output, s.Output), Cost: add(sum.Cost, s.Cost)}
	}
	return sum
}

// add gives an unknown sum if either part is unknown.
func add[T ~int64](a, b *T) *T {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
