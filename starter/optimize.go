package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/text"
)

type optimizeOptions struct {
	file, out             string
	write, dryRun, detach bool
}

func (a *app) optimizeCommand() *cobra.Command {
	var o optimizeOptions
	cmd := &cobra.Command{
		Use:     "optimize -f FILE",
		Aliases: []string{"optimise"},
		Short:   "Improve a system prompt against a benchmark, keeping only what is really better",
		Long: `Optimize has a proposer change a prompt, round after round. A change is kept only if it beats
the noise on the held-in tasks, does no harm on the held-out ones, and shows no sign of cheating.
The same command goes on with a run that was stopped or killed.

It exits 0 when its rounds are complete, whether or not it kept anything; 1 if the budget or a lack
of addressable tasks stopped it; and 3 if it could not calibrate, or faults stopped it.`,
		Example: `  proofloop optimize -f optimize.yaml --dry-run
  proofloop optimize -f optimize.yaml --out night-1
  proofloop optimize -f optimize.yaml --write --detach`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.optimize(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "file", "f", "", "read the optimisation from `FILE`")
	flags.StringVar(&o.out, "out", "", "write the prompt, its diff and lineage, and the reports in `DIR` (default: in the home)")
	flags.BoolVar(&o.write, "write", false, "put the best prompt in your own prompt file")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the file, and print the most that it can cost, with no engine or model call")
	flags.BoolVar(&o.detach, "detach", false, "work in the background, and print the run's id")
	a.queueFlag(cmd, toFleet)
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("file", "yaml", "yml"), cmd.MarkFlagRequired("file"), cmd.MarkFlagDirname("out")))
	return cmd
}

func (a *app) optimize(ctx context.Context, o optimizeOptions) error {
	written, err := contract.ReadOptimization(o.file)
	if err != nil {
		return err
	}
	wish := delivery{File: corpus.RealPath(o.file), Prompt: corpus.RealPath(written.HostPath(written.Prompt)), Write: o.write}
	var private []string
	if o.out != "" {
		wish.Folder = corpus.RealPath(o.out)
		private = []string{wish.Folder}
	}
	in, err := dossier.Read(ctx, a.corpusRequest(private), written)
	if err != nil {
		return err
	}
	wish.Inputs = in.Hash()
	if wish.Saved, err = a.store.Put(ctx, in.Saved); err != nil {
		return err
	}
	outlook := outlookOf(in)
	if o.dryRun {
		if err := a.rehearse(ctx, wish); err != nil {
			return err
		}
		return a.result(outlook, func() {
			a.stdout.line(report.Study(in.Terms))
			outlook.print(a.stdout)
		})
	}
	outlook.print(a.stderr)
	v, joined, err := a.submitOptimization(ctx, in, wish)
	if err != nil {
		return err
	} else if joined {
		return a.resume(ctx, v, course{detach: o.detach})
	}
	return a.proceed(ctx, v, course{detach: o.detach})
}

// rehearse refuses a folder that the run would refuse, and makes none.
func (a *app) rehearse(ctx context.Context, wish delivery) error {
	if _, err := os.Stat(wish.Folder); err != nil {
		return nil
	}
	id, _ := runID("")
	if v, found, err := a.unfinished(ctx, wish); err != nil {
		return err
	} else if found {
		id = v.ID
	}
	return wish.fit(id)
}

// outlook is what can be said of an optimisation before it runs.
type outlook struct {
	Version    int                  `json:"version"`
	Terms      study.Terms          `json:"terms"`
	Tasks      study.Both[[]string] `json:"tasks"`
	MostTrials int                  `json:"max_trials"`
	MostCost   *money.USD           `json:"max_cost_usd"`    // nil: the agent could pay a model that the gateway never sees
	Detectable *float64             `json:"detectable_gain"` // nil: none
}

func outlookOf(in *dossier.Inputs) outlook {
	o := outlook{Version: run.Version, Terms: in.Terms, MostTrials: in.Terms.MostTrials()}
	o.Tasks.In, o.Tasks.Out = in.Names(study.HeldIn), in.Names(study.HeldOut)
	if most, metered := in.MostCost(); metered {
		o.MostCost = &most
	}
	if gain := in.Terms.Detectable(); gain <= 1 {
		o.Detectable = &gain
	}
	return o
}

func (o outlook) print(out *stream) {
	trials, tasks := text.Count(o.MostTrials, "trial"), text.Count(o.Terms.Tasks.In, "held-in task")
	trials += fmt.Sprintf(", of which calibration takes %d", o.Terms.BaselineRuns*(o.Terms.Tasks.In+o.Terms.Tasks.Out)*o.Terms.Trials)
	if o.MostCost == nil {
		out.line("the most that it can cost is unknown, in up to " + trials + ": the agent has a network and names no model, so no budget binds it")
	} else {
		out.line(fmt.Sprintf("it can cost at most %s, in up to %s", *o.MostCost, trials))
	}
	if o.Detectable == nil {
		out.line(fmt.Sprintf("warning: with %s, even the largest gain may not be detected: add tasks", tasks))
	} else {
		out.line(fmt.Sprintf("the smallest gain that %s can detect, four times in five, is about %.0f points", tasks, math.Ceil(100**o.Detectable)))
	}
}

// submitOptimization records a new run, unless one on the very same inputs has yet to give its result.
func (a *app) submitOptimization(ctx context.Context, in *dossier.Inputs, wish delivery) (v view, joined bool, err error) {
	unlock, err := a.lockResults(ctx, wish.File)
	if err != nil {
		return v, false, err
	}
	defer unlock()
	if v, joined, err = a.unfinished(ctx, wish); err != nil {
		return v, false, err
	} else if joined {
		a.tell(fmt.Sprintf("the run %s has these same inputs, and has not given its result", v.ID))
		return v, true, a.withOrigin(ctx, v.ID, func(from *origin) error {
			wish.Folder, wish.Write = cmp.Or(wish.Folder, from.Delivery.Folder), wish.Write || from.Delivery.Write
			from.Delivery = wish
			return wish.claim(v.ID)
		})
	}
	id, _ := runID("")
	if err := wish.fit(id); err != nil {
		return v, false, err
	}
	backend, err := a.fitFor(ctx, in.Rungs())
	if err != nil {
		return v, false, err
	}
	defer backend.Close()
	submission, err := in.Submit(ctx, backend, id, version())
	if err == nil {
		v, err = a.enrol(ctx, submission, origin{Delivery: wish})
	}
	if err == nil {
		err = wish.claim(id)
	}
	return v, false, err
}

func (a *app) unfinished(ctx context.Context, wish delivery) (_ view, found bool, err error) {
	views, err := a.lookAtAll(ctx)
	for _, v := range slices.DeleteFunc(views, func(v view) bool { return v.Study == nil }) {
		switch from, err := a.origin(ctx, v.ID); {
		case err != nil:
			return v, false, err
		case from.Delivery.File != wish.File, from.Delivery.Filed:
		case from.Delivery.Inputs == wish.Inputs:
			return v, true, nil
		case v.State != run.Ended:
			a.tell(fmt.Sprintf("the run %s of this file began on other inputs, and has not ended: %s", v.ID, resumeOrCancel(v.ID)))
		}
	}
	return view{}, false, err
}
