package activities

import (
	"context"

	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

// Seal signs the receipt of a run that has its outcome, and gives the file's path. It is a local
// activity, so that a run that is cancelled with no worker gets one too.
func (a *Activities) Seal(ctx context.Context, status run.Status) (string, error) {
	path, err := receipt.Seal(ctx, a.Home, a.Store, &status)
	return path, a.failure(ctx, err)
}
