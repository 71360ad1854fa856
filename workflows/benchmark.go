package workflows

import (
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/trial"
)

// maxEvents is where a benchmark continues as new. It leaves room for all the trials in flight to land.
const maxEvents = 3000

type (
	// BenchmarkInput is the status that a benchmark goes on from. At first it has done nothing.
	BenchmarkInput = run.Status
	// BenchmarkResult has the counts and the spend; the trials are in the store. The query "status"
	// gives it at any time.
	BenchmarkResult = run.Status
)

// Benchmark runs each of its tickets as a child Trial, a few at a time, within one budget. It holds
// only the trials in flight, so it can continue as new without waiting for them.
func Benchmark(ctx workflow.Context, in BenchmarkInput) (*BenchmarkResult, error) {
	i, err := begin(ctx, &in)
	if err != nil {
		return nil, err
	}
	b := &benchmark{inquiry: i}
	trials, recall := workflow.WithCancel(ctx)
	if err = b.run(trials); workflow.IsContinueAsNewError(err) {
		return nil, err
	}
	recall()
	return b.Status, b.end(ctx, err)
}

type benchmark struct {
	*inquiry
	page    *batch.Page   // nil until a ticket of it is wanted
	unsaved []trial.Trial // counted, and not yet in the store
}

func (b *benchmark) run(ctx workflow.Context) error {
	for _, flight := range b.Standing.InFlight {
		b.rejoin(ctx, flight.ID)
	}
	if err := workflow.SetUpdateHandler(ctx, run.LeaseUpdate, b.extendLease); err != nil {
		return err
	}
	if _, err := b.publish(ctx, batch.State(b.Status)); err != nil {
		return err
	}
	for !longHistory(ctx) {
		landed := b.Standing.Landed()
		b.heed(ctx)
		if err := b.fill(ctx); err != nil {
			return err
		}
		if len(b.Standing.InFlight) == 0 && (ctx.Err() != nil || !batch.Unfinished(b.Status)) {
			return ctx.Err()
		}
		if err := b.show(ctx); err != nil {
			return err
		}
		if err := workflow.Await(ctx, func() bool { return b.Standing.Landed() > landed || b.orders.Len() > 0 || longHistory(ctx) }); err != nil {
			return err
		}
	}
	return b.handOver(ctx)
}

// heed takes the orders that have arrived.
func (b *benchmark) heed(ctx workflow.Context) {
	halted := b.PausesNow()
	if b.takeOrders(ctx); b.PausesNow() != halted {
		b.forward(ctx, b.orderForParts(), b.Standing.Flying()...)
	}
}

// show saves how far the benchmark has got, and publishes that it has paused or gone on.
func (b *benchmark) show(ctx workflow.Context) error {
	was := b.State
	b.State = batch.State(b.Status)
	if err := b.save(ctx); err != nil || b.State == was {
		return err
	}
	if b.State == run.Paused && b.Of != "" {
		b.reportRest(ctx)
	}
	return b.index(ctx)
}

// fill starts trials while there is room and money for the next.
func (b *benchmark) fill(ctx workflow.Context) error {
	for at := b.Standing; batch.Open(b.Status) && ctx.Err() == nil; {
		if b.page == nil {
			if err := workflow.ExecuteLocalActivity(storing(ctx, "read the next tickets"), do.Deal, at.Page).Get(ctx, &b.page); err != nil {
				return err
			}
			continue // a trial may have landed meanwhile, with a reason to stop
		}
		ticket := b.page.Tickets[at.Offset]
		lease, admitted := batch.Admit(b.Status, ticket)
		if !admitted {
			break
		}
		if at.Offset++; at.Offset == len(b.page.Tickets) {
			at.Page, at.Offset, b.page = b.page.Next, 0, nil
		}
		ticket.Run.Lease, ticket.Run.StartedAt, ticket.Run.Queue = lease, workflow.Now(ctx), b.Queue
		b.start(ctx, ticket)
	}
	return nil
}

func (b *benchmark) start(ctx workflow.Context, ticket batch.Ticket) {
	// Abandoned, because continuing as new closes the parent.
	played := workflow.ExecuteChildWorkflow(child(ctx, ticket.Run.ID, ticket.Title(), enums.PARENT_CLOSE_POLICY_ABANDON), Trial, ticket)
	b.starting = append(b.starting, played.GetChildWorkflowExecution())
	workflow.Go(ctx, func(ctx workflow.Context) { b.land(ctx, ticket.Run.ID, played) })
}

// rejoin waits for a trial that an earlier run of this workflow started, and that is so no child of this one.
func (b *benchmark) rejoin(ctx workflow.Context, id string) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		result := workflow.ExecuteActivity(patient(ctx, id), do.AwaitTrial, id)
		if result.Get(ctx, nil) != nil && ctx.Err() != nil {
			// Locally, since a worker that only ends a cancelled run takes no activity.
			ctx, _ = workflow.NewDisconnectedContext(ctx)
			_ = workflow.RequestCancelExternalWorkflow(ctx, id, "").Get(ctx, nil) // it may be over already
			result = workflow.ExecuteLocalActivity(quick(ctx, "await "+id), do.AwaitTrial, id)
		}
		b.land(ctx, id, result)
	})
}

func (b *benchmark) land(ctx workflow.Context, id string, result workflow.Future) {
	var landing batch.Landing
	if err := result.Get(ctx, &landing); err != nil {
		landing = batch.Vanished(b.Status, id, explain(err))
	}
	batch.Land(b.Status, landing)
	b.unsaved = append(b.unsaved, landing.Trial)
}

func (b *benchmark) extendLease(_ workflow.Context, r run.LeaseRequest) (money.USD, error) {
	return batch.Extend(b.Status, r), nil
}

// save stores the trials that have landed, and then the status that counts them.
func (b *benchmark) save(ctx workflow.Context) error {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	b.Elapsed.Duration = workflow.Now(ctx).Sub(b.StartedAt)
	report := batch.Snapshot(b.Status, b.unsaved)
	err := workflow.ExecuteLocalActivity(storing(ctx, "record the trials"), do.RecordTrials, report, b.place(ctx)).Get(ctx, nil)
	if err == nil {
		b.unsaved = b.unsaved[len(report.Trials):]
	}
	return err
}

func longHistory(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() >= maxEvents || info.GetContinueAsNewSuggested()
}

// handOver continues as new, but first makes sure of what the next run could not make up for: a child that has
// not started by now never will, a trial that has landed will not land again, and no order is given twice.
func (b *benchmark) handOver(ctx workflow.Context) error {
	for b.awaitStarts(ctx); len(b.unsaved) > 0 || b.orders.Len() > 0; {
		b.heed(ctx)
		if err := b.show(ctx); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return b.continueAsNew(ctx, Benchmark)
}

// end waits for the trials that were recalled, so that all that was spent is counted.
func (b *benchmark) end(ctx workflow.Context, cause error) error {
	cause = b.conclude(ctx, batch.Ending(b.Status), cause)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.Await(ctx, func() bool { return len(b.Standing.InFlight) == 0 }); err != nil {
		return err
	}
	if err := b.save(ctx); err != nil {
		return err
	}
	b.remove(ctx, do.ReleaseTrials)
	if _, err := b.publish(ctx, run.Ended); err != nil {
		return err
	}
	return cause
}
