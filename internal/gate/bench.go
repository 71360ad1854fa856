package gate

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/witness"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const keptOutput = 2 << 20

// bench runs checks on changes to the base. It keeps a sandbox for as long as the change stays the same.
type bench struct {
	site   *workspace.Site
	w      *workspace.Workspace
	change tree.Files
}

// onBench makes the judge of a gate that runs checks, with the change's dependencies installed.
func onBench(judge func(context.Context, parts, *bench, *verdict) error) func(context.Context, Case, *verdict) error {
	return inParts(func(ctx context.Context, p parts, v *verdict) error {
		site, err := p.site(ctx)
		if err != nil {
			return err
		}
		b := &bench{site: site}
		defer b.close()
		return judge(ctx, p, b, v)
	})
}

// run gives a check the exact tree, whatever the last one did to it.
func (b *bench) run(ctx context.Context, change tree.Files, check plan.Check) (_ Result, err error) {
	if b.w != nil && sameFiles(change, b.change) {
		err = b.w.Restore(ctx)
	} else {
		b.close()
		b.w, err = b.site.ForChecks(ctx, change)
	}
	if b.change = change; err != nil {
		return Result{}, err
	}
	return runCheck(ctx, b.site.Plan, b.w, check)
}

func (b *bench) close() {
	if b.w != nil {
		b.w.Discard()
		b.w = nil
	}
}

// runCheck runs a check once, in a sandbox as it is, and observes all that can be observed of it.
func runCheck(ctx context.Context, p *plan.Plan, w *workspace.Workspace, check plan.Check) (Result, error) {
	began := time.Now()
	if err := w.RenewServices(ctx); err != nil {
		return Result{}, err
	}
	waited := time.Since(began).Truncate(time.Millisecond)
	reports := reportsOf(check, w)
	if err := reports.clear(ctx); err != nil {
		return Result{}, err
	}
	exit, account, err := watch(ctx, p, w, check)
	if err != nil {
		return Result{}, fmt.Errorf("run the check %q: %w", check.Name, err)
	}
	changes, err := w.Changes(ctx, w.Dir("."))
	if err != nil && !errors.Is(err, sandbox.ErrTooManyChanges) {
		return Result{}, err
	}
	r := Result{
		Code: exit.Code, TimedOut: exit.TimedOut, OutOfMemory: exit.OutOfMemory, Clipped: exit.Omitted > 0,
		Report: diagnostic.Read(exit.Output), Touched: touched(changes), check: check, output: exit.Output, took: waited + exit.Duration,
	}
	if !r.Passed() {
		r.Excerpt = diagnostic.Excerpt(exit.Output, excerptBytes)
	}
	r.Account, err = reports.addTo(ctx, account, changes)
	return r, err
}

// watch runs a check's command with a witness in each of its tests, unless the contract turns that off.
func watch(ctx context.Context, p *plan.Plan, w *workspace.Workspace, check plan.Check) (exit sandbox.Exit, account witness.Account, err error) {
	// Go may not answer from an earlier run.
	command := sandbox.Command{Script: `export GOFLAGS="${GOFLAGS:+$GOFLAGS }-count=1"; ` + check.Run, Dir: check.Dir, Timeout: check.Timeout, Keep: keptOutput}
	if p.Gates[runnerName].Off {
		exit, err = w.Run(ctx, command)
		return exit, account, err
	}
	sources, err := w.Files(ctx, witness.Instruments)
	if err != nil {
		return exit, account, err
	}
	probe, err := witness.Place(ctx, w, w.Dir("."), sources)
	if err != nil {
		return exit, account, err
	}
	command.Script = probe.Script(command.Script)
	if exit, err = w.Run(ctx, command); err != nil {
		return exit, account, err
	}
	if err := w.StopAll(ctx); err != nil {
		return exit, account, err
	}
	account, err = probe.Collect(ctx, exit.Output)
	return exit, account, err
}

var (
	// rewritten matches what runs write again as a matter of course: caches, and the files that the
	// witness for Rust puts back.
	rewritten = regexp.MustCompile(`\.(pyc|rs)$|(^|/)(\.\w*cache|\.vite[\w-]*|target)/`)
	loaded    = regexp.MustCompile(`^(conftest|sitecustomize)\.py$|\.pth$|_test\.go$`)
)

// touched lists the files that a run overwrote or removed, and those it added that a runner would load.
func touched(changes []sandbox.Change) (paths []string) {
	const most = 5000
	for _, c := range changes {
		if !rewritten.MatchString(c.Path) && (!c.Added || loaded.MatchString(path.Base(c.Path))) {
			paths = append(paths, c.Path)
		}
	}
	slices.Sort(paths)
	return paths[:min(len(paths), most)]
}
