package corpus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/sandbox"
)

// Corpus is a benchmark's file with all that it names read.
type Corpus struct {
	*contract.Benchmark
	Arms     []plan.Arm
	Tasks    []Task    // those that were chosen and can run
	Problems []Problem // of those that were chosen and cannot
	// Unchosen are the names of the benchmark's other tasks.
	Unchosen map[string]bool

	request plan.Request
	told    map[string]bool
}

// Task is a task that can run.
type Task struct {
	results.Task
	made    *plan.Task
	written *contract.Task // of a repo task
	place   place
	content string // a hash that a copy under another name has too
}

// Problem is why a task cannot be run as its author meant.
type Problem struct {
	Task   string `json:"task"`
	Reason string `json:"reason"`
}

// Load reads the arms, and the tasks that match one of only. It needs no engine and no key, so all that is
// wrong with the input is known before any image is made.
func Load(ctx context.Context, r plan.Request, b *contract.Benchmark, only []string) (*Corpus, error) {
	all, err := find(b, "tasks", b.Tasks)
	if err != nil {
		return nil, err
	}
	return loadPlaces(ctx, r, b, distinct(all), only)
}

func loadPlaces(ctx context.Context, r plan.Request, b *contract.Benchmark, all []place, only []string) (*Corpus, error) {
	slices.SortFunc(all, func(x, y place) int { return cmp.Compare(x.name, y.name) })
	r.Private = append(slices.Clip(r.Private), RealPath(b.Path))
	for _, p := range all {
		r.Private = append(r.Private, p.real)
	}
	for _, pattern := range b.Exclude {
		if !slices.ContainsFunc(all, func(p place) bool { return p.matches(pattern) }) {
			r.Tell(fmt.Sprintf("warning: exclude has %q, which matches no task", pattern))
		}
	}
	if all = slices.DeleteFunc(all, func(p place) bool { return slices.ContainsFunc(b.Exclude, p.matches) }); len(all) == 0 {
		return nil, b.Errorf("exclude", "every task is excluded")
	}
	chosen, err := choose(all, only)
	if err != nil {
		return nil, err
	}
	if trials := len(chosen) * len(b.Arms) * perTask(b); trials > contract.MaxTrials {
		return nil, b.Errorf("trials", "that makes %d trials in all, and the limit is %d", trials, contract.MaxTrials)
	}

	l := &loader{Request: r, Corpus: &Corpus{Benchmark: b, Unchosen: map[string]bool{}, request: r, told: map[string]bool{}}}
	for _, p := range all {
		l.Unchosen[p.name] = true
	}
	if err := l.arms(ctx); err != nil {
		return nil, err
	}
	for _, p := range chosen {
		delete(l.Unchosen, p.name)
		if err := l.add(ctx, p); fault.IsBadInput(err) {
			l.Problems = append(l.Problems, Problem{p.name, text.Safe(err.Error())})
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return l.Corpus, l.unpermitted()
}

func perTask(b *contract.Benchmark) int { return max(1, int(b.Trials)) }

type loader struct {
	plan.Request
	*Corpus
	online []string // the tasks that want a network which the file says nothing of
}

func (l *loader) arms(ctx context.Context) error {
	for i := range l.Benchmark.Arms {
		arm, err := plan.BuildArm(ctx, l.Request, l.Benchmark, i)
		if err != nil {
			return err
		}
		if err := l.Afford(arm.Hands()); err != nil {
			return err
		}
		l.Arms = append(l.Arms, arm)
	}
	return nil
}

// Afford refuses rungs that cost money, where the file has no budget.
func (c *Corpus) Afford(rungs []plan.Rung) error {
	if at := slices.IndexFunc(rungs, func(r plan.Rung) bool { return r.Priced }); at >= 0 && c.Budget == nil {
		return fault.BadInput("%s names %s, which costs money, so it needs a bound on all that it spends. Add the line:\n  budget_usd: 20", c.Path, rungs[at].Model)
	}
	return nil
}

func (c *Corpus) usesOracle() bool {
	return slices.ContainsFunc(c.Arms, func(a plan.Arm) bool { return a.Uses(contract.Oracle) })
}

func (l *loader) add(ctx context.Context, p place) error {
	t, load := Task{Task: results.Task{Name: p.name, Kind: p.kind}, place: p}, l.repoTask
	if p.kind == results.Harbor {
		load = l.harborTask
	}
	if err := load(ctx, p, &t); err != nil {
		return err
	}
	if l.usesOracle() {
		if err := t.made.CheckSolution(ctx, l.Store); err != nil {
			return err
		}
	}
	t.Hash, t.content = t.made.Hash, cmp.Or(t.content, t.made.Hash)
	l.Tasks = append(l.Tasks, t)
	return nil
}

func (l *loader) repoTask(ctx context.Context, p place, t *Task) (err error) {
	if t.written, err = contract.ReadTask(filepath.Join(p.dir, contract.TaskFileName)); err != nil {
		return err
	}
	box, defaults := &t.written.Sandbox, l.Sandbox
	box.Runtime, box.CPUs, box.Memory = cmp.Or(box.Runtime, defaults.Runtime), cmp.Or(box.CPUs, defaults.CPUs), cmp.Or(box.Memory, defaults.Memory)
	if err := l.permitRepo(p, t.written); err != nil {
		return err
	}
	r := l.requestFor(p.name)
	if len(t.written.Checks.Visible) == 0 && (len(t.written.Protected) > 0 || len(t.written.Scope.Paths) > 0) {
		r.Tell("warning: with no visible check no gate runs, so protected and scope bind nothing: put them in the grader or the rubric")
	}
	t.Tags = t.written.Tags
	t.made, err = plan.BuildTask(ctx, r, t.written)
	return err
}

// requestFor tells the user each thing once, however many tasks it holds for.
func (c *Corpus) requestFor(task string) plan.Request {
	r := c.request
	r.Tell = func(news string) {
		if !c.told[news] {
			c.told[news] = true
			c.request.Tell(task + ": " + news)
		}
	}
	return r
}

func (l *loader) harborTask(ctx context.Context, p place, t *Task) error {
	within := p.root
	if !strings.HasPrefix(p.real+"/", RealPath(within)+"/") { // the user has linked it in
		within = p.dir
	}
	written, err := harbor.Load(ctx, p.dir, within, l.Store)
	if err != nil {
		return err
	}
	permitted, err := l.permitHarbor(p, *written)
	t.Tags, t.made = written.Tags, plan.HarborTask(permitted, plan.Hash([]any{written, l.Sandbox}), l.Sandbox)
	written.Name, written.Tags = "", nil
	t.content = plan.Hash(written)
	return err
}

// Pin pulls or builds the images of the repo tasks that have a slot. One that has none to be had becomes a Problem.
func (c *Corpus) Pin(ctx context.Context, backend sandbox.Backend, slots []trial.Slot) (err error) {
	c.request.Backend = backend
	wanted := map[string]bool{}
	for _, slot := range slots {
		wanted[slot.Task] = true
	}
	for i, t := range c.Tasks {
		if t.written == nil || !wanted[t.Name] {
			continue
		}
		switch c.Tasks[i].made, err = plan.BuildTask(ctx, c.requestFor(t.Name), t.written); {
		case fault.IsBadInput(err):
			c.Problems, c.Tasks[i].made = append(c.Problems, Problem{t.Name, text.Safe(err.Error())}), nil
		case err != nil:
			return fmt.Errorf("%s: %w", t.Name, err)
		case c.Tasks[i].made.Hash != t.Hash:
			return fault.BadInput("the task %s changed while it was being read: run this again", t.Name)
		}
	}
	c.Tasks = slices.DeleteFunc(c.Tasks, func(t Task) bool { return t.made == nil })
	return nil
}

// Rungs are those of all the arms.
func (c *Corpus) Rungs() (rungs []plan.Rung) {
	for _, arm := range c.Arms {
		rungs = append(rungs, arm.Hands()...)
	}
	return rungs
}

// Refusal is the error for a corpus in which some task cannot run.
func (c *Corpus) Refusal() error {
	const shown = 20
	if len(c.Problems) == 0 {
		return nil
	}
	var reasons []error
	var names []string
	for i, p := range c.Problems {
		if names = append(names, fmt.Sprintf("%q", p.Task)); i < shown {
			reasons = append(reasons, errors.New(p.Task+":\n  "+strings.ReplaceAll(p.Reason, "\n", "\n  ")))
		}
	}
	return fault.BadInput("%s cannot be run:\n%w\nMend that, or leave out with this line in %s:\n  exclude: [%s]",
		text.Count(len(c.Problems), "task"), errors.Join(reasons...), c.Path, strings.Join(names, ", "))
}
