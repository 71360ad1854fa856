package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/prompt"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// Audition makes sure that the proposer can start, before calibration is paid for. The task's Plan is a dossier.
func (a *Activities) Audition(ctx context.Context, task run.Task) error {
	d, err := dossier.Load(ctx, a.Store, task.Plan)
	if err != nil {
		return a.failure(ctx, err)
	}
	task.Plan = d.Proposer
	return a.check(ctx, task, func(ctx context.Context, site *workspace.Site) error {
		w, err := openForProposer(ctx, site, nil, func(string) {})
		if err != nil {
			return err
		}
		defer w.Discard()
		if cli, fromNPM := adapter.All[site.Plan.Ladder[0].Agent]; fromNPM {
			return agent.Probe(ctx, cli, w, site.Plan.Sandbox.Image)
		}
		return nil
	})
}

func openForProposer(ctx context.Context, site *workspace.Site, files tree.Files, tell func(string)) (*workspace.Workspace, error) {
	kit, err := site.Kit(ctx, site.Plan.Ladder[0], tell)
	if err != nil {
		return nil, err
	}
	return site.ForProposer(ctx, files, kit)
}

// RunProposer runs one try of a proposer, and reads what it leaves. A retry goes on from its last step,
// in the same sandbox if that still runs.
func (a *Activities) RunProposer(ctx context.Context, task run.AgentTask) (draft run.Draft, err error) {
	t, err := a.shift(ctx, task)
	if err != nil {
		return draft, a.failure(ctx, err)
	}
	p := &proposing{shift: t}
	if p.dossier, err = dossier.Load(ctx, a.Store, t.status.Commission.Dossier); err == nil && !t.saved.Done {
		if err = t.takeOver(ctx, t.saved); err == nil {
			err = t.metered(ctx, p.work)
		}
	}
	if draft.Work = t.saved.Work; err == nil {
		draft.Draft, err = p.read(ctx)
	}
	return draft, a.failure(ctx, err)
}

// proposing is a shift on a prompt. Its Work has no tree, and its Change is the two files that it is to leave.
type proposing struct {
	*shift
	dossier   *dossier.Dossier
	workspace *workspace.Workspace
}

func (p *proposing) work(ctx context.Context) (err error) {
	if p.site.Plan.System, err = prompt.Proposer(p.rung.Agent == contract.Builtin); err != nil {
		return err
	}
	s, err := p.session(ctx, p.word(), p.save)
	if err != nil {
		return err
	}
	opening := time.Now()
	if s.NewSandbox, err = p.open(ctx); err != nil {
		return err
	}
	limit := p.task.Time.Duration + time.Since(opening)
	s.Workspace, s.TimeLeft = p.workspace, func() time.Duration { return limit - p.pulse.elapsed() }
	network, err := p.workspace.Connect(ctx, nil)
	if err != nil {
		return err
	}
	if err := p.employ(ctx, s, network, p.task.Time.Duration); err != nil {
		return err
	}
	if err := p.take(ctx); err != nil {
		return err
	}
	if err := p.settle(ctx); err != nil {
		return err
	}
	p.workspace.Discard()
	return nil
}

func (p *proposing) word() string {
	asked := fmt.Sprintf("Improve %s as %s asks, on the evidence in %s. Then write %s.\n", brief.PromptFile, brief.ProgramFile, brief.EvidenceFile, brief.RationaleFile)
	if n := len(p.status.Attempts); n > 0 {
		asked += fmt.Sprintf("\nThe last try was of no use, and the files are as they were before it: %s\n", strings.Join(p.status.Attempts[n-1].Notes, "; "))
	}
	return asked
}

// open finds the sandbox, or makes one with the files as they were last saved.
func (p *proposing) open(ctx context.Context) (fresh bool, err error) {
	if p.saved.Sandbox != "" {
		if p.workspace, err = p.site.Attach(ctx, p.saved.Sandbox); !errors.Is(err, sandbox.ErrNotFound) {
			return false, err
		}
	}
	files := tree.Files{{Path: brief.ProgramFile, Mode: tree.Regular, Content: []byte(p.dossier.Program)}}
	for name, digest := range map[string]store.Digest{brief.PromptFile: p.status.Commission.Prompt, brief.EvidenceFile: p.status.Commission.Evidence} {
		content, err := p.Store.Get(ctx, digest)
		if files = append(files, tree.File{Path: name, Mode: tree.Regular, Content: content}); err != nil {
			return true, err
		}
	}
	written, err := tree.Load(ctx, p.Store, p.saved.Work.Change)
	if err != nil {
		return true, err
	}
	if p.workspace, err = openForProposer(ctx, p.site, files.With(written), p.pulse.announce); err == nil {
		p.saved.Sandbox, p.saved.Rung = p.workspace.ID(), 1
	}
	return true, err
}

func (p *proposing) save(ctx context.Context, files bool) error {
	if files {
		if lost := lostUnder(ctx, p.workspace, p.take(ctx)); lost != nil {
			return lost
		}
	}
	return p.checkpoint(ctx)
}

func (p *proposing) take(ctx context.Context) error {
	left, err := p.workspace.Get(ctx, p.workspace.Dir("."), []string{brief.PromptFile, brief.RationaleFile}, 4*contract.MaxPromptBytes)
	if errors.Is(err, tree.ErrTooLarge) { // which is all that its reader needs to know
		left, err = tree.Files{{Path: brief.PromptFile, Mode: tree.Regular, Content: make([]byte, contract.MaxPromptBytes+1)}}, nil
	}
	if err != nil {
		return err
	}
	digest, err := left.Save(ctx, p.Store)
	if err == nil {
		p.saved.Work.Change = digest
	}
	return err
}

func (p *proposing) read(ctx context.Context) (draft study.Draft, err error) {
	left, leftErr := tree.Load(ctx, p.Store, p.saved.Work.Change)
	incumbent, err := p.Store.Get(ctx, p.status.Commission.Prompt)
	var given brief.Evidence
	if err = cmp.Or(leftErr, err, p.Store.GetJSON(ctx, p.status.Commission.Evidence, &given)); err != nil {
		return draft, err
	}
	proposed, rationale, malformed := brief.Read(left, string(incumbent))
	if malformed != nil {
		return study.Draft{Malformed: text.Line(malformed.Error(), 400), Crashed: p.saved.Crashed()}, nil
	}
	draft.Hack = p.dossier.Screen(proposed, given.Disclosed())
	if draft.Prompt, err = p.Store.Put(ctx, []byte(proposed)); err == nil {
		draft.Rationale, err = p.Store.PutJSON(ctx, rationale)
	}
	return draft, err
}
