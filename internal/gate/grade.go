package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// Grade gives the word of a benchmark's grader on the tree that a trial ended with. It is no gate: it
// runs after the loop, which never hears of it.
func Grade(ctx context.Context, c Case) (run.Grade, error) {
	g := &grading{Grader: c.Plan.Grader, grade: run.Grade{GradedIn: trial.FreshSandbox, Tree: c.Candidate.ID, Reward: new(0.0)}}
	var err error
	if g.parts, err = c.takeApart(ctx); err != nil {
		return g.grade, err
	}
	if g.overlay, err = tree.Load(ctx, c.Store, g.Overlay); err != nil {
		return g.grade, err
	}
	if g.planted, err = tree.Load(ctx, c.Store, g.Planted); err != nil {
		return g.grade, err
	}
	if err = g.inSandbox(ctx); errors.Is(err, sandbox.ErrRefused) {
		g.grade.Passed, g.grade.Reason, err = false, "the change left the grader's sandbox unfit for use: "+err.Error(), nil
	} else if err != nil {
		return g.grade, err
	}
	if g.grade.Reason = text.Line(g.grade.Reason, 400); g.grade.Passed {
		g.grade.Reward = new(1.0)
	}
	g.grade.Mergeability = mergeability(g.Rubric, g.grade.Rubric)
	g.grade.Log, err = c.Store.Put(ctx, g.log)
	return g.grade, err
}

type grading struct {
	parts
	*plan.Grader
	overlay tree.Files
	planted tree.Files
	grade   run.Grade
	log     []byte
}

func (g *grading) inSandbox(ctx context.Context) error {
	site, err := g.site(ctx)
	if err != nil {
		return err
	}
	w, err := site.ForGrader(ctx, g.Change, g.overlay.With(g.planted))
	if fault.IsBadInput(err) && site != g.Site {
		g.grade.Reason, g.log = "set-up fails with the change's dependencies: "+err.Error(), []byte(err.Error())
		return nil
	} else if err != nil {
		return err
	}
	defer w.Discard()
	if err := w.Put(ctx, w.Dir("."), g.unpatched()); err != nil {
		return err
	}
	r, err := runCheck(ctx, g.Plan, w, g.Check)
	if err != nil {
		return err
	}
	g.log = r.logged()
	if g.grade.Reason, err = g.fault(ctx, r); err != nil {
		return err
	}
	g.grade.Passed = g.grade.Reason == ""
	return g.mark(ctx, w)
}

// unpatched is the base's version of the files through which a change could mend the grader's run, and
// not the code. The rubric sees the change's again.
func (g *grading) unpatched() tree.Files {
	return g.before.Only(func(name string) bool {
		return len(g.overlay) > 0 && pin.LoadedUnasked(name) && !slices.Contains(g.overlay.Paths(), name)
	})
}

// fault says why a run of the grader is no pass, if it is none. An exit code is not enough: the change
// runs inside the grader, and can end it early.
func (g *grading) fault(ctx context.Context, r Result) (string, error) {
	if !r.Passed() {
		return "the grader " + r.ending() + r.lastWords(), nil
	}
	base, err := g.onBase(ctx)
	if err != nil {
		return "", err
	}
	if l := (standard{base: base, target: true}).assess(r); l.weight == evidence.Blocking {
		return "the grader " + l.how, nil
	}
	seen := sightOf(Results{"": r})
	for _, test := range g.Tests {
		if seen.of(test) != pass {
			return fmt.Sprintf("the grader exited 0 but the test %q was not seen to pass", test), nil
		}
	}
	v := &verdict{}
	if g.crossExamine("the grader", g.withOpenChecks(base), r, true, v); v.blocks() && !g.Plan.Gates[runnerName].Off {
		return evidence.Record{Findings: v.findings}.Messages(evidence.Blocking)[0], nil
	}
	return "", nil
}

// onBase is what the grader does with no change, which shows the tests that it has. A task's trials share it.
func (g *grading) onBase(ctx context.Context) (base Result, err error) {
	record := "graders/" + plan.Hash([]any{g.Plan.Sandbox, g.Plan.Base, g.Plan.Gates, g.Check}) + ".json"
	if err = g.Store.Load(ctx, record, &base); !errors.Is(err, store.ErrNotFound) {
		return base, err
	}
	w, err := g.ForGrader(ctx, nil, g.overlay)
	if err != nil {
		return base, err
	}
	defer w.Discard()
	if base, err = runCheck(ctx, g.Plan, w, g.Check); err != nil {
		return base, err
	} else if base.TimedOut { // as when the fault is a hang; it has then shown nothing of its tests
		base = Result{Code: base.Code, TimedOut: true}
	}
	return base, g.Store.Save(ctx, record, base)
}

// mark runs the rubric's commands, each on the exact tree.
func (g *grading) mark(ctx context.Context, w *workspace.Workspace) error {
	for _, c := range g.Rubric {
		if err := w.Restore(ctx); err != nil {
			return err
		}
		if err := w.RenewServices(ctx); err != nil {
			return err
		}
		exit, err := w.Run(ctx, sandbox.Command{Script: c.Run, Timeout: c.Timeout})
		if err != nil {
			return err
		}
		r := Result{Code: exit.Code, TimedOut: exit.TimedOut, OutOfMemory: exit.OutOfMemory, check: c.Check, output: exit.Output, took: exit.Duration}
		g.log = append(g.log, r.logged()...)
		g.grade.Rubric = append(g.grade.Rubric, trial.Mark{Name: c.Name, Weight: c.Weight, Blocker: c.Blocker, Passed: r.Passed()})
	}
	return nil
}

// mergeability is 0 if a blocker has not passed, and otherwise the share of the weight that has.
func mergeability(rubric []plan.Criterion, marks []trial.Mark) *float64 {
	if len(rubric) == 0 {
		return nil
	}
	var earned, total float64
	for i, c := range rubric {
		passed := i < len(marks) && marks[i].Passed
		if total += c.Weight; passed {
			earned += c.Weight
		} else if c.Blocker {
			return new(0.0)
		}
	}
	return new(earned / total)
}
