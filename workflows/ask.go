package workflows

import (
	"cmp"
	"errors"
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// errUnanswered ends a run whose attempt was waiting for an approval that never came.
var errUnanswered = errors.New("nobody replied")

// takeReplies has the workflow refuse, before it is in the history, a reply that nothing is waiting for.
func (i *inquiry) takeReplies(ctx workflow.Context) error {
	admit := func(ctx workflow.Context, reply run.Reply) error {
		if open := i.OpenRequest(); open != nil && workflow.Now(ctx).After(open.Deadline) { // with no worker, its timer has yet to be seen
			return fmt.Errorf("the deadline of request %d has passed: `proofloop resume %s` shows how to go on", open.N, i.ID)
		}
		return i.Admit(reply)
	}
	return workflow.SetUpdateHandlerWithOptions(ctx, run.ReplyUpdate, func(ctx workflow.Context, reply run.Reply) (run.Request, error) {
		if err := admit(ctx, reply); err != nil { // another may have been admitted in the same task
			return run.Request{}, err
		}
		reply.At = workflow.Now(ctx)
		i.Take(reply)
		return i.Requests[reply.Request-1], nil
	}, workflow.UpdateHandlerOptions{Validator: admit})
}

// ask waits for a person, with the run's clock stopped and no agent at work. The request then has their
// reply, or says why it has none.
func (i *inquiry) ask(ctx workflow.Context, request run.Request) (answered bool, err error) {
	patience := cmp.Or(i.Limits.Deadline.Duration, run.DefaultDeadline)
	request.N, request.AskedAt = len(i.Requests)+1, workflow.Now(ctx)
	request.Deadline = request.AskedAt.Add(patience)
	i.Requests = append(i.Requests, request)
	open := &i.Requests[request.N-1]
	if !i.Attended() {
		open.Lapsed = "nobody could be asked: the run has no terminal and no notify"
		return false, nil
	}

	working := i.State
	waiting, stop := workflow.WithCancel(ctx)
	defer stop()
	deadline := workflow.NewTimer(waiting, patience)
	if _, err = i.publish(ctx, run.Waiting); err == nil {
		err = i.awaitReply(ctx, open, deadline)
	}
	if err != nil && open.Open() {
		open.Lapsed = "the run ended"
	} else if open.Open() {
		open.Lapsed = "nobody replied in " + text.Duration(patience)
	}
	if err == nil {
		_, err = i.publish(ctx, working)
	}
	return open.Reply != nil, err
}

// awaitReply notifies while it waits, since a notify command may itself be what replies.
func (i *inquiry) awaitReply(ctx workflow.Context, open *run.Request, deadline workflow.Future) error {
	over := func() bool { return !open.Open() || deadline.IsReady() }
	heed := func([]run.Order) { i.acknowledge(ctx) }
	if i.Notifies {
		sent := workflow.ExecuteActivity(notifying(ctx), do.Notify, run.NotifyTask{Run: i.ID, Plan: i.Plan, Request: *open})
		if err := i.attend(ctx, func() bool { return over() || sent.IsReady() }, heed); err != nil || over() {
			return cmp.Or(err, ctx.Err())
		}
		if err := sent.Get(ctx, nil); err != nil && ctx.Err() == nil {
			if open.Unsent = explain(err); !i.Terminal {
				open.Lapsed = "nobody could be asked: " + open.Unsent
				return nil
			}
			i.acknowledge(ctx)
		}
	}
	return cmp.Or(i.attend(ctx, over, heed), ctx.Err())
}
