package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/telemetry"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// shift is one try at running an agent, in whatever sandbox: its checkpoint, its money and its pulse.
type shift struct {
	*Activities
	task run.AgentTask

	site     *workspace.Site
	status   run.Status
	rung     plan.Rung
	filesDir string // where the rung's files go
	saved    agent.Checkpoint
	fence    store.Fence

	pulse   *pulse
	gateway *gateway.Gateway
	yield   func(why error) // ends the try, once the calls that are paid for have been answered
}

func (a *Activities) shift(ctx context.Context, task run.AgentTask) (t *shift, err error) {
	t = &shift{Activities: a, task: task, filesDir: workspace.AgentDir, fence: fenceOf(ctx)}
	if t.site, err = a.site(ctx, task.Task); err != nil {
		return t, err
	}
	if err := a.Store.GetJSON(ctx, task.Status, &t.status); err != nil {
		return t, err
	}
	t.status.Current = cmp.Or(task.Step, t.status.Current)
	t.rung = t.site.Plan.Hand(*t.status.Current)
	t.saved, err = agent.LoadCheckpoint(ctx, a.Store, task.Run, task.Attempt)
	return t, err
}

// metered runs work with the attempt's ledger open, its gateway up and its pulse beating.
func (t *shift) metered(ctx context.Context, work func(context.Context) error) (err error) {
	last, err := t.lastProgress(ctx, t.task.Task)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var once sync.Once
	t.yield = func(why error) { once.Do(func() { go t.gateway.Drain(func() { stop(why) }) }) }
	config := gateway.Config{Model: t.rung.ModelID(), Announce: func() error { return t.pulse.beat(ctx) }, Tell: func(news string) { t.pulse.announce(news) }}
	if p := t.site.Plan; len(p.Watched) > 0 {
		config.Watch = gateway.Watch{Prompt: p.System, Canaries: p.Watched}
	}
	if config.Model != "" {
		if config.Endpoint, err = t.rung.Provider.Endpoint(t.Getenv); err != nil {
			return fmt.Errorf("this worker cannot call %s: %s", t.rung.Model, err.Error()) // unmarked: another may
		}
	}
	allowance := gateway.Allowance{Cost: t.task.Allowance, Tokens: t.task.Tokens, Lease: lease(ctx, t.task)}
	if config.Ledger, err = gateway.OpenLedger(t.journal(t.task.Task), allowance, t.rung.Price, last.Tally); err != nil {
		return err
	}
	t.gateway = gateway.New(config)
	t.pulse = &pulse{
		store: t.Store, record: run.ProgressRecord(t.task.Run, t.task.Attempt), fence: t.fence, paused: func() { t.yield(yielded{}) },
		gateway: t.gateway, clock: &clock{worked: last.Elapsed.Duration, last: time.Now()}, recent: last.Recent,
	}
	stopBeating := every(t.interval(), func() { _ = t.pulse.beat(context.WithoutCancel(ctx)) })
	t.onWorkerStop(ctx, func() { t.yield(errHandedBack) })
	if err = work(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil && !fault.IsPermanent(err) {
		news := fmt.Sprintf("try %d failed", activity.GetInfo(ctx).Attempt)
		if outage, _ := errors.AsType[gateway.Outage](err); outage.RetryAfter >= time.Second {
			news += ", and the provider asks for " + text.Duration(outage.RetryAfter) + " before the next"
		}
		t.pulse.announce(news + ": " + text.Line(err.Error(), 160))
	}
	t.gateway.Close()
	stopBeating()
	unsaved := t.pulse.flush(ctx)
	if unsaved == nil { // and so this is still the latest try
		unsaved = t.transcribe(ctx)
	}
	return errors.Join(err, unsaved, config.Ledger.Close())
}

func (a *Activities) journal(task run.Task) string { return a.Home.Journal(task.Run, task.Attempt) }

// session stores the prompts, and gives an agent all but its sandbox and its time.
func (t *shift) session(ctx context.Context, asked string, save func(context.Context, bool) error) (*agent.Session, error) {
	s := &agent.Session{
		N: t.task.Attempt, Rung: t.rung, Prompt: asked, System: t.site.Plan.System,
		Transcript: &t.saved.Transcript, Save: save, Announce: t.pulse.announce,
	}
	var prompts [2]store.Digest
	var errs [3]error
	if tools := t.rung.Agent == contract.Builtin; s.System == "" && !t.site.Plan.Lone() {
		s.System, errs[0] = prompt.System(t.site.Plan.Recipe, tools)
	} else if s.System == "" {
		s.System, errs[0] = prompt.Alone(tools)
	}
	prompts[0], errs[1] = t.Store.Put(ctx, []byte(s.Prompt))
	prompts[1], errs[2] = t.Store.Put(ctx, []byte(s.System))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	t.saved.Work.Prompt, t.saved.Work.SystemPrompt = prompts[0], prompts[1]
	return s, nil
}

// employ lets the agent work, and then cuts it off from its model and its network, and stops it.
func (t *shift) employ(ctx context.Context, s *agent.Session, network *workspace.Network, limit time.Duration) error {
	worker, err := t.agent(ctx)
	if s.Env = network.Env; err == nil {
		err = t.checkpoint(ctx) // so that the next try finds the sandbox
	}
	if err == nil {
		traced, end := telemetry.Agent(ctx, t.task.Run, t.task.Attempt, t.saved.Sandbox, t.rung.Agent)
		err = worker.Work(traced, s)
		end(err)
	}
	network.Close()
	t.gateway.Close()
	if err != nil && ctx.Err() != nil {
		t.setDown(ctx, s)
		return err
	}
	if fatal := t.gateway.Err(); fatal != nil {
		return errors.Join(fatal, s.Save(ctx, true))
	}
	if err != nil { // and the sandbox stays, for the next try
		if outage, ok := errors.AsType[gateway.Outage](t.gateway.Trouble()); ok {
			return outage
		}
		return err
	}
	if err := s.Workspace.StopAll(ctx); err != nil {
		return err
	}
	if err := t.review(limit, network.Refused()); err != nil {
		return errors.Join(err, s.Save(ctx, true))
	}
	return nil
}

func (t *shift) agent(ctx context.Context) (agent.Agent, error) {
	switch t.rung.Agent {
	case contract.Builtin:
		return agent.Builtin{Model: t.Models(t.gateway.Endpoint, t.gateway.Model, t.gateway)}, nil
	case contract.Nop:
		return agent.Nop{}, nil
	case contract.Command, contract.Oracle:
		files, err := tree.Load(ctx, t.Store, t.rung.Files)
		return agent.Command{Files: files, Dir: t.filesDir, Gateway: t.gateway}, err
	}
	conversation, err := agent.LoadConversation(ctx, t.Store, t.task.Run, t.task.Attempt)
	if err == nil && len(conversation) == 0 && t.status.Current.Continues {
		conversation, err = agent.LoadConversation(ctx, t.Store, t.task.Run, t.task.Attempt-1)
	}
	keep := func(ctx context.Context, files tree.Files) error {
		if err := t.checkpoint(ctx); err != nil { // which a try that has been replaced does not get past
			return err
		}
		return t.Store.Save(ctx, run.ConversationRecord(t.task.Run, t.task.Attempt), files)
	}
	return agent.CLI{CLI: adapter.All[t.rung.Agent], Gateway: t.gateway, Conversation: conversation, Keep: keep}, err
}

// review notes what stood in the agent's way. An attempt that a model spent in silence is no attempt.
func (t *shift) review(limit time.Duration, refused []egress.Host) error {
	if silence, never := t.gateway.Silence(); t.saved.TimedOut() && silence > limit/2 {
		said := fmt.Sprintf("%s did not finish a reply in %s", t.rung.Model, text.Duration(silence))
		if never && t.gateway.Ledger.Tally().Tokens.Total() == 0 {
			return fault.Permanent("%s: check its provider, or if it is only slow raise limits.attempt_timeout", said)
		}
		t.saved.Notes = append(t.saved.Notes, said)
	}
	if len(refused) > 0 && t.site.Plan.Harbor != nil {
		t.saved.Notes = append(t.saved.Notes, text.Line(fmt.Sprint("the agent was refused ", refused, ", which the task does not allow"), 400))
	} else if len(refused) > 0 {
		t.saved.Notes = append(t.saved.Notes, "the agent "+workspace.Refusal("agent_egress", t.site.Plan.Sandbox.AgentEgress, refused))
	}
	if t.saved.Notes = append(t.saved.Notes, t.gateway.Notes()...); t.rung.ReadOnly && t.task.Reviews.ID == "" {
		t.saved.Advise()
	}
	return nil
}

// settle saves all that the agent has given, so that no later try runs it again.
func (t *shift) settle(ctx context.Context, notes ...string) error {
	work, final := &t.saved.Work, t.pulse.progress()
	work.Claim, work.Notes, work.Duration = t.saved.Claim, slices.Concat(t.saved.Notes, notes), final.Elapsed
	work.Spend, work.Draw, work.Refused, work.OutOfTokens = final.Tally.Spend, final.Tally.Draw, final.Tally.Refused, final.Tally.OutOfTokens
	t.saved.Done = true
	return t.checkpoint(ctx)
}

// transcribe stores the attempt as ATIF, however this try of it is ending.
func (t *shift) transcribe(ctx context.Context) error {
	if t.saved.Work.SystemPrompt == "" { // no agent has begun
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	system, err := t.Store.Get(ctx, t.saved.Work.SystemPrompt)
	if err != nil {
		return err
	}
	trajectory := atif.Of(t.task.Run, t.task.Attempt, t.rung, string(system), t.saved.Transcript, t.gateway.Ledger.Tally().Spend)
	return t.Store.Save(ctx, run.TrajectoryRecord(t.task.Run, t.task.Attempt), trajectory)
}
