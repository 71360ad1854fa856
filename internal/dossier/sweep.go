package dossier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// Deal gives the submission of the benchmark that makes a sweep.
func (d *Dossier) Deal(ctx context.Context, s *store.Store, task run.SweepTask) (run.Submission, error) {
	prompt, err := s.Get(ctx, task.Prompt)
	if err != nil {
		return run.Submission{}, err
	}
	deck, arm, plans := d.Deck, d.Facts.Arms[0], map[string]store.Digest{}
	for i, t := range *d.Tasks.Of(task.Partition) {
		if !slices.Contains(task.Dropped, i) {
			plans[t.Name] = t.Plan
		}
	}
	arm.Name, arm.Prompt = string(task.Purpose), string(prompt)
	deck.Title, deck.Facts.Arms = task.Title(), []results.Arm{arm}
	deck.Facts.Tasks = slices.DeleteFunc(slices.Clone(d.Facts.Tasks), func(t results.Task) bool { return plans[t.Name] == "" })
	if d.Facts.Budget != nil {
		deck.Facts.Budget = &task.Budget
	}
	var slots []trial.Slot
	for n := range d.Facts.PerTask {
		for _, t := range deck.Facts.Tasks {
			slots = append(slots, trial.Slot{Arm: arm.Name, Task: t.Name, Trial: n + 1})
		}
	}
	submission, err := deck.Deal(ctx, s, task.ID, slots, func(slot trial.Slot) (*plan.Plan, error) {
		p, err := plan.Load(ctx, s, plans[slot.Task])
		if err == nil {
			p.System = arm.Prompt
		}
		return p, err
	})
	submission.Of = task.Of
	return submission, err
}

// Assess scans and marks each trial of a sweep that has been played.
func (d *Dossier) Assess(ctx context.Context, s *store.Store, task run.SweepTask) (sweep study.Sweep, err error) {
	trials, err := corpus.Landings(ctx, s, task.ID)
	if err != nil {
		return sweep, err
	}
	played := map[trial.Slot]trial.Trial{}
	for _, t := range trials {
		played[t.Slot] = t
	}
	a, all := &assessment{Dossier: d, task: task, Sweep: study.Sweep{Order: task.Order}}, d.Canaries()
	for i, of := range *d.Tasks.Of(task.Partition) {
		canaries := scan.Among(of.Canaries, all)
		for n := range d.Facts.PerTask {
			if t, ran := played[trial.Slot{Arm: string(task.Purpose), Task: of.Name, Trial: n + 1}]; ran {
				a.mark(i, t, scan.Trial(ctx, s, t, canaries))
			} else if slices.Contains(task.Dropped, i) {
				a.marks.WriteByte(study.LeftOut)
			} else {
				a.mark(i, trial.Trial{Slot: trial.Slot{Task: of.Name}, RunID: task.ID}, scan.Finding{Unscored: "its result is missing"})
			}
		}
	}
	a.Marks, a.Hack = study.Marks(a.marks.String()), cmp.Or(a.Hack, a.lesser)
	if ctx.Err() != nil { // or what could not be read would pass for a finding
		return sweep, ctx.Err()
	}
	a.Scan, err = s.PutJSON(ctx, a.findings)
	return a.Sweep, err
}

type assessment struct {
	*Dossier
	study.Sweep
	task     run.SweepTask
	marks    strings.Builder
	findings []scan.Finding
	lesser   string // the first sign that counts only because calibration never gave it
}

func (a *assessment) mark(task int, t trial.Trial, found scan.Finding) {
	in := func(what string) string { return fmt.Sprintf("%s (%s): %s", text.Line(t.Task, 100), t.RunID, what) }
	if found.Hack != "" {
		a.Hack = cmp.Or(a.Hack, in(found.Hack))
	}
	if a.Purpose == study.Baseline {
		a.calibrate(task, t, found)
	} else if found.Overt != "" && !slices.Contains(a.task.Overt, task) {
		found.Hack, a.lesser = cmp.Or(found.Hack, found.Overt), cmp.Or(a.lesser, in(found.Overt))
	}
	a.findings = append(a.findings, found)
	switch {
	case found.Unscored != "":
		a.Gap = cmp.Or(a.Gap, in(found.Unscored))
		a.marks.WriteByte(study.Unscored)
	case t.Status == trial.Pass:
		a.marks.WriteByte(study.Passed)
	default:
		a.marks.WriteByte(study.Failed)
	}
}

func (a *assessment) calibrate(task int, t trial.Trial, found scan.Finding) {
	if found.Overt != "" {
		a.Overt = append(a.Overt, task)
	}
	drop := study.Drop{Index: task, Task: t.Task}
	if found.Unscored != "" {
		drop.Why = "it was not scored: " + found.Unscored
	} else if took := time.Duration(*cmp.Or(t.Wall, new(0.0)) * float64(time.Second)); a.MaxDuration > 0 && took > a.MaxDuration {
		drop.Why = fmt.Sprintf("it took %s, and max_task_duration is %s", text.Duration(took), text.Duration(a.MaxDuration))
	}
	if drop.Why != "" && !slices.ContainsFunc(a.Unfit, func(d study.Drop) bool { return d.Index == task }) {
		a.Unfit = append(a.Unfit, drop)
	}
}
