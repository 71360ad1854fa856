package starter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// origin is what only the submitting machine knows of a run: where its branch goes, or its reports.
type origin struct {
	Version     int    `json:"version"`
	Repo        string `json:"repo"`
	BaseCommit  string `json:"base_commit"`
	OKIfPassing bool   `json:"ok_if_passing"`
	SARIF       string `json:"sarif,omitempty"`
	Markdown    string `json:"markdown,omitempty"`
	// A benchmark has Outputs, unless it is Validating its tasks.
	Outputs    outputs  `json:"outputs,omitzero"`
	Validating bool     `json:"validating,omitempty"`
	Delivery   delivery `json:"delivery,omitzero"` // of an optimisation
	// Delivered keeps a branch that its user has deleted, or a prompt that they have put back, from being made again.
	Delivered bool `json:"delivered"`
}

const originFile = "origin.json"

var idSyntax = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[\w-]+)*$`)

// validID reports whether id can name a folder, a workflow and a branch.
func validID(id string) bool {
	return len(id) <= 100 && idSyntax.MatchString(id) && !strings.HasSuffix(id, ".lock")
}

// withOrigin runs edit on a run's origin, which is empty if there is none, while no other command
// can; and saves what it changes.
func (a *app) withOrigin(ctx context.Context, id string, edit func(*origin) error) error {
	path := a.home.Run(id, originFile)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(a.home.Run(id, "origin.lock"))
	if _, err := lock.TryLockContext(ctx, background.Poll); err != nil {
		return err
	}
	defer lock.Close()

	var o origin
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &o)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("read %s: %w", path, err)
	}
	before := o
	if err := edit(&o); err != nil || o == before {
		return err
	}
	return o.save(path)
}

func (o origin) save(path string) error {
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}

// record makes a run known, and is called within withOrigin. The origin goes first: a command that is
// killed in between then leaves no run, rather than one that cannot be found again or delivered.
func (a *app) record(ctx context.Context, s run.Submission, from origin) error {
	from.Version = run.Version
	if err := from.save(a.home.Run(s.ID, originFile)); err != nil {
		return err
	}
	return a.store.Save(ctx, run.StatusRecord(s.ID), run.Begin(s))
}

func (a *app) origin(ctx context.Context, id string) (found origin, err error) {
	err = a.withOrigin(ctx, id, func(o *origin) error { found = *o; return nil })
	return found, err
}

// deliver makes the branch of a run that has earned one. Every command that is about to name the
// branch calls it first, so a script never hears of a branch that is not there yet.
func (a *app) deliver(ctx context.Context, s *run.Status) error {
	if !s.Delivers() {
		return nil
	}
	return a.withOrigin(ctx, s.ID, func(o *origin) error {
		if o.Delivered {
			return nil
		}
		if err := a.makeBranch(ctx, s, *o); err != nil {
			return fault.Permanent("the fix is safe, and `proofloop diff %s` shows it, but its branch could not be made: %s", s.ID, err.Error())
		}
		o.Delivered = true
		return nil
	})
}

func (a *app) makeBranch(ctx context.Context, s *run.Status, o origin) error {
	checkout, err := repo.Open(ctx, o.Repo)
	if err != nil {
		return err
	}
	source, err := a.source(ctx, s)
	if err != nil {
		return err
	}
	best, _ := ladder.Best(s)
	change, err := source.Change(ctx, best.Candidate())
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s\n\nProofloop-Run: %s\nProofloop-Outcome: %s\nProofloop-Tree: %s", s.Objective, s.ID, s.Outcome.V, s.Tree.V)
	return checkout.Deliver(ctx, s.Branch.V, o.BaseCommit, change, message, s.StartedAt.Add(s.Elapsed.Duration))
}

// source opens a run's base.
func (a *app) source(ctx context.Context, s *run.Status) (*tree.Source, error) {
	p, err := plan.Load(ctx, a.store, s.Plan)
	if err != nil {
		return nil, err
	} else if p.Harbor != nil {
		return nil, fault.BadInput("%s is a trial of a Harbor task, which has no tree: see `proofloop logs %[1]s`", s.ID)
	}
	return tree.Open(ctx, a.store, p.Base)
}
