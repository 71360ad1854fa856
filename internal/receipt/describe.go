package receipt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// Outline is as much of a receipt as a status alone can give: no image, checks, calls or estimate.
func Outline(s *run.Status) *Receipt {
	r := &Receipt{
		Version: run.Version, RunID: s.ID, Objective: s.Objective, StartedAt: s.StartedAt.UTC(), Ending: s.Ending, Review: s.Review,
		BaseTree: s.BaseTree, Branch: s.Branch, Plan: s.Plan, Spend: s.Spend, Elapsed: s.Elapsed, Requests: s.Requests, Revisions: s.Revisions, Tactics: s.Tactics,
		Recipe: s.Recipe, Stages: ladder.Stages(s), Grilling: s.Grilling, Of: s.Of, Estimation: s.Estimation,
		Checks: []Check{}, GatesOff: []string{}, Expected: []Expectation{}, Attempts: []Attempt{}, Waivers: []Waiver{},
	}
	if s.Review != nil {
		r.Verdict, r.Tree = s.Verdict(), run.Known(s.Review.Candidate.ID)
	}
	if s.Base != nil {
		r.Inputs = run.Known(s.Base.Inputs)
	}
	if a, ok := ladder.Best(s); ok {
		r.Attempt, r.Tree, r.Expectations = a.N, cmp.Or(r.Tree, a.Tree), run.Known(a.Expectations)
	}
	for i, progress := range ladder.Progress(s) {
		a := s.Attempts[i]
		a.Gates = identified(a.Gates)
		r.Attempts = append(r.Attempts, Attempt{Attempt: a, Progress: &progress})
	}
	r.NotShown = r.notShown()
	return r
}

// identified gives ids to findings that were recorded without, so that they too can be waived.
func identified(records []evidence.Record) []evidence.Record {
	records = slices.Clone(records)
	for i := range records {
		findings := slices.Clone(records[i].Findings)
		for j := range findings {
			findings[j].ID = cmp.Or(findings[j].ID, fmt.Sprintf("%s-%d", records[i].Name, j+1))
		}
		records[i].Findings = findings
	}
	return records
}

// Describe is all that a run's receipt would say now, unsigned and with no waivers.
func Describe(ctx context.Context, h home.Home, from *store.Store, s *run.Status) (*Receipt, error) {
	r := Outline(s)
	p, err := plan.Load(ctx, from, s.Plan)
	if err != nil {
		return nil, err
	}
	r.addPlan(p)
	if r.Expectations.V != "" {
		if err := from.GetJSON(ctx, r.Expectations.V, &r.Expected); err != nil {
			return nil, err
		}
	}
	if err := r.addCalls(ctx, h, from, s.Ladder); err != nil {
		return nil, err
	}
	r.Effort, r.NotShown = r.estimate(ctx, from, p, s), r.notShown()
	r.Effort.Relabel(h)
	return r, nil
}

func (r *Receipt) addPlan(p *plan.Plan) {
	r.Contract, r.Image = run.Known(p.Contract), Image{p.Sandbox.Image, p.Sandbox.ImageID}
	for _, service := range p.Sandbox.Services {
		r.Services = append(r.Services, Image{service.Image, service.ImageID})
	}
	add := func(kind string, checks ...plan.Check) {
		for _, c := range checks {
			r.Checks = append(r.Checks, Check{kind, c.Name, c.Run, c.Dir, c.Overlay})
		}
	}
	if add("visible", p.Visible...); p.Suite != nil {
		add("suite", *p.Suite)
	}
	add("hidden", p.Hidden...)
	for _, name := range slices.Sorted(maps.Keys(p.Gates)) {
		if p.Gates[name].Off {
			r.GatesOff = append(r.GatesOff, name)
		}
	}
}

// addCalls takes the calls from the gateway's tallies, which keeps them out of the run's history.
// The attempt after the last may have broken off, and called a model before it did.
func (r *Receipt) addCalls(ctx context.Context, h home.Home, from *store.Store, rungs []run.Rung) error {
	for i := range r.Attempts {
		progress, err := lastProgress(ctx, h, from, r.RunID, r.Attempts[i].N)
		if err != nil {
			return err
		}
		r.Attempts[i].Calls = progress.Tally.Calls
	}
	n := len(r.Attempts) + 1
	progress, progressErr := lastProgress(ctx, h, from, r.RunID, n)
	saved, err := agent.LoadCheckpoint(ctx, from, r.RunID, n)
	if err = errors.Join(progressErr, err); err != nil || progress.Tally.Seq == 0 && saved.Sandbox == "" {
		return err
	}
	last := run.Attempt{Step: run.Step{N: n, Rung: saved.Rung}, Work: saved.Work, Result: unfinished, Gates: []evidence.Record{}}
	last.Spend, last.Duration = progress.Tally.Abandoned().Spend, progress.Elapsed
	if saved.Rung > 0 {
		last.Agent, last.Model = rungs[saved.Rung-1].Agent, rungs[saved.Rung-1].Model
	}
	r.Attempts = append(r.Attempts, Attempt{last, progress.Tally.Calls, new(false)})
	return nil
}

// lastProgress has the later of two tallies: a killed worker's journal is ahead of its heartbeats,
// and a worker on another host leaves no journal here.
func lastProgress(ctx context.Context, h home.Home, from *store.Store, id string, n int) (run.Progress, error) {
	progress, progressErr := run.LoadProgress(ctx, from, id, n)
	written, journalErr := gateway.ReadJournal(h.Journal(id, n))
	progress.Tally = written.Later(progress.Tally)
	return progress, errors.Join(progressErr, journalErr)
}
