// Package study decides what an optimisation measures next, and which prompts it keeps. It is pure, and
// knows a task only by its place in its partition.
//
// Workflows call it, so a change to any decision here changes how old histories replay.
package study

import "github.com/proofloop/proofloop/internal/store"

// Partition is one of the two sets of tasks.
type Partition string

// The partitions. The proposer hears only of the first.
const (
	HeldIn  Partition = "held_in"
	HeldOut Partition = "held_out"
)

// Partitions are both, in the order in which they are swept.
var Partitions = []Partition{HeldIn, HeldOut}

// Title is the partition's name in a sentence.
func (p Partition) Title() string {
	return map[Partition]string{HeldIn: "held-in", HeldOut: "held-out"}[p]
}

// Both has one value for each partition.
type Both[T any] struct {
	In  T `json:"held_in"`
	Out T `json:"held_out"`
}

// Of points to a partition's.
func (b *Both[T]) Of(p Partition) *T {
	if p == HeldIn {
		return &b.In
	}
	return &b.Out
}

// Terms are what an optimisation was asked to do.
type Terms struct {
	Prompt       store.Digest `json:"prompt_sha256"` // the original
	Policy       Policy       `json:"policy"`
	Z            float64      `json:"z"`
	Rounds       int          `json:"rounds"`
	BaselineRuns int          `json:"baseline_runs"`
	Tasks        Both[int]    `json:"tasks"`
	Trials       int          `json:"trials"` // of each task, in one sweep
	MinStable    int          `json:"min_stable_tasks"`
}

// Stop is why an optimisation ended.
type Stop string

// The reasons to stop.
const (
	RoundsComplete Stop = "rounds_complete"
	CostCeiling    Stop = "cost_ceiling_exceeded"
	TooManyFaults  Stop = "infra_failure_rate_exceeded"
	TooFewStable   Stop = "too_few_stable_tasks"
	NoneLeft       Stop = "no_addressable_tasks"
	Cancelled      Stop = "cancelled"
	Broken         Stop = "failed"
)

// Halt is a Stop before the last round, as an error.
type Halt struct {
	Stop Stop
	Why  string
}

func (h Halt) Error() string { return h.Why }
