package starter

import (
	"context"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

// origin is what only the submitting machine knows of a run: where its branch goes, or its reports.
type origin struct {
	Version     int    `json:"version"`
	Repo        string `json:"repo"`
	BaseCommit  string `json:"base_commit"`
	OKIfPassing bool   `json:"ok_if_passing"`
	SARIF       string `json:"sarif,omitempty"`
	Markdown    string `json:"markdown,omitempty"`
	// Publication is what --deliver has asked for.
	Publication publish.Terms `json:"publication,omitzero"`
	// Event is that of a run which `serve` has started, and alone delivers.
	Event trigger.Case `json:"event,omitzero"`
	// A benchmark has Outputs, unless it is Validating its tasks.
	Outputs    outputs  `json:"outputs,omitzero"`
	Validating bool     `json:"validating,omitempty"`
	Delivery   delivery `json:"delivery,omitzero"` // of an optimisation
	// Delivered keeps a branch that its user has deleted, or a prompt that they have put back, from being made again.
	Delivered bool `json:"delivered"`
	// Signed is, for a fleet's run, one more than the last Leg whose end has a receipt.
	Signed int `json:"signed,omitempty"`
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
	unlock, err := background.Lock(ctx, a.home.Run(id, "origin.lock"))
	if err != nil {
		return err
	}
	defer unlock()

	var o origin
	if err := home.Load(path, run.Version, &o); err != nil {
		return err
	}
	before := o
	if err := edit(&o); err != nil || o == before {
		return err
	}
	return home.Save(path, o)
}

// record makes a run known, and is called within withOrigin. The origin goes first: a command that is
// killed in between then leaves no run, rather than one that cannot be found again or delivered.
func (a *app) record(ctx context.Context, s run.Submission, from origin) error {
	from.Version, s.Queue = run.Version, a.queue
	if err := home.Save(a.home.Run(s.ID, originFile), from); err != nil {
		return err
	}
	return run.Begin(s).Save(ctx, a.store)
}

func (a *app) origin(ctx context.Context, id string) (found origin, err error) {
	err = a.withOrigin(ctx, id, func(o *origin) error { found = *o; return nil })
	return found, err
}
