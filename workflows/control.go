package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/run"
)

// A run takes its orders in its main coroutine, wherever that waits. So no order is ever half obeyed, and one
// that has not been taken is still in the channel when the run would continue as new.

// takeOrders applies the orders that have arrived, and gives them.
func (i *inquiry) takeOrders(ctx workflow.Context) (taken []run.Order) {
	for order := (run.Order{}); i.orders.ReceiveAsync(&order); order = (run.Order{}) {
		i.Obey(order, workflow.Now(ctx))
		taken = append(taken, order)
	}
	return taken
}

// attend waits until done. It calls heed whenever it has taken orders meanwhile.
func (i *inquiry) attend(ctx workflow.Context, done func() bool, heed func([]run.Order)) error {
	for !done() {
		if orders := i.takeOrders(ctx); len(orders) > 0 {
			heed(orders)
		} else if err := workflow.Await(ctx, func() bool { return done() || i.orders.Len() > 0 }); err != nil {
			return err
		}
	}
	return nil
}

// acknowledge shows what orders have changed. If the store is down, the run's next step finds that out.
func (i *inquiry) acknowledge(ctx workflow.Context) { _, _ = i.publish(ctx, i.State) }

// rest is a boundary: a run that has been told to pause waits here to be resumed.
func (i *inquiry) rest(ctx workflow.Context) error {
	if i.takeOrders(ctx); i.Pause == nil {
		return nil
	}
	working := i.State
	if _, err := i.publish(ctx, run.Paused); err != nil {
		return err
	}
	if i.Commission != nil || i.aside {
		i.reportRest(ctx)
	}
	err := i.attend(ctx, func() bool { return i.Pause == nil }, func([]run.Order) {})
	if err == nil {
		_, err = i.publish(ctx, working)
	}
	return err
}

// reportRest tells a run that its part has paused, which is when it has.
func (i *inquiry) reportRest(ctx workflow.Context) {
	whole := i.Of
	if i.aside {
		whole = i.ID
	}
	_ = workflow.SignalExternalWorkflow(ctx, whole, "", run.RestedSignal, workflow.GetInfo(ctx).WorkflowExecution.ID).Get(ctx, nil) // it may have been terminated
}

// orderForParts is for those whose ends are the run's boundary, and so hear of no pause but one that cannot wait.
func (i *inquiry) orderForParts() run.Order {
	if i.PausesNow() {
		return run.Order{Kind: run.PauseOrder, By: i.Pause.By, Now: true}
	}
	return run.Order{Kind: run.ResumeOrder}
}

// forward gives an order to the parts that are under way. One that has just ended has no need of it.
func (i *inquiry) forward(ctx workflow.Context, order run.Order, parts ...string) {
	i.awaitStarts(ctx)
	sent := make([]workflow.Future, len(parts))
	for n, id := range parts {
		sent[n] = workflow.SignalExternalWorkflow(ctx, id, "", run.OrderSignal, order)
	}
	for _, signal := range sent {
		_ = signal.Get(ctx, nil)
	}
}

// awaitStarts returns once each child has started, or failed to, which its result will say.
func (i *inquiry) awaitStarts(ctx workflow.Context) {
	for _, start := range i.starting {
		_ = start.Get(ctx, nil)
	}
	i.starting = nil
}
