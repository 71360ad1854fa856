package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
)

const (
	// maxCheckpoints bounds the trees of one attempt that are verified early. Each is a guess at the hidden checks.
	maxCheckpoints = 10
	// lookoutEvents is the length of history at which a run stops looking, far short of Temporal's limit.
	lookoutEvents = 20_000
)

// lookout verifies an agent's checkpoints while it works. The agent hears nothing of what it finds.
type lookout struct {
	tried    []string     // trees
	verified *run.Attempt // nil: none has passed
	cancel   workflow.CancelFunc
	watching bool
}

// postLookout gives the context for the agent, which ends if a checkpoint passes.
func (r repair) postLookout(ctx workflow.Context, task run.Task) (workflow.Context, *lookout) {
	l := &lookout{watching: ladder.Watches(r.Status), cancel: func() {}}
	if !l.watching {
		return ctx, l
	}
	ctx, l.cancel = workflow.WithCancel(ctx)
	workflow.Go(ctx, func(ctx workflow.Context) {
		if l.verified = l.watch(ctx, r, task); l.verified != nil {
			_ = r.awaitWork(ctx)
			l.cancel()
		}
		l.watching = false
	})
	return ctx, l
}

// watch runs the gates on a copy of the run, since their time is the agent's too, and most of their verdicts are on
// work that is half done.
func (l *lookout) watch(ctx workflow.Context, r repair, task run.Task) *run.Attempt {
	for len(l.tried) < maxCheckpoints && workflow.GetInfo(ctx).GetCurrentHistoryLength() < lookoutEvents {
		var work run.Work
		if workflow.Sleep(ctx, r.Tactics.VerifyEvery.Duration) != nil || r.awaitWork(ctx) != nil ||
			workflow.ExecuteLocalActivity(quick(ctx, "look at the checkpoint"), do.Peek, task).Get(ctx, &work) != nil {
			return nil
		}
		if _, decided := ladder.Triage(r.Status, work); decided || slices.Contains(l.tried, work.Tree.V) {
			continue
		}
		l.tried = append(l.tried, work.Tree.V)
		copied := &inquiry{Status: new(*r.Status), gates: r.mechanical(), aside: true, orders: workflow.NewChannel(ctx)}
		attempt := run.Attempt{Work: work}
		if copied.Pause = nil; copied.examine(ctx, &attempt) == nil && ladder.Flawless(attempt, len(copied.gates)) {
			return &attempt
		}
	}
	return nil
}

// awaitWork returns unless the run is paused, or waits for a person.
func (r repair) awaitWork(ctx workflow.Context) error {
	return workflow.Await(ctx, func() bool { return !r.PausesNow() && !r.Idle() })
}

// relieve returns once the lookout has stopped.
func (l *lookout) relieve(ctx workflow.Context) {
	if l.cancel(); l.watching {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		_ = workflow.Await(ctx, func() bool { return !l.watching })
	}
}

// amend makes the tree that has passed the attempt's, with its evidence, whatever the agent did next.
func (l *lookout) amend(a *run.Attempt) {
	if a.Checkpoints = len(l.tried); l.verified == nil {
		return
	}
	a.Claim, a.Notes = run.Claim{}, []string{run.StoppedEarly}
	a.Tree, a.Change, a.Files, a.Expectations, a.Gates = l.verified.Tree, l.verified.Change, l.verified.Files, l.verified.Expectations, l.verified.Gates
}
