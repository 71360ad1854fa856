package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// yielded is why an agent has been set down, for its workflow to take up again: a pause, or a host that it wants.
type yielded struct{ host string }

func (y yielded) Error() string {
	if y.host == "" {
		return "the run is paused"
	}
	return "the agent wants " + y.host
}

// elsewhere is the worker of the fleet that has a step's sandbox.
type elsewhere string

func (e elsewhere) Error() string { return "its sandbox is with the worker " + string(e) }

var errHandedBack = errors.New("its worker was stopped")

// failure tells Temporal whether an error is worth another try.
func (a *Activities) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case fault.IsDiskFull(err) && a.Halt != nil:
		a.Halt(err)
	case temporal.IsCanceledError(context.Cause(ctx)):
		return context.Cause(ctx)
	}
	message := text.Clip(text.Safe(err.Error()), 3000) // a history keeps at most 4 KiB of it
	if why, ok := errors.AsType[yielded](err); ok {
		return temporal.NewNonRetryableApplicationError(message, run.YieldedError, nil, why.host)
	} else if worker, ok := errors.AsType[elsewhere](err); ok {
		return temporal.NewNonRetryableApplicationError(message, run.ElsewhereError, nil, string(worker))
	}
	switch {
	case fault.IsBadInput(err), errors.Is(err, sandbox.ErrInvalid):
		return temporal.NewNonRetryableApplicationError(message, run.BadInputError, nil)
	case fault.IsPermanent(err), errors.Is(err, store.ErrNotFound):
		return temporal.NewNonRetryableApplicationError(message, "Permanent", nil)
	case errors.Is(err, sandbox.ErrRefused):
		return temporal.NewApplicationError(message, run.SpoiledError)
	default:
		outage, _ := errors.AsType[gateway.Outage](err)
		return temporal.NewApplicationErrorWithOptions(message, "Infrastructure", temporal.ApplicationErrorOptions{NextRetryDelay: outage.RetryAfter})
	}
}
