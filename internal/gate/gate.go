// Package gate judges candidates. A gate is a value in a file of its own, and a line in All.
//
// A bad candidate is a finding. An error means that the answer was never learned.
package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
)

// All is in the order that gates run: of those that can refuse a tree, the cheapest first, each after
// those whose runs it reads, and hidden checks last.
var All = []Gate{
	protected, pinnedInputs, honestChange, scope, specGate, dependencies,
	visible, suite, additions, honestRunner, provenance, expectations, boot, boundaries, grill, progress, hidden, setupSources,
}

// Gate is one criterion that a candidate must meet.
type Gate struct {
	Name      string // in contracts and records
	Title     string // in progress lines and Temporal's timeline
	Criterion string
	Optional  bool // a contract may turn it off or give it a timeout
	Static    bool // it only reads the change, and needs no other gate

	applies func(*plan.Plan, Baseline) bool // nil: always
	judge   func(context.Context, Case, *verdict) error
}

// Optional lists the gates that a contract may configure.
func Optional() (names []string) {
	for _, g := range All {
		if g.Optional {
			names = append(names, g.Name)
		}
	}
	return append(names, plan.EnvironmentGate)
}

// Named finds a gate.
func Named(name string) (Gate, error) {
	i := slices.IndexFunc(All, func(g Gate) bool { return g.Name == name })
	if i < 0 {
		return Gate{}, fault.Permanent("this worker has no gate %q", name)
	}
	return All[i], nil
}

// Applies reports whether the gate has anything to say in a run.
func (g Gate) Applies(p *plan.Plan, base Baseline) bool {
	return !p.Gates[g.Name].Off && (g.applies == nil || g.applies(p, base))
}

// Judge runs the gate on one tree.
func (g Gate) Judge(ctx context.Context, c Case) (_ evidence.Record, err error) {
	// A tree that trips a gate up would do so on every try.
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Permanent("the gate %s broke on this tree, which is a fault of proofloop's: %v", g.Name, cause)
		}
	}()
	started, v := time.Now(), &verdict{observed: Results{}}
	limited, cancel := ctx, context.CancelFunc(func() {})
	if timeout := c.Plan.Gates[g.Name].Timeout; timeout > 0 {
		limited, cancel = context.WithTimeout(ctx, timeout)
	}
	defer cancel()
	if err := g.judge(limited, c, v); err != nil {
		if ctx.Err() != nil || limited.Err() == nil {
			return evidence.Record{}, err
		}
		v.find(evidence.Doubt, g.Title+" did not finish within its timeout")
	}
	if v.moot {
		record := evidence.NotApplied(g.Name, g.Criterion, c.Candidate.ID)
		record.NotShown = v.notShown
		return record, nil
	}

	record := evidence.Record{
		Name: g.Name, Tree: c.Candidate.ID, Applied: true, Criterion: g.Criterion, Result: evidence.Pass,
		Findings: v.numbered(g.Name), NotShown: v.notShown, Advances: v.advances, Seconds: time.Since(started).Round(time.Millisecond).Seconds(),
	}
	if c.Grilling != nil { // which was bought once, for every tree
		record.Cost, record.Tokens = c.Grilling.Cost, c.Grilling.TokensUsed()
	}
	if record.App = v.app; record.Blocks() {
		record.Result, record.ChangedOutcome = evidence.Fail, true
		record.Distance, record.Fingerprint = v.distance, diagnostic.Fingerprint(v.failure)
		if c.buildsNothing() { // however many gates have had nothing to say of it
			record.Distance = evidence.Unranked
		}
	} else if len(record.Messages(evidence.Doubt)) > 0 {
		record.Result, record.ChangedOutcome = evidence.Inconclusive, true
	}
	var errs [3]error
	if len(v.log) > 0 {
		record.Log, errs[0] = c.Store.Put(ctx, v.log)
	}
	if v.feedback.Len() > 0 {
		record.Feedback, errs[1] = c.Store.Put(ctx, []byte(v.feedback.String()))
	}
	if len(v.observed) > 0 {
		record.Observed, errs[2] = c.Store.PutJSON(ctx, v.observed)
	}
	return record, errors.Join(errs[:]...)
}
