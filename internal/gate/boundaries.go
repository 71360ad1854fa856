package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/boundary"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

var boundaries = Gate{
	Name:      plan.BoundariesGate,
	Title:     "boundaries",
	Criterion: "each boundary gives what it gives on the base, but for what varies there by itself, is ignored, or is meant to change",
	Optional:  true,
	applies:   func(p *plan.Plan, base Baseline) bool { return p.Holds() || base.Masters.Sought },
	judge: func(ctx context.Context, c Case, v *verdict) error {
		switch m := c.Baseline.Masters; {
		case len(m.Boundaries) > 0:
			return inParts(holdBoundaries)(ctx, c, v)
		case c.Plan.Holds():
			v.find(evidence.Doubt, "the boundaries were never captured on the base")
		case len(m.Proposed) > 0:
			v.moot = true
			v.doesNotShow("No boundary is declared, so no output was compared with the base's. These are proposed: %s", boundary.OneLine(m.Proposed, 300))
		default:
			v.moot = true
			v.doesNotShow("No boundary is declared, and none was found to propose, so no output was compared with the base's.")
		}
		return nil
	},
}

func holdBoundaries(ctx context.Context, p parts, v *verdict) error {
	site, err := p.site(ctx)
	if err != nil {
		return err
	}
	m, start := p.Baseline.Masters, p.Baseline.Boot.start
	// The base's versions are written afresh, as the change's are, so that what follows from a file's age or its place
	// in a folder shows as varying.
	base, candidate := boundary.Subject{Site: p.Site, Change: p.before, Start: start}, boundary.Subject{Site: site, Change: p.Change, Start: start}
	p.limitsOfBoundaries(v)
	if err := p.doubtProposals(ctx, v); err != nil {
		return err
	}
	for _, sitting := range boundary.Sittings(m.Boundaries) {
		held := make([]*holding, len(sitting)) // nil where it is not captured
		for i, b := range sitting {
			if why := m.Uncaptured[b.Name]; why != "" {
				v.find(evidence.Doubt, theBoundary(b)+" was not captured on the base: "+why)
				continue
			}
			held[i] = &holding{Boundary: b, ignore: p.Plan.Ignore}
			if err := p.Store.GetJSON(ctx, m.Captures[b.Name], &held[i].base); err != nil {
				return err
			}
		}
		if err := compareSitting(ctx, base, candidate, sitting, held); err != nil {
			return err
		}
		for _, h := range held {
			if h != nil {
				h.report(v)
			}
		}
	}
	return nil
}

// compareSitting captures the candidate twice, since one capture cannot show a flake. Where it differs, the base
// is captured again, afterwards: whatever the clock or chance has done meanwhile then shows on the base too.
func compareSitting(ctx context.Context, base, candidate boundary.Subject, sitting []plan.Boundary, held []*holding) error {
	for _, step := range []struct {
		subject boundary.Subject
		wants   func(*holding) bool
		add     func(*holding, boundary.Capture)
	}{{candidate, (*holding).wantsCandidate, (*holding).addCandidate}, {base, (*holding).wantsBase, (*holding).addBase}} {
		wants := func(h *holding) bool { return h != nil && step.wants(h) }
		for nth := 2; slices.ContainsFunc(held, wants); nth++ {
			taken, err := step.subject.Capture(ctx, sitting, nth)
			if err != nil {
				return err
			}
			for i, h := range held {
				if wants(h) {
					step.add(h, taken[i])
				}
			}
		}
	}
	return nil
}

// doubtProposals keeps a usage message from being all the evidence that code does what it did.
func (p parts) doubtProposals(ctx context.Context, v *verdict) error {
	if p.Plan.Holds() || len(p.Plan.Visible)+len(p.Plan.Hidden) > 0 {
		return nil
	}
	seen, err := p.seenBy(ctx, contract.SuiteName, additionsName)
	if suite := seen[contract.SuiteName]; len(suite.tests(witness.Passed))+suite.Report.Passed == 0 {
		v.find(evidence.Doubt, "nothing gives the code any input: no test has run, and the boundaries were only proposed. Declare some, or name a check")
	}
	return err
}

// limitsOfBoundaries says what equal outputs do not show. A script that a boundary names is run as the change has it,
// since it may be the very code that is being changed.
func (p parts) limitsOfBoundaries(v *verdict) {
	m := p.Baseline.Masters
	v.doesNotShow("Boundaries show the same output for their own inputs alone, and not how the change comes by it.")
	if !p.Plan.Holds() {
		v.doesNotShow("No boundary is declared. Those that were held were proposed from entry points and routes, and give the code no input.")
	}
	var edited, by []string
	for _, b := range m.Boundaries {
		if scripts := slices.DeleteFunc(boundary.Scripts(p.base, b), func(name string) bool { return !slices.Contains(p.Change.Paths(), name) }); len(scripts) > 0 {
			edited, by = append(edited, scripts...), append(by, b.Name)
		}
	}
	if slices.Sort(edited); len(edited) > 0 {
		v.doesNotShow("The change edits %s, which boundaries run or read (%s). Its versions were used, and could print the old output without doing the old work: "+
			"list a script that only drives the code under protected.", text.List(slices.Compact(edited), 3), text.List(by, 3))
	}
}
