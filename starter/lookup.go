package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/publish"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// view is a run as it is now. It comes from the store, so it needs no server and no worker.
type view struct {
	*run.Status
	// Worker reports whether a process is working on the run. One that has none needs `resume`. Of a fleet's
	// run, the store does not know.
	Worker *bool  `json:"worker"`
	Action string `json:"action,omitempty"`
	// Delivered is what has gone beyond the local branch.
	Delivered *publish.Record `json:"delivered,omitempty"`
	// Undelivered says what to do about the rest, if more was to go.
	Undelivered string `json:"undelivered,omitempty"`

	working bool // it has a worker, or a fleet
	calling bool // a model call is in flight
	busy    bool // a part of it has yet to pause
}

// still reports whether nothing of the run is at work.
func (v view) still() bool { return v.Idle() && !v.busy }

// look adds to a run's status what its work under way has spent.
func (a *app) look(ctx context.Context, id string) (view, error) {
	// Asked first: a worker records the run's end before it lets go.
	v := view{working: validID(id) && background.Held(a.home.WorkerLock(id))}
	err := store.ErrNotFound
	if validID(id) {
		v.Status, err = run.Load(ctx, a.store, id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return v, fault.BadInput("there is no run %q in %s: see `proofloop runs`", id, a.place())
	} else if err != nil {
		return v, err
	}
	if v.Of != "" {
		v.working = background.Held(a.home.WorkerLock(v.Root()))
	}
	if v.working = (v.working || v.Queue != "") && v.State != run.Ended; v.Queue == "" || !v.working {
		v.Worker = new(v.working)
	}
	switch {
	case v.State == run.Ended && v.Of == "" && v.Review == nil:
		v.Delivered, err = publish.Load(ctx, a.store, id)
	case v.State == run.Ended:
	case v.Batch != nil:
		a.lookAtTrials(ctx, &v)
	case v.Study != nil:
		a.lookAtPart(ctx, &v)
	case len(v.Abreast()) > 0:
		err = a.lookAbreast(ctx, &v)
	case v.Current != nil && v.Current.N > len(v.Attempts) && v.State != run.Verifying:
		err = a.lookAtAttempt(ctx, &v)
	}
	return v, err
}

// place is where runs are looked for.
func (a *app) place() string {
	if a.store.String() == a.home.Store() {
		return string(a.home)
	}
	return a.store.String()
}

func (a *app) lookAtAttempt(ctx context.Context, v *view) error {
	progress, err := run.LoadProgress(ctx, a.store, v.ID, v.Current.N)
	if !v.working {
		progress.Tally = progress.Tally.Abandoned()
	}
	v.Spend, v.Action, v.calling = v.Counted().Plus(progress.Tally.Spend), progress.Action, progress.Tally.HeldTokens > 0
	if v.State == run.Paused {
		if saved, _ := agent.LoadCheckpoint(ctx, a.store, v.ID, v.Current.N); saved.Done { // so it has paused in its gates, with that time counted
			return err
		}
	}
	v.Elapsed.Duration += progress.Elapsed.Duration
	return err
}

// lookAbreast adds what the agents that work side by side have spent.
func (a *app) lookAbreast(ctx context.Context, v *view) error {
	began := v.Elapsed.Duration
	for _, step := range v.Abreast() {
		progress, err := run.LoadProgress(ctx, a.store, v.ID, step.N)
		if err != nil {
			return err
		} else if !v.working {
			progress.Tally = progress.Tally.Abandoned()
		}
		v.Spend, v.calling = v.Plus(progress.Tally.Spend), v.calling || progress.Tally.HeldTokens > 0
		if v.Elapsed.Duration <= began+progress.Elapsed.Duration { // the one that has worked longest is still at it
			v.Elapsed.Duration, v.Action = began+progress.Elapsed.Duration, progress.Action
		}
	}
	return nil
}

// lookAtTrials adds to a benchmark what its trials in flight have spent.
func (a *app) lookAtTrials(ctx context.Context, v *view) {
	var looking errgroup.Group
	var mu sync.Mutex
	looking.SetLimit(16)
	for _, flight := range v.Standing.InFlight {
		if flight.Lease == 0 && v.Pause == nil {
			continue
		}
		looking.Go(func() error {
			t, err := a.look(ctx, flight.ID)
			mu.Lock()
			defer mu.Unlock()
			if v.busy = v.busy || err != nil || !t.still(); err == nil { // or it has yet to record itself
				v.Spend, v.calling = v.Plus(t.Spend), v.calling || t.calling
			}
			return nil
		})
	}
	_ = looking.Wait()
}

// lookAtPart adds to an optimisation what its sweep or its proposer is doing, and has spent.
func (a *app) lookAtPart(ctx context.Context, v *view) {
	part, err := a.look(ctx, v.Course.Part)
	if err != nil { // there is none, or it has yet to record itself
		return
	}
	if v.Spend, v.Action, v.calling, v.busy = v.Plus(part.Spend), part.Action, part.calling, !part.still(); part.Batch != nil {
		v.Action = fmt.Sprintf("%d of %s", part.Standing.Landed(), text.Count(part.Batch.Trials, "trial"))
	}
}

// lookAtAll gives the home's runs, newest first. A benchmark or an optimisation stands for its parts.
func (a *app) lookAtAll(ctx context.Context) ([]view, error) {
	ids, err := run.List(ctx, a.store)
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	views, wholes := []view{}, map[string]bool{}
	for _, id := range ids {
		if of, _, _ := strings.Cut(id, "."); wholes[of] {
			continue
		}
		if v, err := a.look(ctx, id); err == nil {
			views, wholes[id] = append(views, v), v.Batch != nil || v.Study != nil
		} else if !fault.IsBadInput(err) { // which is a run that is being recorded just now
			a.tell(err.Error())
		}
	}
	slices.SortFunc(views, func(x, y view) int { return y.StartedAt.Compare(x.StartedAt) })
	return views, nil
}

// runCommand completes a command that takes one run.
func (a *app) runCommand(cmd *cobra.Command, do func(context.Context, view) error) *cobra.Command {
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New(cmd.Name() + " takes the id of one run; `proofloop runs` lists them")
		}
		return nil
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		v, err := a.look(ctx, args[0])
		if err != nil {
			return err
		}
		return do(ctx, v)
	})
	cmd.ValidArgsFunction = a.completeRun
	return cmd
}

func (a *app) completeRun(cmd *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.open(cmd.Context()) == nil {
		views, _ := a.lookAtAll(cmd.Context())
		for _, v := range views {
			if strings.HasPrefix(v.ID, typed) {
				ids = append(ids, cobra.CompletionWithDesc(v.ID, report.Outcome(v.Status)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// partOnly refuses to act on a part apart from its whole.
func (v view) partOnly() error {
	if v.Batch != nil || v.Commission != nil || v.Of != v.Root() {
		return fault.BadInput("%s is a part of the optimisation %s, and no run of its own", v.ID, v.Root())
	}
	return fault.BadInput("%s is a trial of the benchmark %s, and no run of its own", v.ID, v.Of)
}

// single refuses a benchmark or an optimisation, for a command that is about one run's work.
func (v view) single() error {
	if v.Study != nil {
		return fault.BadInput("%s is an optimisation: `proofloop watch %[1]s` writes its prompt and its diff, and `proofloop report %[1]s` lists its sweeps and proposers", v.ID)
	}
	if v.Batch == nil {
		return nil
	}
	return fault.BadInput("%s is a benchmark: name one of its trials, from %s to %s, or see `proofloop report %[1]s`", v.ID, run.TrialID(v.ID, 1), run.TrialID(v.ID, v.Batch.Trials))
}

// attempt picks the attempt that --attempt names, or with zero the run's best.
func (v view) attempt(n int) (run.Attempt, error) {
	if n == 0 {
		choose := ladder.Best
		if v.Of != "" {
			choose = batch.Answer
		}
		if best, ok := choose(v.Status); ok {
			return best, nil
		}
		return run.Attempt{}, errNoCandidate
	}
	if n < 0 || n > len(v.Attempts) {
		return run.Attempt{}, fault.BadInput("run %s has no finished attempt %d: it has %d", v.ID, n, len(v.Attempts))
	}
	if v.Attempts[n-1].Tree.V == "" {
		return run.Attempt{}, errNoCandidate
	}
	return v.Attempts[n-1], nil
}

var errNoCandidate = errors.New("there is no candidate: no attempt left a change that could be kept; `diff --attempt N` shows any attempt's")
