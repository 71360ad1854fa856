package receipt

import (
	"context"
	"time"

	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// gatherTimeout leaves most of a signing's time for the receipt, which matters more than its estimate.
const gatherTimeout = 10 * time.Second

// estimate never fails, so that it cannot cost a run its receipt.
func (r *Receipt) estimate(ctx context.Context, from *store.Store, p *plan.Plan, s *run.Status) *effort.Estimate {
	accepted := r.attempt().Attempt
	if !r.Accepts() || accepted.Change == "" {
		return effort.Unknown("no change was accepted")
	}
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	work, err := effort.Gather(ctx, from, p, s, accepted)
	if err != nil {
		return effort.Unknown("the change could not be read: " + text.Line(err.Error(), 200))
	}
	return effort.Of(work, s.Estimation)
}
