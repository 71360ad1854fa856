package activities

import (
	"context"
	"errors"
	"time"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// begin words the prompts, and finds or makes the sandbox and its services.
func (t *attempt) begin(ctx context.Context) (*agent.Session, error) {
	s := &agent.Session{N: t.task.Attempt, Rung: t.rung, Transcript: &t.saved.Transcript, Save: t.save, Announce: t.pulse.announce}
	if err := t.word(ctx, s); err != nil {
		return nil, err
	}
	var err error
	opening := time.Now()
	if t.saved.Sandbox == "" {
		err = t.inherit(ctx)
	} else if t.workspace, err = t.site.Attach(ctx, t.saved.Sandbox); errors.Is(err, sandbox.ErrNotFound) {
		err = nil
	}
	if s.NewSandbox = t.workspace == nil; s.NewSandbox && err == nil {
		err = t.open(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = t.workspace.StartServices(ctx)
	limit := t.task.Time.Duration + time.Since(opening) // a slow engine is not the agent's doing
	s.Workspace, s.TimeLeft = t.workspace, func() time.Duration { return limit - t.pulse.elapsed() }
	return s, err
}

func (t *attempt) open(ctx context.Context) error {
	kit, err := t.site.Kit(ctx, t.rung, t.pulse.announce)
	if err != nil {
		return err
	}
	open := t.site.ForAgent
	if t.rung.ReadOnly {
		open = t.site.ForReader
	}
	if t.workspace, err = open(ctx, t.saved.Work.Candidate(), kit); err == nil {
		t.saved.Sandbox, t.saved.Rung = t.workspace.ID(), t.status.Current.Rung
	}
	return err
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
	switch t.rung.Agent {
	case contract.Builtin:
		return agent.Builtin{Model: t.Models(t.gateway.Endpoint, t.gateway.Model, t.gateway)}, nil
	case contract.Command:
		files, err := tree.Load(ctx, t.Store, t.rung.Files)
		return agent.Command{Files: files, Gateway: t.gateway}, err
	}
	conversation, err := agent.LoadConversation(ctx, t.Store, t.task.Run, t.task.Attempt)
	if err == nil && len(conversation) == 0 && t.status.Current.Continues {
		conversation, err = agent.LoadConversation(ctx, t.Store, t.task.Run, t.task.Attempt-1)
	}
	keep := func(ctx context.Context, files tree.Files) error {
		return t.Store.Save(ctx, run.ConversationRecord(t.task.Run, t.task.Attempt), files)
	}
	return agent.CLI{CLI: adapter.All[t.rung.Agent], Gateway: t.gateway, Conversation: conversation, Keep: keep}, err
}
