package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// probeTime is how long a hidden check runs on the base: enough to find out that it cannot start.
const probeTime = 2 * time.Second

// Baseline is what each check did on the base, for gates to compare with.
type Baseline struct {
	Version  int     `json:"version"`
	Checks   Results `json:"checks"`   // the visible ones, and the suite if it is of use
	Hidden   Results `json:"hidden"`   // as far as they got in probeTime
	Feedback string  `json:"feedback"` // the first attempt's diagnostics

	SetupSources workspace.Sources `json:"setup_sources,omitempty"`
	Pins         pin.Pins          `json:"pins,omitzero"`
	Testless     bool              `json:"testless,omitempty"` // the tree has no file of tests
	Unbuilt      bool              `json:"unbuilt,omitempty"`  // nor any code
	Boot         BaseBoot          `json:"boot,omitzero"`
	Masters      Masters           `json:"masters,omitzero"`
}

func (b Baseline) hasSuite() bool {
	_, ran := b.Checks[contract.SuiteName]
	return ran
}

// Reproduce prepares a run's snapshot and finds out what its checks do on the base.
func Reproduce(ctx context.Context, site *workspace.Site) (run.Baseline, Baseline, error) {
	r := &reproduction{
		plan:    site.Plan,
		summary: run.Baseline{Failing: []string{}, Flaky: []string{}},
		results: Baseline{Version: run.Version, Checks: Results{}, Hidden: Results{}},
	}
	if review := site.Plan.Review; review != nil {
		change, err := site.Source.Change(ctx, review.Candidate)
		if err != nil {
			return run.Baseline{}, Baseline{}, err
		}
		r.added = slices.DeleteFunc(change.Paths(), func(name string) bool { return site.Source.Manifest[name].Mode != tree.Removed })
	}
	w, err := site.Prepare(ctx, func(w *workspace.Workspace) (bool, error) {
		var err error
		r.needed, err = r.runChecks(ctx, w)
		return r.needed, err
	})
	if err != nil {
		return run.Baseline{}, Baseline{}, err
	}
	defer w.Discard()
	if err := r.pointOutMissing(ctx, site); err != nil {
		return run.Baseline{}, Baseline{}, err
	}
	for _, check := range site.Plan.Hidden { // only now that the snapshot is taken
		result, err := probe(ctx, site, w, check)
		if err := errors.Join(err, r.cannotStart(result)); err != nil {
			return run.Baseline{}, Baseline{}, err
		}
		r.results.Hidden[check.Name] = result
	}
	if err := r.pin(ctx, site); err != nil {
		return run.Baseline{}, Baseline{}, err
	}
	if r.needed {
		if err := r.bootBase(ctx, site); err != nil {
			return run.Baseline{}, Baseline{}, err
		}
		if err := r.captureBoundaries(ctx, site); err != nil {
			return run.Baseline{}, Baseline{}, err
		}
	}
	if err := r.readyToHeal(); err != nil {
		return run.Baseline{}, Baseline{}, err
	}
	var resultsErr, logErr error
	r.summary.Setup, r.log = site.Setup.Notes, slices.Concat(site.Setup.Log, r.log)
	r.results.SetupSources = site.Setup.Sources
	if code := site.Setup.Sources.Code(); len(code) > 0 {
		r.summary.Setup = append(r.summary.Setup, fmt.Sprintf("warning: set-up copied or built from %s, so the checks may not see a change there: "+
			"build in the check, or install as editable", text.List(code, 3)))
	}
	r.summary.Summary = text.Line(strings.Join(r.sentences, "; "), 400)
	r.summary.Results, resultsErr = site.Store.PutJSON(ctx, r.results)
	r.summary.Log, logErr = site.Store.Put(ctx, r.log)
	return r.summary, r.results, errors.Join(resultsErr, logErr)
}

// probe leaves a hidden check's files in the sandbox, which must then be thrown away.
func probe(ctx context.Context, site *workspace.Site, w *workspace.Workspace, check plan.Check) (Result, error) {
	overlay, err := tree.Load(ctx, site.Store, check.Overlay)
	if err == nil {
		err = w.Overlay(ctx, overlay)
	}
	if err != nil {
		return Result{}, err
	}
	check.Timeout = probeTime
	return runCheck(ctx, site.Plan, w, check)
}

type reproduction struct {
	plan      *plan.Plan
	summary   run.Baseline
	results   Baseline
	added     []string     // by the change under review
	files     tree.Listing // the base's, once pin has read them
	needed    bool         // trees will be judged against this base
	sentences []string
	log       []byte
}

func (r *reproduction) runChecks(ctx context.Context, w *workspace.Workspace) (needed bool, err error) {
	for _, check := range r.plan.Visible {
		if err := r.runVisible(ctx, w, check); err != nil {
			return false, err
		}
		if err := w.Restore(ctx); err != nil {
			return false, err
		}
	}
	if r.plan.Review != nil {
		return true, r.runSuiteForReview(ctx, w)
	}
	if r.plan.Lone() {
		return true, nil
	}
	if r.hasWork() && r.plan.Suite != nil {
		err = r.runSuite(ctx, w, *r.plan.Suite)
	}
	if err == nil && r.summary.Reproduced() && (r.plan.Suite != nil || len(r.plan.Visible) > 1) {
		err = r.confirm(ctx, w)
	}
	return r.hasWork(), err
}

func (r *reproduction) hasWork() bool {
	return r.summary.Reproduced() || r.plan.Recipe != "" && len(r.summary.Flaky) == 0
}

func (r *reproduction) runSuiteForReview(ctx context.Context, w *workspace.Workspace) error {
	if r.plan.Suite == nil {
		return nil
	}
	if err := r.runSuite(ctx, w, *r.plan.Suite); err != nil {
		return err
	}
	if result, ran := r.results.Checks[contract.SuiteName]; ran {
		r.sentences = append(r.sentences, "the suite "+result.ending()+result.lastWords())
	} else if len(r.plan.Visible)+len(r.plan.Hidden) == 0 && !r.plan.Exercises() {
		return fault.BadInput("the image %s cannot run the detected suite, `%s`: name a check with --check, or an image with --image", r.plan.Sandbox.Image, r.plan.Suite.Run)
	}
	return nil
}

// confirm makes sure that what the other checks have left in the sandbox, and so in the snapshot,
// is not enough to pass a failing one. Any change at all would then be credited as its fix.
func (r *reproduction) confirm(ctx context.Context, w *workspace.Workspace) error {
	if err := w.Scrub(ctx); err != nil {
		return err
	}
	for _, check := range r.plan.Visible {
		if r.results.Checks[check.Name].Passed() {
			continue
		}
		result, err := runCheck(ctx, r.plan, w, check)
		if err != nil {
			return err
		}
		if result.Passed() {
			r.flaky(result, "failed, and then passed once the other checks had run")
		}
	}
	return nil
}

func (r *reproduction) flaky(second Result, how string) {
	r.summary.Flaky, r.log = append(r.summary.Flaky, second.check.Name), append(r.log, second.logged()...)
	r.sentences = append(r.sentences, second.check.Name+" "+how)
}

// runVisible leaves the tree as each run left it. A check that passes only because of what its last
// run left behind is then flaky, rather than fixed by whatever an agent does.
func (r *reproduction) runVisible(ctx context.Context, w *workspace.Workspace, check plan.Check) error {
	first, err := runCheck(ctx, r.plan, w, check)
	first.Absent = r.plan.Review != nil && r.comesWithChange(first)
	if err := errors.Join(err, r.cannotStart(first)); err != nil {
		return err
	}
	r.results.Checks[check.Name], r.log = first, append(r.log, first.logged()...)
	// A check that hangs is not waited for again and again.
	for runs, took := 1, first.took; again(r.plan, check, runs, took) && (!first.TimedOut || runs < 2); runs++ {
		if err := w.StopAll(ctx); err != nil {
			return err
		}
		next, err := runCheck(ctx, r.plan, w, check)
		if err != nil {
			return err
		}
		if took += next.took; next.Passed() != first.Passed() {
			r.flaky(next, fmt.Sprintf("both failed and passed in %d runs", runs+1))
			return nil
		}
	}
	r.sentences = append(r.sentences, check.Name+" "+first.ending()+first.lastWords())
	if !first.Passed() {
		r.summary.Failing = append(r.summary.Failing, check.Name)
		r.summary.Distance = r.summary.Distance.Plus(first.distance())
		r.results.Feedback += first.told(first.ending())
	}
	return nil
}

func (r *reproduction) runSuite(ctx context.Context, w *workspace.Workspace, check plan.Check) error {
	result, err := runCheck(ctx, r.plan, w, check)
	if err != nil {
		return err
	}
	r.log = append(r.log, result.logged()...)
	if check.Detected && result.notFound() {
		r.summary.Notes = append(r.summary.Notes,
			fmt.Sprintf("no suite will be run: the image cannot run `%s`; name one with checks.suite", check.Run))
		return nil
	}
	if r.results.Checks[contract.SuiteName] = result; !result.Passed() {
		r.summary.Failing = append(r.summary.Failing, contract.SuiteName)
	}
	return r.cannotStart(result)
}

// cannotStart refuses a check that no change to the tree is likely to mend.
func (r *reproduction) cannotStart(result Result) error {
	if !result.notFound() || result.Absent || r.plan.Recipe != "" && result.lacksFile() {
		return nil
	}
	return fault.BadInput("the check `%s` is mistyped, or has a command that is not found in the image %s: %s\n"+
		"Correct it, or name an image that has it with --image. If this is the very failure to repair, put it in a script that exits 1",
		text.Line(result.check.Run, 200), r.plan.Sandbox.Image, text.Line(diagnostic.Excerpt(result.output, 300), 400))
}
