package starter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	events, rows := []queuedEvent{}, [][]string{{"EVENT", "STATE", "RESERVED", "REPO", "BRANCH"}}
	for _, open := range d.Open {
		e := queuedEvent{Version: run.Version, Case: open.Case, State: "waiting"}
		if open.Seat != nil {
			e.State, e.Grant = "working", open.Seat.Grant
		}
		events, rows = append(events, e), append(rows, []string{e.ID, e.State, e.Grant.String(), e.Repo, e.Branch})
	}
	return a.result(events, func() { a.showEvents(rows, "the queue is empty") })
}

// showEvents prints a heading and its rows, whose cells may have come from a payload.
func (a *app) showEvents(rows [][]string, ifNone string) {
	if len(rows) == 1 {
		a.tell(ifNone)
		return
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cmp.Or(cell, "-"), 300)
		}
	}
	fmt.Fprint(a.stdout, text.Columns(rows))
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
