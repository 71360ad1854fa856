package starter

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trigger"
)

func (a *app) serveFailedCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "failed",
		Short:             "List the events that could not be taken to their end",
		Example:           "  proofloop serve failed --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.listFailed),
	}
}

func (a *app) serveRetryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry [EVENT...]",
		Short: "Queue failed events again; with none named, all of them",
		Long: `Retry has the server go on with each event from where it stopped, and buys nothing twice. A run
that broke is reopened on the contract as it is now; one that was verified is only delivered.`,
		Example:           "  proofloop serve retry\n  proofloop serve retry fares-ci-3f2a9c1d07be-5e81aa",
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.retryFailed),
	}
}

type failedEvent struct {
	Version int `json:"version"`
	trigger.Failed
}

func (a *app) listFailed(context.Context, []string) error {
	d, err := trigger.Read(a.home)
	if err != nil {
		return err
	}
	events, rows := []failedEvent{}, [][]string{{"EVENT", "FAILED", "REPO", "ERROR"}}
	for _, f := range d.Failed {
		events = append(events, failedEvent{run.Version, f})
		rows = append(rows, []string{f.ID, f.At.Local().Format("2006-01-02 15:04"), f.Repo, f.Error})
	}
	return a.result(events, func() { a.showEvents(rows, "no event has failed") })
}

func (a *app) retryFailed(ctx context.Context, ids []string) error {
	d, err := trigger.Read(a.home)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if d.Failure(id) == nil {
			return fault.BadInput("there is no failed event %q: see `proofloop serve failed`", id)
		}
	}
	queued := []string{}
	if len(d.Failed) == 0 {
		a.tell("no event has failed")
		return a.eventsAre("queued", queued)
	} else if err := a.connect(ctx); err != nil { // before the docket is locked, since a server may have to start
		return err
	} else if !background.Held(a.home.FleetLock()) {
		a.tell("warning: `proofloop serve` is not running, so the events wait until it is")
	}
	err = trigger.Edit(ctx, a.home, func(d *trigger.Docket) error {
		for _, f := range slices.Clone(d.Failed) {
			if f.Again = true; len(ids) > 0 && !slices.Contains(ids, f.ID) {
				continue
			} else if err := a.queueAgain(ctx, d, f.Case); err != nil {
				return err
			}
			queued = append(queued, f.ID)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.eventsAre("queued", queued)
}

// requeue gives a run that has been reopened by hand back to its event, if it has one. That looks at the branch
// again before it delivers.
func (a *app) requeue(ctx context.Context, id string) error {
	from, err := a.origin(ctx, id)
	if err != nil || from.Event.ID == "" {
		return err
	}
	a.tell("its event is in the queue again: `proofloop serve` delivers the run, unless it has been superseded")
	return trigger.Edit(ctx, a.home, func(d *trigger.Docket) error {
		from.Event.Again, from.Event.Resumed = false, id
		return a.queueAgain(ctx, d, from.Event)
	})
}

func (a *app) queueAgain(ctx context.Context, d *trigger.Docket, c trigger.Case) error {
	err := a.client.RestartEvent(ctx, d.TaskQueue, c)
	if err == nil {
		d.Enter(c)
	}
	return err
}
