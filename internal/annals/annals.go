// Package annals reads back from the store what an optimisation has done: the result that it prints, and
// an audit of the record that this rests on. It needs no server and no worker.
package annals

import (
	"context"
	"fmt"
	"time"

	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

// Result is what `optimize --json` prints.
type Result struct {
	Version int                      `json:"version"`
	RunID   string                   `json:"run_id"`
	Stop    run.Nullable[study.Stop] `json:"stop_reason"` // null until it has ended
	Why     string                   `json:"stop_detail,omitempty"`
	Terms   study.Terms              `json:"terms"`

	Prompt   string      `json:"prompt"` // the best
	Original string      `json:"original_prompt"`
	Kept     int         `json:"kept"`
	Gain     *study.Gain `json:"gain"` // nil: nothing was kept, or the last sweeps were not finished

	Cost       *money.USD     `json:"cost_usd"` // nil: the agent could have paid a model that the gateway never saw
	UpperBound bool           `json:"cost_is_upper_bound"`
	Budget     *money.USD     `json:"budget_usd"`
	StartedAt  time.Time      `json:"started_at"`
	Revisions  []run.Revision `json:"revisions,omitempty"`

	Dropped       []Aside `json:"dropped"`
	Unaddressable []Aside `json:"unaddressable"`
	Rounds        []Round `json:"rounds"`
	Sweeps        []Sweep `json:"sweeps"`
	Audit         Audit   `json:"audit"`

	// Folder and Written are for the command that writes the result's files to fill in.
	Folder  string `json:"folder,omitempty"`
	Written string `json:"written,omitempty"` // the user's own prompt file, if it now has the best
}

// Aside is a task that no decision rests on.
type Aside struct {
	Partition study.Partition `json:"partition"`
	Task      string          `json:"task"`
	Why       string          `json:"why"`
}

// Round is one decision.
type Round struct {
	N        int          `json:"round"`
	Decision string       `json:"decision"` // keep or discard
	Reason   study.Reason `json:"reason"`
	Detail   string       `json:"detail,omitempty"`
	study.Both[*study.Measure]

	Proposer    string             `json:"proposer_run_id"`
	Digest      store.Digest       `json:"prompt_sha256,omitempty"`
	Rationale   *brief.Rationale   `json:"rationale"`
	Attribution *brief.Attribution `json:"attribution"`
	Cost        money.USD          `json:"cost_usd"`

	Before, After string `json:"-"` // the incumbent's text, and the candidate's
}

// Keeps reports whether the round's candidate became the incumbent.
func (r Round) Keeps() bool { return r.Reason == study.Improved }

// Sweep is the counts of one. Its trials are those of the benchmark with its id.
type Sweep struct {
	study.Order
	Passed   int       `json:"passed"`
	Failed   int       `json:"failed"`
	Unscored int       `json:"unscored"`
	Cut      bool      `json:"cut_short,omitempty"`
	Hack     string    `json:"hack,omitempty"`
	Cost     money.USD `json:"cost_usd"`
}

// Read gives an optimisation as it stands. What is missing of a decision's record is no error, but fails the audit.
func Read(ctx context.Context, s *store.Store, status *run.Status) (*Result, error) {
	d, err := dossier.Load(ctx, s, status.Plan)
	if err != nil {
		return nil, err
	}
	c := status.Course
	best, err := s.Get(ctx, c.Incumbent().Prompt)
	if err != nil {
		return nil, err
	}
	r := &reader{auditor: auditor{store: s, dossier: d, audited: map[string]study.Sweep{}, replayed: study.Begin(c.Terms)}, spent: map[int]money.USD{}, Result: Result{
		Version: run.Version, RunID: status.ID, Stop: run.Known(c.Stop), Why: c.Why, Terms: c.Terms,
		Prompt: string(best), Original: d.Original, Kept: len(c.Lineage) - 1, Gain: c.Gain,
		UpperBound: status.UpperBound, Budget: d.Facts.Budget, StartedAt: status.StartedAt,
		Dropped: []Aside{}, Unaddressable: []Aside{}, Rounds: []Round{}, Sweeps: []Sweep{},
	}}
	if !d.Unmetered {
		r.Cost = &status.Cost
	}
	if r.Revisions = status.Revisions; len(r.Revisions) > 0 && r.Budget != nil {
		r.Budget = &status.Limits.Budget
	}
	r.get(ctx, status.Plan)
	for n := 1; n <= c.Entries; n++ {
		if entry, err := run.LoadEntry(ctx, s, status.ID, n); r.check(err) {
			r.add(ctx, n, entry)
		}
	}
	for _, p := range study.Partitions {
		for _, task := range c.Stable(p) {
			if trouble := c.Trouble(p, task); trouble != "" {
				r.Unaddressable = append(r.Unaddressable, Aside{p, (*d.Tasks.Of(p))[task].Name, string(trouble)})
			}
		}
	}
	r.Audit = r.close(c, r.Rounds)
	return &r.Result, ctx.Err()
}

type reader struct {
	Result
	auditor
	spent map[int]money.USD // by round
}

func (r *reader) add(ctx context.Context, n int, entry study.Entry) {
	switch s := entry.Sweep; {
	case s != nil:
		r.spent[s.Round] += s.Cost
		r.Sweeps = append(r.Sweeps, Sweep{
			s.Order, s.Marks.Count(study.Passed), s.Marks.Count(study.Failed), s.Marks.Count(study.Unscored), s.Marks == "", s.Hack, s.Cost,
		})
		for _, drop := range s.Unfit {
			r.Dropped = append(r.Dropped, Aside{s.Partition, drop.Task, drop.Why})
		}
		r.sweep(ctx, *s)
	case entry.Proposal != nil:
		r.spent[entry.Proposal.Round] += entry.Proposal.Cost
	case entry.Round != nil:
		r.Rounds = append(r.Rounds, r.round(ctx, *entry.Round))
	default:
		r.object("entry %d is empty", n)
	}
}

func (r *reader) round(ctx context.Context, decided study.Round) Round {
	p := decided.Proposal
	round := Round{
		N: decided.N, Decision: decided.Decision(), Reason: decided.Reason, Detail: decided.Detail(), Both: decided.Measures,
		Proposer: p.ID, Digest: p.Prompt, Cost: r.spent[decided.N],
	}
	if r.decision(decided); decided.Reason == study.InvalidProposal {
		return round
	}
	if round.After = string(r.get(ctx, p.Prompt)); len(decided.Controls) > 0 {
		round.Before = string(r.get(ctx, decided.Controls[0].Prompt))
	}
	whose := fmt.Sprintf("round %d", decided.N)
	r.decode(ctx, whose, "rationale", p.Rationale, &round.Rationale)
	r.decode(ctx, whose, "attribution", decided.Attribution, &round.Attribution)
	return round
}
