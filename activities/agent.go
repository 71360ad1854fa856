package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
)

// RunAgent runs one attempt's agent and freezes the tree that it leaves. A retry goes on from the
// last checkpoint, in the same sandbox if that still runs, on what is left of the allowance.
func (a *Activities) RunAgent(ctx context.Context, task run.AgentTask) (run.Work, error) {
	t := &attempt{Activities: a, task: task}
	err := t.load(ctx)
	if err == nil && !t.saved.Done {
		err = t.metered(ctx, t.work)
	}
	return t.saved.Work, failure(ctx, err)
}

// attempt is one try of RunAgent.
type attempt struct {
	*Activities
	task run.AgentTask

	site   *workspace.Site
	status run.Status
	rung   plan.Rung
	saved  agent.Checkpoint

	pulse     *pulse
	gateway   *gateway.Gateway
	workspace *workspace.Workspace
}

func (t *attempt) load(ctx context.Context) (err error) {
	if t.site, err = t.Activities.site(ctx, t.task.Task); err != nil {
		return err
	}
	if err := t.Store.GetJSON(ctx, t.task.Status, &t.status); err != nil {
		return err
	}
	t.rung = t.site.Plan.Ladder[t.status.Current.Rung-1]
	t.saved, err = agent.LoadCheckpoint(ctx, t.Store, t.task.Run, t.task.Attempt)
	return err
}

// metered runs work with the attempt's ledger open, its gateway up and its pulse beating.
func (t *attempt) metered(ctx context.Context, work func(context.Context) error) (err error) {
	last, err := t.lastProgress(ctx, t.task.Task)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	config := gateway.Config{Model: t.rung.ModelID(), Announce: func() error { return t.pulse.beat(ctx) }, Tell: func(news string) { t.pulse.announce(news) }}
	if config.Model != "" {
		if config.Endpoint, err = t.rung.Provider.Endpoint(t.Getenv); err != nil {
			return fmt.Errorf("this worker cannot call %s: %s", t.rung.Model, err.Error()) // unmarked: another may
		}
	}
	allowance := gateway.Allowance{Cost: t.task.Allowance, Tokens: t.task.Tokens}
	if config.Ledger, err = gateway.OpenLedger(t.journal(t.task.Task), allowance, t.rung.Price, last.Tally); err != nil {
		return err
	}
	t.gateway = gateway.New(config)
	t.pulse = &pulse{
		store: t.Store, record: run.ProgressRecord(t.task.Run, t.task.Attempt),
		gateway: t.gateway, began: time.Now().Add(-last.Elapsed.Duration), recent: last.Recent,
	}
	stopBeating := every(heartbeatInterval, func() { _ = t.pulse.beat(ctx) })
	onWorkerStop(ctx, func() { t.gateway.Drain(cancel) })
	if err = work(ctx); err != nil && ctx.Err() == nil && !fault.IsPermanent(err) {
		news := fmt.Sprintf("try %d failed", activity.GetInfo(ctx).Attempt)
		if outage, _ := errors.AsType[gateway.Outage](err); outage.RetryAfter >= time.Second {
			news += ", and the provider asks for " + text.Duration(outage.RetryAfter) + " before the next"
		}
		t.pulse.announce(news + ": " + text.Line(err.Error(), 160))
	}
	t.gateway.Close()
	stopBeating()
	return errors.Join(err, t.pulse.flush(ctx), t.transcribe(ctx), config.Ledger.Close())
}

func (a *Activities) journal(task run.Task) string { return a.Home.Journal(task.Run, task.Attempt) }

func (t *attempt) work(ctx context.Context) error {
	session, err := t.begin(ctx)
	if err != nil {
		return err
	}
	worker, err := t.agent(ctx)
	if err != nil {
		return err
	}
	network, err := t.workspace.Connect(ctx, t.site.Plan.Sandbox.AgentEgress)
	if err != nil {
		return err
	}
	session.Env = network.Env
	err = worker.Work(ctx, session)
	network.Close()
	t.gateway.Close()
	if fatal := t.gateway.Err(); fatal != nil {
		return errors.Join(fatal, t.save(ctx, true))
	}
	if err != nil { // and the sandbox stays, for the next try
		if outage, ok := errors.AsType[gateway.Outage](t.gateway.Trouble()); ok {
			return outage
		}
		return err
	}
	if err := t.workspace.StopAll(ctx); err != nil {
		return err
	}
	if err := t.review(network); err != nil {
		return errors.Join(err, t.save(ctx, true))
	}
	return t.finish(ctx)
}

// review notes what stood in the agent's way. An attempt that a model spent in silence is no attempt.
func (t *attempt) review(network *workspace.Network) error {
	if silence, never := t.gateway.Silence(); t.saved.TimedOut() && silence > t.task.Time.Duration/2 {
		said := fmt.Sprintf("%s did not finish a reply in %s", t.rung.Model, text.Duration(silence))
		if never && t.gateway.Ledger.Tally().Tokens.Total() == 0 {
			return fault.Permanent("%s: check its provider, or if it is only slow raise limits.attempt_timeout", said)
		}
		t.saved.Notes = append(t.saved.Notes, said)
	}
	if refused := network.Refused(); len(refused) > 0 {
		t.saved.Notes = append(t.saved.Notes, "the agent "+workspace.Refusal("agent_egress", t.site.Plan.Sandbox.AgentEgress, refused))
	}
	if t.saved.Notes = append(t.saved.Notes, t.gateway.Notes()...); t.rung.ReadOnly {
		t.saved.Advise()
	}
	return nil
}

func (t *attempt) save(ctx context.Context, files bool) error {
	if files && !t.rung.ReadOnly {
		// The agent's processes are alive and may spoil the reading. The tree saved before then stands.
		if frozen, err := t.workspace.Freeze(ctx); err == nil && frozen.Candidate.ID != "" {
			t.saved.Work = keep(t.saved.Work, frozen)
		}
	}
	return t.Store.Save(ctx, run.CheckpointRecord(t.task.Run, t.task.Attempt), t.saved)
}

func keep(work run.Work, frozen workspace.Frozen) run.Work {
	work.Tree, work.Change, work.Files = run.Known(frozen.Candidate.ID), frozen.Candidate.Change, frozen.Files
	return work
}

func (t *attempt) finish(ctx context.Context) (err error) {
	var frozen workspace.Frozen
	if !t.rung.ReadOnly {
		if frozen, err = t.workspace.Freeze(ctx); err != nil {
			return err
		}
		t.saved.Work = keep(t.saved.Work, frozen)
	}
	work, final := &t.saved.Work, t.pulse.progress()
	work.Claim, work.Notes = t.saved.Claim, slices.Concat(t.saved.Notes, frozen.Notes)
	work.Spend, work.Refused, work.OutOfTokens, work.Duration = final.Tally.Spend, final.Tally.Refused, final.Tally.OutOfTokens, final.Elapsed
	t.saved.Done = true
	if err := t.save(ctx, false); err != nil {
		return err
	}
	t.workspace.Discard()
	if _, decided := ladder.Triage(&t.status, *work); !decided {
		t.site.Stock(ctx)
	}
	return nil
}

// transcribe stores the attempt as ATIF, however this try of it is ending.
func (t *attempt) transcribe(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	system, err := t.Store.Get(ctx, t.saved.Work.SystemPrompt)
	if err != nil {
		return err
	}
	trajectory := atif.Of(t.task.Run, t.task.Attempt, t.rung, string(system), t.saved.Transcript, t.gateway.Ledger.Tally().Spend)
	return t.Store.Save(ctx, run.TrajectoryRecord(t.task.Run, t.task.Attempt), trajectory)
}
