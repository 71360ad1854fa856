package effort

import (
	"context"
	"fmt"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

const (
	// mostSteps bounds what is kept of the transcripts.
	mostSteps = 60
	// mostPaths bounds what a receipt lists of a change.
	mostPaths = 100
)

// Work is all that an estimate goes by. It names no run, so the same work has the same hash.
type Work struct {
	Objective string `json:"objective"`
	Files     []File `json:"files"`
	Change    string `json:"change_sha256"`
	Failing   int    `json:"failing"` // tests or diagnostics of the visible checks, on the base
	// Steps are the agents' first calls of tools, each as a line, and Account what the last of them said of its work.
	Steps   []string `json:"steps"`
	Account string   `json:"account"`
}

// Gather reads from the store the work that went into an attempt's tree.
func Gather(ctx context.Context, from *store.Store, p *plan.Plan, s *run.Status, accepted run.Attempt) (Work, error) {
	w := Work{Objective: p.Objective, Account: accepted.Claim.Reason}
	if s.Base != nil {
		w.Failing = s.Base.Distance.Failing
	}
	source, err := tree.Open(ctx, from, p.Base)
	if err != nil {
		return w, err
	}
	change, err := source.Change(ctx, accepted.Candidate())
	if err != nil {
		return w, err
	}
	base, err := source.Files(ctx, change.Paths())
	if err != nil {
		return w, err
	}
	w.Files, w.Change = measure(base, change.Sorted())
	w.Steps, err = steps(ctx, from, s)
	return w, err
}

func steps(ctx context.Context, from *store.Store, s *run.Status) (lines []string, err error) {
	for _, a := range s.Attempts {
		saved, err := agent.LoadCheckpoint(ctx, from, s.ID, a.N)
		if err != nil {
			return nil, err
		}
		for _, turn := range saved.Turns[saved.Inherited:] {
			for _, call := range turn.Calls {
				if lines = append(lines, fmt.Sprintf("attempt %d: %s", a.N, text.Line(agent.Describe(call), 160))); len(lines) == mostSteps {
					return lines, nil
				}
			}
		}
	}
	return lines, nil
}

// Typed gives the first few paths of the files that a person would have written.
func (w Work) Typed() []string {
	paths := []string{}
	for _, f := range w.Files {
		if f.Kind.Typed() && len(paths) < mostPaths {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (w Work) identity() Identity { return Identity{w.Change, w.Typed()} }
