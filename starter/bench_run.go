package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gate"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

type benchRunOptions struct {
	file                       string
	tasks                      []string
	dryRun, retryInfra, detach bool
	outputs
}

func (a *app) benchRunCommand() *cobra.Command {
	var o benchRunOptions
	cmd := &cobra.Command{
		Use:   "run -f FILE --out RESULTS",
		Short: "Try each task with each set-up, and write the results",
		Long: `Run makes the trials that RESULTS lacks. So the same command goes on with a run that was
stopped or killed, or that reached its budget, and never samples a trial twice. For a fresh
sample, name another file.

It exits 0 when its trials have ended, whether they passed or failed; 1 if the budget stopped it;
and 3 if faults of the infrastructure did.`,
		Example: `  proofloop bench run -f bench.yaml --dry-run
  proofloop bench run -f bench.yaml --out results.json --html report.html
  proofloop bench run -f bench.yaml --out results.json --retry-infra`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.benchRun(ctx, o) }),
	}
	benchmarkFlags(cmd, &o.file, &o.tasks)
	flags := cmd.Flags()
	flags.StringVar(&o.Results, "out", "", "write the results to the file `RESULTS`")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the corpus and list what would run, with no engine and no key")
	flags.BoolVar(&o.retryInfra, "retry-infra", false, "run again just the trials of RESULTS that are infra")
	flags.BoolVar(&o.detach, "detach", false, "work in the background, and print the run's id")
	a.queueFlag(cmd, toFleet)
	o.flags(cmd)
	return cmd
}

func benchmarkFlags(cmd *cobra.Command, file *string, tasks *[]string) {
	cmd.Flags().StringVarP(file, "file", "f", "", "read the benchmark from `FILE`")
	cmd.Flags().StringArrayVar(tasks, "task", nil, "take only the tasks whose names match `GLOB`; may be repeated")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("file", "yaml", "yml"), cmd.MarkFlagRequired("file")))
}

func (a *app) benchRun(ctx context.Context, o benchRunOptions) error {
	if o.Results == "" && (!o.dryRun || o.retryInfra) {
		return fault.BadInput("name a file for the results: --out results.json")
	}
	c, err := a.readCorpus(ctx, &o)
	if err != nil {
		return err
	}
	if o.dryRun {
		return a.dryRun(ctx, c, o)
	}
	switch v, done, err := a.submitLacking(ctx, c, o); {
	case err != nil:
		return err
	case done != nil:
		return a.publish(ctx, done, o.outputs)
	case v.State != run.Preparing:
		return a.resume(ctx, v, course{detach: o.detach})
	default:
		return a.proceed(ctx, v, course{detach: o.detach})
	}
}

// readCorpus also makes the paths of the outputs absolute.
func (a *app) readCorpus(ctx context.Context, o *benchRunOptions) (*corpus.Corpus, error) {
	b, err := contract.ReadBenchmark(o.file)
	if err != nil {
		return nil, err
	}
	if err := o.resolve(corpus.RealPath(o.file)); err != nil {
		return nil, err
	}
	c, err := a.loadCorpus(ctx, b, o.tasks, o.paths())
	if err != nil {
		return nil, err
	}
	return c, errors.Join(c.Refusal(), o.fit(c.Facts().Arms))
}

// submitLacking gives the run that adds to the results, or the results themselves if they lack nothing.
func (a *app) submitLacking(ctx context.Context, c *corpus.Corpus, o benchRunOptions) (v view, done *results.File, err error) {
	unlock, err := a.lockResults(ctx, o.Results)
	if err != nil {
		return v, nil, err
	}
	defer unlock()
	next, err := a.sequel(ctx, c, o)
	switch {
	case err != nil:
		return v, nil, err
	case next.running != nil:
		a.tell(fmt.Sprintf("%s is of the run %s, which has not ended", o.Results, next.running.ID))
		return *next.running, nil, a.withOrigin(ctx, next.running.ID, func(from *origin) error { from.Outputs = o.outputs; return nil })
	case len(next.slots) == 0:
		a.tell(next.nothingToRun(o))
		next.facts.Product, next.facts.Stop, next.facts.EndedAt = next.earlier.Product, next.earlier.Stop, next.earlier.EndedAt
		done = results.Seal(next.facts)
		return v, done, done.Write(o.Results)
	}
	if err := cmp.Or(a.pin(ctx, c, next.slots), c.Refusal()); err != nil {
		return v, nil, err
	}
	if err := next.makeWay(o.Results, a.tell); err != nil {
		return v, nil, err
	}
	if v, err = a.submitBenchmark(ctx, c, next.facts, next.slots, origin{Outputs: o.outputs}); err != nil {
		return v, nil, err
	}
	begun, err := corpus.Gather(ctx, a.store, v.Status)
	if err == nil {
		err = begun.Write(o.Results)
	}
	return v, nil, err
}

func (a *app) loadCorpus(ctx context.Context, b *contract.Benchmark, only, private []string) (*corpus.Corpus, error) {
	return corpus.Load(ctx, a.corpusRequest(private), b, only)
}

func (a *app) corpusRequest(private []string) plan.Request {
	return plan.Request{
		Home: string(a.home), Private: append(private, corpus.RealPath(string(a.home.Root()))), Gates: gate.Optional(),
		Store: a.store, Getenv: os.Getenv, Tell: a.tell, Fleet: a.fleet(),
	}
}

// pin makes sure of this shell's keys and engine, and of the images of the repo tasks that are to run.
func (a *app) pin(ctx context.Context, c *corpus.Corpus, slots []trial.Slot) error {
	backend, err := a.fitFor(ctx, c.Rungs())
	if err != nil {
		return err
	}
	defer backend.Close()
	return c.Pin(ctx, backend, slots)
}

func (a *app) submitBenchmark(ctx context.Context, c *corpus.Corpus, facts results.Facts, slots []trial.Slot, from origin) (view, error) {
	id, _ := runID("")
	facts.Product = version()
	submission, err := c.Submit(ctx, a.store, id, facts, slots)
	if err != nil {
		return view{}, err
	}
	return a.enrol(ctx, submission, from)
}

type dryRunResult struct {
	Version int            `json:"version"`
	Tasks   []results.Task `json:"tasks"`
	Arms    []results.Arm  `json:"arms"`
	Trials  []trial.Slot   `json:"trials"` // that would run, in order
}

func (a *app) dryRun(ctx context.Context, c *corpus.Corpus, o benchRunOptions) error {
	next, err := a.sequel(ctx, c, o)
	if err != nil {
		return err
	}
	facts := c.Facts()
	return a.result(dryRunResult{run.Version, facts.Tasks, facts.Arms, append([]trial.Slot{}, next.slots...)}, func() {
		trials := map[string]int{}
		for _, slot := range next.slots {
			trials[slot.Task]++
		}
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "TASK\tKIND\tTRIALS\tTAGS")
		for _, t := range facts.Tasks {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", text.Line(t.Name, 100), t.Kind, trials[t.Name], text.Line(strings.Join(t.Tags, ", "), 100))
		}
		table.Flush()
		line := fmt.Sprintf("\n%s would run, %d at a time, with %s", text.Count(len(next.slots), "trial"), c.Width(), strings.Join(facts.ArmNames(), ", "))
		if facts.Budget != nil {
			line += ", within " + facts.Budget.String()
		}
		a.stdout.line(line)
	})
}
