package corpus

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
)

// Redeal gives a benchmark that stopped short new tickets, for the trials that it cut or never began.
func Redeal(ctx context.Context, s *store.Store, status *run.Status) error {
	landed, err := landings(ctx, s, status)
	if err != nil {
		return err
	}
	sampled := map[trial.Slot]bool{}
	for _, t := range landed {
		sampled[t.Slot] = sampled[t.Slot] || t.Status != trial.Cut
	}
	var lacking []batch.Ticket
	for next := status.Batch.Tickets; next != ""; {
		var page batch.Page
		if err := s.GetJSON(ctx, next, &page); err != nil {
			return err
		}
		lacking, next = append(lacking, slices.DeleteFunc(page.Tickets, func(t batch.Ticket) bool { return sampled[t.Slot] })...), page.Next
	}
	if len(lacking) == 0 {
		return fault.BadInput("run %s has made every trial: `bench run --retry-infra` makes those again that met a fault", status.ID)
	}
	for i := range lacking {
		lacking[i].Run.ID, lacking[i].Then = run.TrialID(status.ID, len(landed)+i+1), nil
	}
	terms, at := status.Batch, status.Standing
	terms.Trials = len(landed) + len(lacking)
	terms.Tickets, err = putTickets(ctx, s, lacking)
	at.Page, at.Offset, at.Starved, at.Recent, at.Fault = terms.Tickets, 0, false, nil, ""
	return err
}
