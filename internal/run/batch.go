package run

import (
	"fmt"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
)

// Batch is the terms of a benchmark. Its Limits have only a budget.
type Batch struct {
	Trials       int          `json:"trials"`  // for this run to make
	Tickets      store.Digest `json:"tickets"` // their first page
	Concurrency  int          `json:"concurrency"`
	MaxInfraRate float64      `json:"max_infra_rate"`
	// Prior is what earlier runs have spent on the same results. It counts against the budget.
	Prior money.USD `json:"prior_cost_usd"`
}

// Standing is how far a benchmark has got. Its size does not grow with the number of trials.
type Standing struct {
	Passed   int      `json:"passed"`
	Failed   int      `json:"failed"`
	Infra    int      `json:"infra"`
	Cut      int      `json:"cut"`
	InFlight []Flight `json:"in_flight"`

	// Page and Offset are where the next ticket is.
	Page   store.Digest `json:"page,omitempty"`
	Offset int          `json:"offset,omitempty"`
	// Peaks are, by arm, the most money that one trial has needed at once.
	Peaks   map[string]money.USD `json:"peaks_usd,omitempty"`
	Starved bool                 `json:"starved,omitempty"` // the budget has cut a trial, or could not start one
	Recent  []bool               `json:"recent_infra,omitempty"`
	// Fault is the last infrastructure fault, once there have been too many.
	Fault string `json:"fault,omitempty"`
}

// Landed counts the trials that are over.
func (s Standing) Landed() int { return s.Passed + s.Failed + s.Infra + s.Cut }

// Flying gives the ids of the trials under way.
func (s Standing) Flying() (ids []string) {
	for _, flight := range s.InFlight {
		ids = append(ids, flight.ID)
	}
	return ids
}

// Flight is a trial under way.
type Flight struct {
	ID string `json:"run_id"`
	trial.Slot
	Lease money.USD `json:"lease_usd"` // the most that it can have spent
	// Shares are what the lease has for each agent of the trial's latest Fanout.
	Shares []Share `json:"shares,omitempty"`
	Fanout int     `json:"fanout,omitempty"`
}

// Share is one agent's part of a lease.
type Share struct {
	Attempt int       `json:"attempt"`
	Lease   money.USD `json:"lease_usd"`
}

// LeaseUpdate names the update by which a trial sends its benchmark a LeaseRequest. The answer is
// the trial's lease, which may be less than it needs.
const LeaseUpdate = "lease"

// LeaseRequest gives a total, not an increase, so that it is safe to repeat.
type LeaseRequest struct {
	ID   string    `json:"run_id"`
	Need money.USD `json:"need_usd"`
	// An agent that works beside others says which it is, and how much of Need its trial had spent before them.
	Attempt int       `json:"attempt,omitempty"`
	Fanout  int       `json:"fanout,omitempty"`
	Spent   money.USD `json:"spent_usd,omitempty"`
}

// TrialID is the id of a benchmark's trial n, from 1.
func TrialID(benchmark string, n int) string { return fmt.Sprintf("%s.%d", benchmark, n) }

// LandingRecord names in the store the trial that was the nth, from 1, of its benchmark to end.
func LandingRecord(benchmark string, n int) string {
	return fmt.Sprintf("%s/%s/trials/%d.json", folder, benchmark, n)
}

// StepRecord names in the store how far a step of a Harbor task has got.
func StepRecord(id string, n int) string { return fmt.Sprintf("%s/%s/%d/step.json", folder, id, n) }
