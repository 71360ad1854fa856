package activities

import (
	"cmp"
	"context"

	"github.com/proofloop/proofloop/internal/notify"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
)

// Notify tells a person of a request, unless they have been told or it no longer waits. Only a worker that
// dies just as it sends makes them hear twice.
func (a *Activities) Notify(ctx context.Context, task run.NotifyTask) error {
	var mark struct {
		Sent bool `json:"sent"`
	}
	record := run.NoticeRecord(task.Run, task.Request.N)
	return a.failure(ctx, a.beating(ctx, func(ctx context.Context) error {
		p, planErr := plan.Load(ctx, a.Store, task.Plan)
		status, statusErr := run.Load(ctx, a.Store, task.Run)
		if err := cmp.Or(planErr, statusErr, a.Store.LoadIfSaved(ctx, record, &mark)); err != nil {
			return err
		}
		if open := status.OpenRequest(); mark.Sent || open == nil || open.N != task.Request.N {
			return nil
		}
		if err := p.Notify.Send(ctx, notify.Of(task.Run, task.Request), a.Getenv); err != nil {
			return err
		}
		mark.Sent = true
		_ = a.Store.Save(ctx, record, mark) // to fail now would be to send it again
		return nil
	}))
}
