package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

func (a *app) serveQueueCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "queue",
		Short:             "List the events that wait or are at work, oldest first",
		Example:           "  proofloop serve queue",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.listQueue),
	}
}

func (a *app) serveForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "forget EVENT...",
		Short:             "Drop events that have failed, or cancel ones in the queue with their runs",
		Example:           "  proofloop serve forget fares-ci-3f2a9c1d07be-5e81aa",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(a.forgetEvents),
	}
}

type queuedEvent struct {
	Version int `json:"version"`
	trigger.Case
	State string    `json:"state"` // waiting or working
	Grant money.USD `json:"grant_usd"`
}

func (a *app) listQueue(context.Context, []string) error {
	d, err := trigger.Read(a.home)
	if err != nil {
		return err
	}
	events := []queuedEvent{}
	for _, e := range d.Open {
		if e.Seat == nil {
			events = append(events, queuedEvent{run.Version, e.Case, "waiting", 0})
		} else {
			events = append(events, queuedEvent{run.Version, e.Case, "working", e.Seat.Grant})
		}
	}
	return a.result(events, func() {
		if len(events) == 0 {
			a.tell("the queue is empty")
			return
		}
		table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "EVENT\tSTATE\tRESERVED\tREPO\tBRANCH")
		for _, e := range events {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", e.ID, e.State, e.Grant, text.Line(cmp.Or(e.Repo, "-"), 100), text.Line(cmp.Or(e.Branch, "-"), 100))
		}
		table.Flush()
	})
}

// forgetEvents leaves an open event on the docket for its workflow to close, since that charges what it has spent.
func (a *app) forgetEvents(ctx context.Context, ids []string) error {
	var open []string
	err := trigger.Edit(ctx, a.home, func(d *trigger.Docket) error {
		if i := slices.IndexFunc(ids, func(id string) bool { return !d.Knows(id) }); i >= 0 {
			return fault.BadInput("there is no event %q: see `proofloop serve failed` and `proofloop serve queue`", ids[i])
		}
		for _, id := range ids {
			if d.Forget(id); d.Entry(id) != nil {
				open = append(open, d.Entry(id).Workflow)
			}
		}
		return nil
	})
	if err == nil && len(open) > 0 {
		err = a.connect(ctx)
	}
	for _, workflow := range open {
		if err == nil {
			err = a.client.Cancel(ctx, workflow)
		}
	}
	if err != nil {
		return err
	}
	return a.eventsAre("forgotten", ids)
}

// eventsAre prints what has been done to some events.
func (a *app) eventsAre(done string, ids []string) error {
	return a.result(map[string]any{"version": run.Version, done: ids}, func() {
		for _, id := range ids {
			a.stdout.line(id + ": " + done)
		}
	})
}
