package dossier

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/sandbox"
)

// A workflow carries a letter for each trial from one history to the next, and a line for each task
// that it drops. These keep both within Temporal's limit on a payload.
const (
	maxTrials = 1_000_000
	maxTasks  = 2_000 // in a partition
)

const defaultProgram = "Improve the prompt, so that the agent solves more tasks like these, and not only these.\n"

// Inputs are an optimisation's file with all that it names read.
type Inputs struct {
	*contract.Optimization
	Terms study.Terms
	Saved []byte // the prompt's file, byte for byte

	corpus            *corpus.Corpus
	proposer          *plan.Plan
	original, program string
}

// Read needs no engine and no key, so all that is wrong with the input is known before any image is made.
func Read(ctx context.Context, r plan.Request, o *contract.Optimization) (in *Inputs, err error) {
	in = &Inputs{Optimization: o, program: defaultProgram}
	if in.original, in.Saved, err = o.Prose("prompt", o.Prompt); err != nil {
		return nil, err
	}
	if o.Program != "" {
		if in.program, _, err = o.Prose("program", o.Program); err != nil {
			return nil, err
		}
	}
	if in.corpus, err = corpus.LoadSplit(ctx, r, o); err != nil {
		return nil, err
	}
	if in.proposer, err = plan.BuildProposer(ctx, in.corpus.Request(), o); err != nil {
		return nil, err
	}
	in.Terms = study.Terms{
		Policy: study.Policy(o.Policy), Z: cmp.Or(float64(o.Z), contract.DefaultZ), Rounds: cmp.Or(int(o.Rounds), contract.DefaultRounds),
		BaselineRuns: cmp.Or(int(o.BaselineRuns), contract.DefaultBaselineRuns), Trials: max(1, int(o.Trials)), MinStable: max(1, int(o.MinStable)),
		Tasks: study.Both[int]{In: len(in.corpus.In(study.HeldIn)), Out: len(in.corpus.In(study.HeldOut))},
	}
	if err := cmp.Or(in.corpus.Afford(in.proposer.Ladder), in.checkSize()); err != nil {
		return nil, err
	}
	in.Terms.Prompt, err = r.Store.Put(ctx, []byte(in.original))
	return in, err
}

func (in *Inputs) checkSize() error {
	for _, p := range study.Partitions {
		switch n := *in.Terms.Tasks.Of(p); {
		case n == 0:
			return in.Errorf("exclude", "every %s task is excluded", p.Title())
		case n < in.Terms.MinStable:
			return in.Errorf("min_stable_tasks", "min_stable_tasks is %d, and %s has only %s", in.Terms.MinStable, p, text.Count(n, "task"))
		case n > maxTasks:
			return in.Errorf(string(p), "%s has %d tasks, and the limit is %d", p, n, maxTasks)
		}
	}
	if most := in.Terms.MostTrials(); most > maxTrials {
		return in.Errorf("rounds", "that could make %d trials in all, and the limit is %d: lower rounds or trials", most, maxTrials)
	}
	return nil
}

// Rungs are the agent's and the proposer.
func (in *Inputs) Rungs() []plan.Rung { return slices.Concat(in.corpus.Rungs(), in.proposer.Ladder) }

// Names lists the tasks of a partition.
func (in *Inputs) Names(p study.Partition) (names []string) {
	for _, task := range in.corpus.In(p) {
		names = append(names, task.Name)
	}
	return names
}

// MostCost is the budget, unless every trial and every proposal at its own limit would come to less.
func (in *Inputs) MostCost() (most money.USD, metered bool) {
	dollars, sweeps, metered := float64(in.Terms.Rounds)*in.proposer.Limits.Budget.Dollars(), in.Terms.MostSweeps(), true
	for _, partition := range study.Partitions {
		for _, task := range in.corpus.In(partition) {
			p := task.Plan(in.corpus.Arms[0])
			if metered = metered && !corpus.Unmetered(p); slices.ContainsFunc(p.Hands(), func(r plan.Rung) bool { return r.Priced }) {
				dollars += p.Limits.Budget.Dollars() * float64(*sweeps.Of(partition)*in.Terms.Trials)
			}
		}
	}
	return money.FromDollars(min(dollars, in.budget().Dollars())), metered
}

func (in *Inputs) budget() money.USD { return money.USD(*cmp.Or(in.Budget, new(contract.Dollars))) }

// Hash is the same for two readings that would make the same run.
func (in *Inputs) Hash() string {
	deck := in.corpus.Deck(in.corpus.Facts())
	deck.Title = ""
	return plan.Hash([]any{deck, in.Names(study.HeldIn), in.Terms, in.program, in.proposer, in.MaxTaskDuration})
}

// Submit pins the images, stores the dossier, and gives the submission of a run on it.
func (in *Inputs) Submit(ctx context.Context, backend sandbox.Backend, id, product string) (_ run.Submission, err error) {
	var slots []trial.Slot
	for _, task := range in.corpus.Tasks {
		slots = append(slots, trial.Slot{Task: task.Name})
	}
	if err := cmp.Or(in.corpus.Pin(ctx, backend, slots), in.corpus.Refusal()); err != nil {
		return run.Submission{}, err
	}
	facts := in.corpus.Facts()
	facts.Product = product
	d, err := in.compile(ctx, in.corpus.Request(), facts)
	if err != nil {
		return run.Submission{}, err
	}
	s := run.Submission{
		ID: id, Study: &in.Terms, Objective: text.Line("optimise "+in.Path, 200), Limits: run.Limits{Budget: in.budget()},
		Ladder: []run.Rung{}, StartedAt: time.Now().UTC().Truncate(time.Millisecond),
	}
	s.Plan, err = in.corpus.Request().Store.PutJSON(ctx, d)
	return s, err
}

func (in *Inputs) compile(ctx context.Context, r plan.Request, facts results.Facts) (*Dossier, error) {
	_, metered := in.MostCost()
	d := &Dossier{Deck: in.corpus.Deck(facts), Original: in.original, Program: in.program, MaxDuration: time.Duration(in.MaxTaskDuration), Unmetered: !metered}
	d.Rungs = in.Rungs()
	var secrets []*scan.Secrets
	var told strings.Builder
	for _, partition := range study.Partitions {
		found := in.corpus.In(partition)
		tasks := make([]Task, len(found))
		for i, task := range found {
			p := task.Plan(in.corpus.Arms[0])
			told.WriteString(p.Objective + "\n")
			if err := tasks[i].guard(ctx, r.Store, task.Task, p); err != nil {
				return nil, err
			}
			secrets = append(secrets, &tasks[i].Secrets)
		}
		*d.Tasks.Of(partition) = tasks
	}
	scan.Sift(secrets, told.String())
	proposer, err := plan.BuildProposer(ctx, r, in.Optimization)
	if err == nil {
		d.Proposer, err = r.Store.PutJSON(ctx, proposer)
	}
	return d, err
}

func (t *Task) guard(ctx context.Context, s *store.Store, task results.Task, p *plan.Plan) (err error) {
	if t.Answers, err = scan.Answers(ctx, s, p); err != nil {
		return err
	}
	if t.Canaries, err = scan.Guard(ctx, s, p, task.Hash); err != nil {
		return err
	}
	t.Name, t.Objective = task.Name, text.Line(scan.Redactor(t.Canaries).Replace(p.Objective), 500)
	t.Plan, err = s.PutJSON(ctx, p)
	return err
}
