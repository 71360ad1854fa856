package activities

import (
	"context"
	"time"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/cluster"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/memory"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/route"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
)

// sizeUp is the part of Prepare that only saves money: what is remembered of a failure, the rung to begin on, and
// its clusters. Each is recorded in the history, so any rule here may change without changing a replay.
func (a *Activities) sizeUp(ctx context.Context, p *plan.Plan, task run.Task, failures []diagnostic.Failure, prepared *run.Prepared) (err error) {
	var past memory.Past
	failure := memory.Identify(failures, p.Visible)
	if p.Tactics.Memory {
		if past, err = a.recollect(ctx, p, task, failure, &prepared.Base); err != nil {
			return err
		}
	}
	first := p.Replaced
	if p.Tactics.Route && first == 0 {
		prepared.Route = new(route.Choose(route.Read(failures), past.Records(failure, p.Ladder)))
		first = prepared.Route.Rung - 1
	}
	if p.Tactics.Clusters != nil {
		prepared.Partition, err = a.partition(ctx, p, p.Ladder[first:], failures)
	}
	return err
}

func (a *Activities) recollect(ctx context.Context, p *plan.Plan, task run.Task, failure memory.Failure, base *run.Baseline) (past memory.Past, err error) {
	if base.Failure, err = a.Store.PutJSON(ctx, failure); err != nil {
		return nil, err
	}
	past, err = memory.Recall(ctx, a.Store, p, task, time.Now())
	advice := past.Advice(failure)
	if err != nil || len(advice) == 0 {
		return past, err
	}
	for _, entry := range advice {
		base.Recalled = append(base.Recalled, entry.Run)
	}
	base.Advice, err = a.Store.PutJSON(ctx, advice)
	return past, err
}

// partition is for the first of some rungs that may write. It leaves that an attempt to spare.
func (a *Activities) partition(ctx context.Context, p *plan.Plan, rungs []plan.Rung, failures []diagnostic.Failure) (*run.Partition, error) {
	room := p.Limits.Attempts
	for ; len(rungs) > 1 && rungs[0].ReadOnly; rungs = rungs[1:] {
		room -= max(1, rungs[0].Attempts)
	}
	if rungs[0].Attempts > 0 {
		room = min(room, rungs[0].Attempts)
	}
	groups, why := cluster.Split(failures, *p.Tactics.Clusters, room-1)
	if len(groups) > 0 && len(rungs[0].Candidates) > 0 {
		groups, why = nil, "the run begins on a rung of candidates, each of which has the whole failure"
	}
	partition := &run.Partition{Clusters: []run.Cluster{}, Why: why}
	for _, group := range groups {
		brief, err := a.Store.Put(ctx, []byte(group.Brief()))
		if err != nil {
			return nil, err
		}
		partition.Clusters = append(partition.Clusters, run.Cluster{Where: text.Line(text.List(group.Units(), 3), 200), Failures: len(group), Brief: brief})
	}
	return partition, nil
}

// Merge makes one tree of those of several clusters.
func (a *Activities) Merge(ctx context.Context, task run.TreesTask) (merged run.Merged, err error) {
	err = a.beating(ctx, func(ctx context.Context) error {
		site, err := a.site(ctx, run.Task{Plan: task.Plan})
		if err != nil {
			return err
		}
		files, conflicts, err := site.Source.Merge(ctx, task.Trees)
		if merged.Conflict = text.Line(text.List(conflicts, 3), 300); err != nil || len(conflicts) > 0 {
			return err
		}
		candidate, err := site.Source.Save(ctx, files)
		merged.Work = keep(merged.Work, workspace.Frozen{Candidate: candidate, Files: len(files)})
		return err
	})
	return merged, a.failure(ctx, err)
}

// The rest are local activities.

// Measure counts the lines that the task's one tree changes.
func (a *Activities) Measure(ctx context.Context, task run.TreesTask) (lines int, err error) {
	site, err := a.site(ctx, run.Task{Plan: task.Plan})
	if err == nil {
		lines, err = site.Source.Lines(ctx, task.Trees[0])
	}
	return lines, a.failure(ctx, err)
}

// Peek gives the tree that an attempt under way has last saved.
func (a *Activities) Peek(ctx context.Context, task run.Task) (run.Work, error) {
	saved, err := agent.LoadCheckpoint(ctx, a.Store, task.Run, task.Attempt)
	return run.Work{Tree: saved.Work.Tree, Change: saved.Work.Change, Files: saved.Work.Files}, a.failure(ctx, err)
}

// Dismiss removes the sandboxes of one attempt, whose run goes on.
func (a *Activities) Dismiss(ctx context.Context, task run.Task) error {
	a.Spares.Drop(task.Run)
	site := workspace.Site{Home: a.Home.ID(), Run: task.Run, Of: task.Of, Attempt: task.Attempt}
	return a.failure(ctx, a.Backend.RemoveAll(ctx, site.Labels()))
}

// Remember adds a run that has its outcome to its repo's memory.
func (a *Activities) Remember(ctx context.Context, status run.Status) error {
	p, err := plan.Load(ctx, a.Store, status.Plan)
	if err == nil {
		err = memory.Remember(ctx, a.Store, p, &status, time.Now().UTC())
	}
	return a.failure(ctx, err)
}
