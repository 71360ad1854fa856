package run

import (
	"context"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

// Commission is what a proposer is given.
type Commission struct {
	Dossier  store.Digest `json:"dossier"`
	Prompt   store.Digest `json:"prompt_sha256"`
	Evidence store.Digest `json:"evidence_sha256"`
}

// Draft is what one try of a proposer has left.
type Draft struct {
	Work Work `json:"work"`
	study.Draft
}

// Proposed is what a proposer's workflow returns, however it went.
type Proposed struct {
	Proposal study.Proposal `json:"proposal"`
	Spend    Spend          `json:"spend"`
	Refused  bool           `json:"out_of_budget,omitempty"` // it left nothing of use, for want of money
}

// SweepTask asks for a sweep to be dealt, or once it has been played, to be assessed.
type SweepTask struct {
	study.Order
	Of      string       `json:"of"`
	Dossier store.Digest `json:"dossier"`
	Dropped []int        `json:"dropped,omitempty"`
	Overt   []int        `json:"overt,omitempty"`
	Budget  money.USD    `json:"budget_usd"`
}

// BriefTask asks for the evidence of a round whose controls have been swept.
type BriefTask struct {
	Status store.Digest `json:"status"` // of the optimisation
	Round  study.Round  `json:"round"`
}

// AttributeTask asks how the rationale of a decided round has fared.
type AttributeTask struct {
	Dossier store.Digest `json:"dossier"`
	Round   study.Round  `json:"round"`
}

// EntryRecord names in the store the nth entry, from 1, of an optimisation's record.
func EntryRecord(id string, n int) string { return fmt.Sprintf("%s/%s/entries/%d.json", folder, id, n) }

// LoadEntry reads that entry.
func LoadEntry(ctx context.Context, s *store.Store, id string, n int) (entry study.Entry, err error) {
	err = s.Load(ctx, EntryRecord(id, n), &entry)
	return entry, err
}

// Root is the id of the run that has the worker: this one, or the outermost that it is a part of.
func (s Submission) Root() string {
	if s.Of == "" {
		return s.ID
	}
	root, _, _ := strings.Cut(s.Of, ".")
	return root
}

// Stopped is the ending of an optimisation that has its Stop.
func Stopped(c *study.Course) Ending {
	switch {
	case c.Stop == study.RoundsComplete:
		return End(Finished, "")
	case c.Stop == study.CostCeiling && c.Calibrated:
		return End(BudgetExhausted, OutOfMoney)
	case c.Stop == study.NoneLeft:
		return End(Blocked, string(c.Stop))
	default:
		return End(Failed, c.Why)
	}
}

// Reckon gives the most that a part of an optimisation has spent, from the status that it last recorded.
func Reckon(ctx context.Context, s *store.Store, id string) (Spend, error) {
	var part Status
	if err := s.LoadIfSaved(ctx, StatusRecord(id), &part); err != nil || part.State == Ended {
		return part.Spend, err
	}
	part.Cost = max(part.Cost, part.Lease)
	if part.Standing != nil {
		for _, flight := range part.Standing.InFlight {
			part.Cost += flight.Lease
		}
	}
	part.UpperBound = part.Cost > 0
	return part.Spend, nil
}
