package activities

import (
	"cmp"
	"context"

	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

// withDossier runs a step of an optimisation that only reads and writes the store.
func (a *Activities) withDossier(ctx context.Context, digest store.Digest, step func(context.Context, *dossier.Dossier) error) error {
	return a.failure(ctx, a.beating(ctx, func(ctx context.Context) error {
		d, err := dossier.Load(ctx, a.Store, digest)
		if err != nil {
			return err
		}
		return step(ctx, d)
	}))
}

// DealSweep stores the tickets of a sweep, and gives the submission of its benchmark.
func (a *Activities) DealSweep(ctx context.Context, task run.SweepTask) (s run.Submission, err error) {
	err = a.withDossier(ctx, task.Dossier, func(ctx context.Context, d *dossier.Dossier) (err error) {
		s, err = d.Deal(ctx, a.Store, task)
		return err
	})
	return s, err
}

// AssessSweep scans the trials of a sweep for reward hacking, and marks them.
func (a *Activities) AssessSweep(ctx context.Context, task run.SweepTask) (sweep study.Sweep, err error) {
	err = a.withDossier(ctx, task.Dossier, func(ctx context.Context, d *dossier.Dossier) (err error) {
		sweep, err = d.Assess(ctx, a.Store, task)
		return err
	})
	return sweep, err
}

// Brief stores a round's evidence, and gives the submission of a proposer that is to read it, but for its id.
func (a *Activities) Brief(ctx context.Context, task run.BriefTask) (s run.Submission, err error) {
	var status run.Status
	if err := a.Store.GetJSON(ctx, task.Status, &status); err != nil {
		return s, a.failure(ctx, err)
	}
	err = a.withDossier(ctx, status.Plan, func(ctx context.Context, d *dossier.Dossier) error {
		p, planErr := plan.Load(ctx, a.Store, d.Proposer)
		evidence, err := brief.Compile(ctx, a.Store, d, &status, task.Round)
		if err = cmp.Or(planErr, err); err != nil {
			return err
		}
		s = run.Submission{
			Plan: d.Proposer, Objective: p.Objective, Limits: p.Limits, Ladder: p.Rungs(), Of: status.ID,
			Commission: &run.Commission{Dossier: status.Plan, Prompt: status.Course.Incumbent().Prompt},
		}
		s.Commission.Evidence, err = evidence.Save(ctx, a.Store)
		return err
	})
	return s, err
}

// Attribute scores the rationale of a round that has been decided.
func (a *Activities) Attribute(ctx context.Context, task run.AttributeTask) (digest store.Digest, err error) {
	err = a.withDossier(ctx, task.Dossier, func(ctx context.Context, d *dossier.Dossier) error {
		var rationale brief.Rationale
		var given brief.Evidence
		r := task.Round
		err := cmp.Or(a.Store.GetJSON(ctx, r.Proposal.Rationale, &rationale), a.Store.GetJSON(ctx, r.Proposal.Evidence, &given))
		if err == nil {
			digest, err = a.Store.PutJSON(ctx, brief.Attribute(rationale, &given, d.Names(study.HeldIn), r.Before, r.After))
		}
		return err
	})
	return digest, err
}

// RecordEntry keeps the latest entry of an optimisation, and then the status that counts it. It is a local activity.
func (a *Activities) RecordEntry(ctx context.Context, status run.Status, entry study.Entry, at store.Fence) error {
	err := a.Store.Save(ctx, run.EntryRecord(status.ID, status.Course.Entries), entry)
	if err == nil {
		err = status.Save(ctx, a.Store, at...)
	}
	return a.failure(ctx, err)
}

// Reckon gives what a sweep or a proposer has spent, whose workflow returned nothing. It is a local activity.
func (a *Activities) Reckon(ctx context.Context, id string) (run.Spend, error) {
	spend, err := run.Reckon(ctx, a.Store, id)
	return spend, a.failure(ctx, err)
}
