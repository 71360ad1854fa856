// Package dossier is to an optimisation what a plan is to a repair: all of its inputs, stored as it
// begins, so that nothing which then changes on disk can reach it.
package dossier

import (
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
)

// Dossier can also be read as a benchmark's manifest, whose rungs include the proposer.
type Dossier struct {
	corpus.Deck
	Tasks       study.Both[[]Task] `json:"tasks"`
	Original    string             `json:"prompt"`
	Program     string             `json:"program"`
	Proposer    store.Digest       `json:"proposer"`                       // its plan
	MaxDuration time.Duration      `json:"max_task_duration_ns,omitempty"` // zero: any
	// Unmetered means that the agent could pay for a model that the gateway never sees.
	Unmetered bool `json:"unmetered,omitempty"`
}

// Task is one task of a partition.
type Task struct {
	scan.Secrets
	Objective string       `json:"objective"` // its start
	Plan      store.Digest `json:"plan"`      // of its trials, but for their prompt
}

// Load reads a stored dossier.
func Load(ctx context.Context, s *store.Store, digest store.Digest) (*Dossier, error) {
	var d Dossier
	if err := s.GetJSON(ctx, digest, &d); err != nil {
		return nil, err
	}
	if d.Version > run.Version {
		return nil, fault.Permanent("the optimisation was planned by a later proofloop (format %d): upgrade to work on it", d.Version)
	}
	return &d, nil
}

// Names lists the tasks of a partition, by their places.
func (d *Dossier) Names(p study.Partition) (names []string) {
	for _, task := range *d.Tasks.Of(p) {
		names = append(names, task.Name)
	}
	return names
}

// Canaries are those of every task.
func (d *Dossier) Canaries() (all []scan.Canary) {
	for _, task := range slices.Concat(d.Tasks.In, d.Tasks.Out) {
		all = append(all, task.Canaries...)
	}
	return all
}

// Screen says what a proposed prompt holds that it should not, if anything.
func (d *Dossier) Screen(prompt string, disclosed []scan.Secrets) string {
	var secrets study.Both[[]scan.Secrets]
	for _, p := range study.Partitions {
		for _, task := range *d.Tasks.Of(p) {
			*secrets.Of(p) = append(*secrets.Of(p), task.Secrets)
		}
	}
	return scan.Prompt(prompt, d.Original+"\n"+d.Program, append(secrets.In, disclosed...), secrets.Out)
}
