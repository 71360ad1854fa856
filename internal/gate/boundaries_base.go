package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/boundary"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
)

// tick is the least time between the base's two captures, so that a count of seconds is seen to vary.
const tick = time.Second

// Masters are what the base's boundaries gave.
type Masters struct {
	// Boundaries are the contract's; or else those that were proposed and could be captured, if the run is to hold such.
	Boundaries []plan.Boundary         `json:"boundaries,omitempty"`
	Captures   map[string]store.Digest `json:"captures,omitempty"`   // by name: []boundary.Capture
	Uncaptured map[string]string       `json:"uncaptured,omitempty"` // by name: why
	// Proposed are for a contract that declares none.
	Proposed []plan.Boundary `json:"proposed,omitempty"`
	// Sought means that boundaries were declared or looked for. They are not in a trial.
	Sought bool `json:"sought,omitempty"`
}

// captureBoundaries takes the masters of the boundaries that the contract declares. Without any it proposes
// some, which only heal then holds.
func (r *reproduction) captureBoundaries(ctx context.Context, site *workspace.Site) error {
	m, healing := &r.results.Masters, r.plan.Recipe == run.Heal
	switch {
	case r.plan.Gates[plan.BoundariesGate].Off && healing:
		r.note("no boundary is captured: the contract turns the gate off")
		return nil
	case r.plan.Gates[plan.BoundariesGate].Off, r.plan.Grader != nil:
		return nil
	}
	if m.Sought = true; r.plan.Holds() {
		return r.captureAll(ctx, site, r.plan.Boundaries)
	}
	m.Proposed = boundary.Propose(r.files, r.plan.CheckDir(), r.results.Boot.Recipe)
	switch {
	case len(m.Proposed) == 0:
		r.note("no boundary is declared, and none was found: the base has no entry point, and no route to GET on an app that boots")
		return nil
	case !healing:
		r.note("no boundary is declared. To hold what the base's entry points and routes give, put in the contract:\n" + boundary.YAML(m.Proposed))
		return nil
	}
	if err := r.captureAll(ctx, site, m.Proposed); err != nil {
		return err
	}
	m.Boundaries = slices.DeleteFunc(m.Boundaries, func(b plan.Boundary) bool { return m.Uncaptured[b.Name] != "" })
	for i := range m.Boundaries { // which are now known to end, and may be slower another time
		m.Boundaries[i].Timeout = contract.DefaultBoundaryTimeout
	}
	if len(m.Boundaries) > 0 {
		r.note("no boundary is declared, so these are held, from the base's entry points and routes:\n" + boundary.YAML(m.Boundaries))
	}
	return nil
}

func (r *reproduction) captureAll(ctx context.Context, site *workspace.Site, all []plan.Boundary) error {
	m := &r.results.Masters
	m.Boundaries, m.Captures, m.Uncaptured = slices.Clone(all), map[string]store.Digest{}, map[string]string{}
	captures, err := captureTwice(ctx, boundary.Subject{Site: site, Start: r.results.Boot.start}, all)
	if err != nil {
		return err
	}
	var captured []string
	for _, b := range all {
		master, err := boundary.Learn(b, r.plan.Ignore, captures[b.Name])
		if err == nil && !r.plan.Holds() {
			err = boundary.WorthHolding(captures[b.Name][0])
		}
		if err != nil {
			m.Uncaptured[b.Name] = text.Line(err.Error(), 300)
			r.note(fmt.Sprintf("%s is not captured: %s", theBoundary(b), m.Uncaptured[b.Name]))
			continue
		}
		if m.Captures[b.Name], err = site.Store.PutJSON(ctx, captures[b.Name]); err != nil {
			return err
		}
		r.log = fmt.Appendf(r.log, "[%s: %s]\n%s\n", theBoundary(b), boundary.Describe(b), text.Clip(master.String(), loggedBytes))
		if captured = append(captured, b.Name); b.Intentional == "" {
			r.summary.Boundaries++
		}
	}
	switch {
	case len(captured) > 0 && r.summary.Boundaries == 0:
		r.note("every boundary that is captured is intentional, so none holds anything: " + text.List(captured, 5))
	case len(captured) > 0:
		r.note(fmt.Sprintf("boundaries captured on the base, %d of %d: %s", len(captured), len(all), text.List(captured, 5)))
	}
	return nil
}

// captureTwice gives the captures by their boundary's name. What has failed once is not waited for again.
func captureTwice(ctx context.Context, base boundary.Subject, all []plan.Boundary) (map[string][]boundary.Capture, error) {
	captures, sittings := map[string][]boundary.Capture{}, boundary.Sittings(all)
	ended := make([]time.Time, len(sittings))
	for nth := range 2 {
		for i, sitting := range sittings {
			if nth > 0 && !slices.ContainsFunc(sitting, func(b plan.Boundary) bool { return captures[b.Name][0].Failure == "" }) {
				continue
			}
			time.Sleep(time.Until(ended[i].Add(tick)))
			taken, err := base.Capture(ctx, sitting, nth)
			if err != nil {
				return nil, err
			}
			ended[i] = time.Now()
			for j, b := range sitting {
				captures[b.Name] = append(captures[b.Name], taken[j])
			}
		}
	}
	return captures, nil
}

func theBoundary(b plan.Boundary) string { return "the boundary " + text.Line(b.Name, 60) }
