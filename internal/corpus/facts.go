package corpus

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trial"
)

// Facts are those of results that have no trial yet.
func (c *Corpus) Facts() results.Facts {
	facts := results.Facts{
		Budget: (*money.USD)(c.Budget), PerTask: perTask(c.Benchmark), Prices: map[string]price.Price{}, Stop: results.Unfinished,
		Conditions: map[string]string{"isolate": strconv.FormatBool(bool(c.Isolate)), "allow_network": string(cmp.Or(c.AllowNetwork, "listed"))},
	}
	for _, arm := range c.Arms {
		setup, _ := json.Marshal(struct {
			Ladder    []plan.Rung     `json:"ladder"`
			Limits    run.Limits      `json:"limits"`
			Tactics   run.Tactics     `json:"tactics,omitzero"`
			Reviewers []plan.Reviewer `json:"reviewers,omitempty"`
			Bare      bool            `json:"bare,omitempty"`
		}{arm.Ladder, arm.Terms(), arm.Tactics, arm.Reviewers, arm.Bare})
		facts.Arms = append(facts.Arms, results.Arm{Name: arm.Name, Agent: arm.Ladder[0].Agent, Model: arm.Ladder[0].Model, Prompt: arm.System, Setup: setup})
		for _, rung := range arm.Hands() {
			if rung.Model != "" {
				facts.Prices[rung.Model] = rung.Price
			}
		}
	}
	for _, t := range c.Tasks {
		facts.Tasks = append(facts.Tasks, t.Task)
	}
	return facts
}

// Continue gives Facts with the trials that earlier results have of the same tasks. Those of a task
// that has changed or gone are no sample of this corpus, and are discarded: stale names such tasks.
// Results of another set-up cannot be continued at all, and other says what differs.
func (c *Corpus) Continue(earlier *results.File) (facts results.Facts, stale []string, other string) {
	facts = c.Facts()
	now := results.Seal(facts)
	switch {
	case now.SetupHash != earlier.SetupHash:
		return facts, nil, "another ladder, other limits or other arms"
	case now.PromptHash != earlier.PromptHash:
		return facts, nil, "another system prompt"
	case now.PricesHash != earlier.PricesHash:
		return facts, nil, "other prices"
	case !maps.Equal(now.Conditions, earlier.Conditions):
		return facts, nil, "another allow_network or isolate"
	}
	hashes := map[string]string{}
	for _, t := range facts.Tasks {
		hashes[t.Name] = t.Hash
	}
	same := map[string]bool{}
	for _, t := range earlier.Tasks {
		if same[t.Name] = hashes[t.Name] == t.Hash || c.Unchosen[t.Name]; c.Unchosen[t.Name] {
			facts.Tasks = append(facts.Tasks, t)
		}
	}
	facts.Runs, facts.StartedAt, facts.Discarded = earlier.Runs, earlier.StartedAt, slices.Clone(earlier.Discarded)
	for _, t := range earlier.Trials {
		if same[t.Task] {
			facts.Trials, facts.PerTask = append(facts.Trials, t), max(facts.PerTask, t.Trial)
		} else {
			facts.Discarded, stale = append(facts.Discarded, t), append(stale, t.Task)
		}
	}
	slices.Sort(stale)
	return facts, slices.Compact(stale), ""
}

// spent is what the gateway has counted for some results.
func spent(facts results.Facts) (total money.USD) {
	for _, t := range slices.Concat(facts.Trials, facts.Discarded) {
		if t.Cost != nil {
			total += *t.Cost
			continue
		}
		for _, step := range t.Steps {
			total += step.Cost
		}
	}
	return total
}

// Lacking lists the trials to run, in order: each task once before any twice, so that a run that stops
// early has seen as much of the corpus as it could; and a task's arms together, taking turns to be first.
// With retry it lists only those that met a fault of the infrastructure.
func (c *Corpus) Lacking(facts results.Facts, retry bool) (slots []trial.Slot) {
	status := make(map[trial.Slot]trial.Status, len(facts.Trials))
	for _, t := range facts.Trials {
		status[t.Slot] = t.Status
	}
	for n := range facts.PerTask {
		for i, task := range c.Tasks {
			for turn := range c.Arms {
				slot := trial.Slot{Arm: c.Arms[(n+i+turn)%len(c.Arms)].Name, Task: task.Name, Trial: n + 1}
				if retry && status[slot] == trial.Infra || !retry && status[slot] == "" && n < perTask(c.Benchmark) {
					slots = append(slots, slot)
				}
			}
		}
	}
	return slots
}
