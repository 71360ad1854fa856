package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Request is what a plan is made from.
type Request struct {
	Contract *contract.Contract
	Repo     *repo.Repo
	// Base and Head are the two ends of a change to verify. A repair has neither: it starts from the working tree.
	Base, Head *repo.Export
	// CheckDir is where in the repo the visible checks run, if not where the contract's commands do.
	CheckDir string
	Home     string   // left out of the tree if it lies in the repo
	Private  []string // a benchmark's own files, by their real paths: in no tree, and in no folder that is sent
	Gates    []string // those that a contract may configure
	Store    *store.Store
	Backend  sandbox.Backend
	Getenv   func(string) string
	// Fleet, unless it is nil, is the Backend. The keys and secrets are then its workers', and Getenv knows nothing of them.
	Fleet Fleet
	// Ladder is for a contract that has none, in place of the default.
	Ladder []Rung
	Tell   func(string) // what the user should know of how the contract was read
}

type builder struct {
	Request
	contractDir string   // in the repo: what its commands and patterns are relative to
	withhold    []string // in the repo: what no sandbox may see
	skip        []string // in the repo: what is not even stored
	private     []string // on the host: what must not travel with a folder that holds it

	vetting bool // nothing is to be stored

	base      tree.Base // once it is captured
	files     repo.Listing
	headFiles repo.Listing // with the change under review
	recipe    *Recipe      // of the image, if a fleet has built it
}

// Build checks everything that can be checked for free (keys, prices, engine, images and agents)
// and captures the working tree. It also returns the commit that a fix will go on top of.
func Build(ctx context.Context, r Request) (p *Plan, baseCommit string, err error) {
	b := &builder{Request: r, contractDir: ".", withhold: []string{contract.FileName}}
	c := r.Contract
	p = &Plan{Version: run.Version, Recipe: run.Recipe(c.Recipe)}
	if c.Path != "" {
		b.private = []string{realPath(c.Path)}
		if p.Contract, err = r.Store.Put(ctx, c.Text); err != nil {
			return nil, "", err
		}
	}
	if rel, inside := b.rel(c.Path); c.Path != "" && inside {
		b.withhold = append(b.withhold, rel)
		if dir, inside := b.rel(filepath.Dir(c.Path)); inside && filepath.Base(c.Path) == contract.FileName { // a link governs its own folder
			b.contractDir = dir
		}
	}
	p.Limits = limits(c.Limits, p.Recipe)
	if err = cmp.Or(b.terms(ctx, p), b.oversight(p)); err != nil {
		return nil, "", err
	}
	secrets, err := b.secrets(ctx)
	if err != nil {
		return nil, "", err
	}
	if p.Ladder, err = b.ladder(ctx); err != nil {
		return nil, "", err
	}
	if p.Tactics, p.Reviewers, err = b.tactics(ctx, p.Ladder); err != nil {
		return nil, "", err
	}
	if err = b.checkReserve(p.Tactics.Council, p.Limits); err != nil {
		return nil, "", err
	}
	if p.Grill, err = b.grill(ctx, p); err != nil {
		return nil, "", err
	}
	if p.Estimator, err = b.estimator(); err != nil {
		return nil, "", err
	}
	if p.Tactics.Memory {
		p.Memory = Hash(r.Repo.Root)
	}
	if err = p.CheckKeys(r.Getenv); err != nil && r.Fleet == nil {
		return nil, "", err
	}
	captured, err := b.capture(ctx)
	if err != nil {
		return nil, "", err
	}
	p.Base = captured.Base
	p.setSuite(b.suite())
	p.Masters = b.masters(p)
	if p.Spec, err = b.spec(); err != nil {
		return nil, "", err
	}
	if r.Head != nil {
		if err := b.review(ctx, p); err != nil {
			return nil, "", err
		}
	}
	if p.Sandbox, err = b.sandbox(ctx, p); err != nil {
		return nil, "", err
	}
	p.Sandbox.Secrets = secrets
	if p.App, err = b.app(ctx, p); err != nil {
		return nil, "", err
	}
	if err = b.checkJudges(p); err != nil {
		return nil, "", err
	}
	for _, rung := range p.Hands() {
		if _, err := p.InstallAgent(ctx, rung, r.Backend, r.Store, r.Getenv, r.Tell); err != nil {
			return nil, "", err
		}
	}
	return p, captured.Commit, nil
}

// terms fills in what the contract asks of a change.
func (b *builder) terms(ctx context.Context, p *Plan) (err error) {
	c := b.Contract
	p.Objective, p.Visible = b.objective(), b.visible()
	p.Protected, p.Editable = under(b.contractDir, c.Protected), under(b.contractDir, c.Editable)
	p.Expect, p.Scope = b.expect(), b.scope()
	if p.Gates, err = b.gates(); err == nil {
		p.Hidden, err = b.hidden(ctx)
	}
	return err
}

func limits(written contract.Limits, recipe run.Recipe) run.Limits {
	usual := run.Limits{
		Attempts: contract.DefaultAttempts, Budget: contract.DefaultBudget,
		AttemptTimeout: run.Seconds{Duration: contract.DefaultAttemptTimeout}, RunTimeout: run.Seconds{Duration: contract.DefaultRunTimeout},
	}
	if recipe == run.Heal {
		usual.Attempts, usual.RunTimeout.Duration = contract.DefaultHealAttempts, contract.DefaultHealTimeout
	}
	return Stated(written, usual)
}

func (b *builder) checkDir() string { return cmp.Or(b.CheckDir, b.contractDir) }

func (b *builder) visible() (checks []Check) {
	for _, c := range b.Contract.Checks.Visible {
		checks = append(checks, Check{
			Name: c.Name, Run: c.Run, Dir: b.checkDir(), JUnit: c.JUnit,
			Timeout: c.Timeout.Or(contract.DefaultCheckTimeout), Runs: int(c.Runs),
		})
	}
	return checks
}

func (b *builder) hidden(ctx context.Context) (checks []Check, err error) {
	for i, c := range b.Contract.Checks.Hidden {
		check := Check{Name: c.Name, Run: c.Run, Dir: b.contractDir, JUnit: c.JUnit, Timeout: c.Timeout.Or(contract.DefaultCheckTimeout)}
		if key := fmt.Sprintf("checks.hidden[%d].overlay", i); c.Overlay != "" {
			b.private = append(b.private, realPath(b.Contract.HostPath(c.Overlay)))
			if rel, inside := b.rel(b.Contract.HostPath(c.Overlay)); inside {
				if rel == "." || rel == b.contractDir {
					return nil, b.Contract.Errorf(key, "an overlay is kept from the agent, so it cannot be the project itself")
				}
				b.withhold = append(b.withhold, rel)
			}
			if check.Overlay, err = b.folder(ctx, key, c.Overlay, b.contractDir, nil); err != nil {
				return nil, err
			}
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// folder stores a folder of the host, less what lies at skip, with its paths moved under prefix.
func (b *builder) folder(ctx context.Context, key, written, prefix string, skip []string) (store.Digest, error) {
	dir := realPath(b.asInBase(b.Contract.HostPath(written)))
	files, secrets, err := tree.ReadFolder(dir, append(slices.Clip(skip), b.wholeHome()))
	if err != nil {
		return "", b.Contract.Errorf(key, "%s must be a folder that can be read: %w", key, err)
	}
	if len(files) == 0 {
		return "", b.Contract.Errorf(key, "%s has no files to send in %s", key, dir)
	}
	if len(secrets) > 0 {
		b.Tell(fmt.Sprintf("left out of %s as secrets: %s", written, text.List(secrets, 5)))
	}
	return files.Under(prefix).Save(ctx, b.Store)
}

// wholeHome has the other tenants' parts too, which no tree and no folder may take along.
func (b *builder) wholeHome() string { return string(home.Home(b.Home).Root()) }

func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	name, _ = filepath.Abs(name)
	return name
}

func (b *builder) gates() (map[string]Gate, error) {
	gates := map[string]Gate{}
	for _, name := range slices.Sorted(maps.Keys(b.Contract.Gates)) {
		if !slices.Contains(b.Gates, name) {
			return nil, b.Contract.Errorf("gates."+name, "unknown gate %q; did you mean %q? (gates takes %s; the checks cannot be turned off)",
				name, contract.Nearest(name, b.Gates), strings.Join(b.Gates, ", "))
		}
		gates[name] = Gate{b.Contract.Gates[name].Off, time.Duration(b.Contract.Gates[name].Timeout)}
	}
	return gates, nil
}

func (b *builder) expect() (expected []Expectation) {
	for _, e := range b.Contract.Expect {
		expected = append(expected, Expectation{strings.TrimSpace(e.Test), e.Before, e.After, "contract"})
	}
	return expected
}

func (b *builder) scope() *Scope {
	s := b.Contract.Scope
	if s.MaxFiles == nil && s.MaxNetLines == nil && len(s.Paths) == 0 {
		return nil
	}
	return &Scope{(*int)(s.MaxFiles), (*int)(s.MaxNetLines), under(b.contractDir, s.Paths), bool(s.Enforce)}
}

func (b *builder) capture(ctx context.Context) (repo.Captured, error) {
	if b.Base != nil {
		captured, err := b.Base.Capture(ctx, b.Store, b.withhold)
		b.base, b.files = captured.Base, b.Base.Listing(captured.Manifest.InSandbox())
		return captured, err
	}
	if rel, inside := b.Repo.Rel(b.wholeHome()); inside {
		b.skip = append(b.skip, rel)
	}
	captured, err := b.Repo.Capture(ctx, b.Store, b.withhold, b.skip)
	captured.TellLeftOut(b.Tell)
	b.base, b.files = captured.Base, b.Repo.Only(captured.Manifest.InSandbox())
	return captured, err
}

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

// under makes patterns that are relative to dir relative to the tree's root.
func under(dir string, globs []contract.Glob) (rooted []contract.Glob) {
	for _, glob := range globs {
		rooted = append(rooted, contract.Glob(path.Join(globSyntax.ReplaceAllString(dir, `\$0`), string(glob))))
	}
	return rooted
}
