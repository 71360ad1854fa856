package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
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
	config := gateway.Config{Model: t.rung.ModelID(), Announce: func() error { return t.pulse.beat(ctx) }}
	if config.Model != "" {
		if config.Endpoint, err = t.rung.Provider.Endpoint(t.Getenv); err != nil {
			return fmt.Errorf("this worker cannot call %s: %s", t.rung.Model, err.Error()) // unmarked: another may
		}
	}
	if config.Ledger, err = gateway.OpenLedger(t.journal(t.task.Task), t.task.Allowance, t.rung.Price, last.Tally); err != nil {
		return err
	}
	t.gateway = gateway.New(config)
	t.pulse = &pulse{
		store: t.Store, record: run.ProgressRecord(t.task.Run, t.task.Attempt),
		ledger: config.Ledger, began: time.Now().Add(-last.Elapsed.Duration),
	}
	stopBeating := every(heartbeatInterval, func() { _ = t.pulse.beat(ctx) })
	t.pulse.announce(last.Action)
	onWorkerStop(ctx, func() { t.gateway.Drain(cancel) })
	if err = work(ctx); err != nil && ctx.Err() == nil && !fault.IsPermanent(err) {
		t.pulse.announce(fmt.Sprintf("try %d failed: %s", activity.GetInfo(ctx).Attempt, text.Line(err.Error(), 160)))
	}
	t.gateway.Close()
	stopBeating()
	return errors.Join(err, t.pulse.flush(ctx), config.Ledger.Close())
}

func (a *Activities) journal(task run.Task) string {
	return a.Home.Run(task.Run, fmt.Sprintf("spend-%d.jsonl", task.Attempt))
}

func (t *attempt) work(ctx context.Context) error {
	session, err := t.begin(ctx)
	if err != nil {
		return err
	}
	worker, err := t.agent(ctx)
	if err != nil {
		return err
	}
	err = worker.Work(ctx, session)
	t.gateway.Close()
	if fatal := t.gateway.Err(); fatal != nil {
		return errors.Join(fatal, t.save(ctx, true))
	}
	if err != nil {
		return err // and the sandbox stays, for the next try
	}
	if err := t.workspace.StopAll(ctx); err != nil {
		return err
	}
	return t.finish(ctx)
}

// begin words the prompts and finds or makes the sandbox.
func (t *attempt) begin(ctx context.Context) (*agent.Session, error) {
	s := &agent.Session{
		N: t.task.Attempt, Rung: t.rung, Deadline: t.pulse.began.Add(t.task.Time.Duration),
		Transcript: &t.saved.Transcript, Save: t.save, Announce: t.pulse.announce,
	}
	if err := t.word(ctx, s); err != nil {
		return nil, err
	}
	var err error
	if t.saved.Sandbox == "" {
		err = t.inherit(ctx)
	} else if t.workspace, err = t.site.Attach(ctx, t.saved.Sandbox); errors.Is(err, sandbox.ErrNotFound) {
		err = nil
	}
	if s.NewSandbox = t.workspace == nil; s.NewSandbox && err == nil {
		opening := time.Now()
		if t.workspace, err = t.site.ForAgent(ctx, t.saved.Work.Candidate()); err == nil {
			t.saved.Sandbox = t.workspace.ID()
		}
		s.Deadline = s.Deadline.Add(time.Since(opening)) // a slow engine is not the agent's doing
	}
	s.Workspace = t.workspace
	return s, err
}

func (t *attempt) word(ctx context.Context, s *agent.Session) error {
	packet, err := prompt.Assemble(ctx, t.site, &t.status, t.task.Time.Duration)
	if err != nil {
		return err
	}
	var errs [4]error
	s.Prompt, errs[0] = packet.Text()
	s.System, errs[1] = prompt.System(t.rung.Agent == contract.Builtin)
	t.saved.Work.Prompt, errs[2] = t.Store.Put(ctx, []byte(s.Prompt))
	t.saved.Work.SystemPrompt, errs[3] = t.Store.Put(ctx, []byte(s.System))
	return errors.Join(errs[:]...)
}

// inherit starts an attempt from the incumbent tree, and from the conversation that it continues.
func (t *attempt) inherit(ctx context.Context) error {
	_, incumbent := ladder.Incumbent(&t.status)
	t.saved.Work.Tree, t.saved.Work.Change = run.Known(incumbent.ID), incumbent.Change
	if !t.status.Current.Continues {
		return nil
	}
	before, err := agent.LoadCheckpoint(ctx, t.Store, t.task.Run, t.task.Attempt-1)
	t.saved.Transcript = before.Continue()
	return err
}

func (t *attempt) agent(ctx context.Context) (agent.Agent, error) {
	if t.rung.Agent == contract.Builtin {
		return agent.Builtin{Model: t.Models(t.gateway.Endpoint, t.gateway.Model, t.gateway)}, nil
	}
	files, err := tree.Load(ctx, t.Store, t.rung.Files)
	return agent.Command{Files: files, Gateway: t.gateway.Handler()}, err
}

func (t *attempt) save(ctx context.Context, files bool) error {
	if files {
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

func (t *attempt) finish(ctx context.Context) error {
	frozen, err := t.workspace.Freeze(ctx)
	if err != nil {
		return err
	}
	t.saved.Work = keep(t.saved.Work, frozen)
	work, final := &t.saved.Work, t.pulse.progress()
	work.Claim, work.Notes = t.saved.Claim, slices.Concat(t.saved.Notes, frozen.Notes)
	work.Spend, work.Refused, work.Duration = final.Tally.Spend, final.Tally.Refused, final.Elapsed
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
