package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
)

type (
	// VerifyInput names a run and its stored plan, and in Review the change to judge.
	VerifyInput = run.Submission
	// VerifyResult has the gates' records in its one attempt. The query "status" gives it at any time.
	VerifyResult = run.Status
)

// Verify puts a change that exists already through the gates that a repair's candidates meet. It
// runs no agent but a grill and the reviewers of a council.
func Verify(ctx workflow.Context, in VerifyInput) (*VerifyResult, error) {
	if in.Review == nil {
		return nil, temporal.NewNonRetryableApplicationError("there is no change to verify", run.BadInputError, nil)
	}
	i, err := begin(ctx, run.Begin(in))
	if err != nil {
		return nil, err
	}
	ending, err := review(ctx, i)
	return i.Status, i.end(ctx, ending, err)
}

func review(ctx workflow.Context, i *inquiry) (run.Ending, error) {
	if err := i.reproduce(ctx); err != nil {
		return run.Ending{}, err
	}
	if err := i.grill(ctx); err != nil {
		return run.Ending{}, err
	}
	if err := i.rest(ctx); err != nil {
		return run.Ending{}, err
	}
	change := i.Review.Attempt()
	err := i.examine(ctx, &change)
	change.Result = ladder.Judge(change.Tree.V, change.Gates, len(i.gates))
	i.Attempts = append(i.Attempts, change)
	return ladder.Conclude(change), err
}
