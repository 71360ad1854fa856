package activities

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// RunAgent runs one attempt's agent and freezes the tree that it leaves. A retry goes on from the
// last checkpoint, in the same sandbox if that still runs, on what is left of the allowance.
func (a *Activities) RunAgent(ctx context.Context, task run.AgentTask) (run.Work, error) {
	t, err := a.shift(ctx, task)
	if err == nil {
		err = t.workOnTree(ctx)
	}
	return t.saved.Work, a.failure(ctx, err)
}

func (t *shift) workOnTree(ctx context.Context) error {
	if t.saved.Done {
		return nil
	} else if err := t.takeOver(ctx, t.saved); err != nil {
		return err
	}
	return t.metered(ctx, (&attempt{shift: t}).work)
}

// attempt is a shift on a tree.
type attempt struct {
	*shift
	workspace *workspace.Workspace
}

func (t *attempt) work(ctx context.Context) error {
	session, err := t.begin(ctx)
	if err != nil {
		return err
	}
	network, err := t.connect(ctx)
	if err != nil {
		return err
	}
	if err := t.employ(ctx, session, network, t.task.Time.Duration); err != nil {
		return err
	}
	return t.finish(ctx)
}

// connect gives the agent its hosts. Where it may ask for another, the attempt yields until a person has replied.
func (t *attempt) connect(ctx context.Context) (*workspace.Network, error) {
	hosts, said := slices.Clone(t.site.Plan.Sandbox.AgentEgress), t.task.Hosts
	for _, host := range said.Approved {
		hosts = append(hosts, egress.Host(host))
	}
	if !said.Ask {
		return t.workspace.Connect(ctx, hosts)
	}
	return t.workspace.ConnectAsking(ctx, hosts, func(host egress.Host) bool {
		if slices.Contains(said.Denied, string(host)) {
			return false
		}
		t.yield(yielded{string(host)})
		return true
	})
}

// begin words the prompts, and finds or makes the sandbox and its services.
func (t *attempt) begin(ctx context.Context) (*agent.Session, error) {
	asked, err := t.word(ctx)
	if err != nil {
		return nil, err
	}
	s, err := t.session(ctx, asked, t.save)
	if err != nil {
		return nil, err
	}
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
		t.saved.Sandbox, t.saved.Rung, t.saved.Step = t.workspace.ID(), t.status.Current.Rung, t.task.Step
	}
	return err
}

func (t *attempt) word(ctx context.Context) (string, error) {
	switch {
	case t.status.Current.Grills:
		return prompt.Grill(t.site.Plan)
	case t.task.Reviews.ID != "":
		return prompt.Review(ctx, t.site, &t.status, t.task.Reviews)
	case t.site.Plan.Lone():
		return t.site.Plan.Objective, nil
	}
	packet, err := prompt.Assemble(ctx, t.site, &t.status, t.task)
	if err != nil {
		return "", err
	}
	return packet.Text()
}

// inherit starts an attempt from the incumbent tree, and from the conversation that it continues.
func (t *attempt) inherit(ctx context.Context) error {
	incumbent := t.task.Reviews
	if incumbent.ID == "" {
		_, incumbent = ladder.Incumbent(&t.status)
	}
	t.saved.Work.Tree, t.saved.Work.Change = run.Known(incumbent.ID), incumbent.Change
	if !t.status.Current.Continues {
		return nil
	}
	before, err := agent.LoadCheckpoint(ctx, t.Store, t.task.Run, t.task.Attempt-1)
	t.saved.Transcript = before.Continue()
	return err
}

func (t *attempt) save(ctx context.Context, files bool) error {
	if files && !t.rung.ReadOnly {
		if frozen, err := t.workspace.Freeze(ctx); err == nil && frozen.Candidate.ID != "" {
			t.saved.Work = keep(t.saved.Work, frozen)
		} else if lost := lostUnder(ctx, t.workspace, err); lost != nil {
			return lost
		}
	}
	return t.checkpoint(ctx)
}

// lostUnder says whether a reading of an agent's files failed for want of their sandbox. Its step must then not be
// saved as done, since the next sandbox would lack what it did. If the agent's own processes have only spoiled the
// reading, the files that were saved before stand.
func lostUnder(ctx context.Context, w *workspace.Workspace, reading error) (err error) {
	if reading != nil {
		_, err = w.Peek(ctx, "")
	}
	return err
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
	if err := t.settle(ctx, frozen.Notes...); err != nil {
		return err
	}
	t.workspace.Discard()
	if _, decided := ladder.Triage(&t.status, t.saved.Work); !decided && !t.rung.ReadOnly && t.task.Step == nil { // a run has one stock
		t.site.Stock(ctx)
	}
	return nil
}
