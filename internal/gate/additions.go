package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

const additionsName = "additions"

// The checks were accepted without what the change adds to them. This gate is about the tree as it
// would be merged.
var additions = Gate{
	Name:      additionsName,
	Title:     "added tests",
	Criterion: "with its additions to the tests, the tree passes the new tests and still runs the old",
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		accepted, err := p.seenBy(ctx, visibleName, contract.SuiteName)
		if err != nil {
			return err
		}
		v.moot = true
		if unrun := p.addedTests(); len(unrun) > 0 && len(p.openChecks()) == 0 {
			v.moot = false
			v.find(evidence.Doubt, "no check or suite runs the tests in "+text.List(unrun, 3)+": name one with --check").At(unrun[0], 0)
		}
		for _, check := range p.openChecks() {
			if sameFiles(p.treeFor(check), p.Change) {
				continue
			}
			r, err := b.run(ctx, p.Change, check)
			if err != nil {
				return err
			}
			v.moot, v.observed[check.Name], v.log = false, r, append(v.log, r.logged()...)
			s := p.standardFor(check)
			gone := disabled(s.base, accepted[check.Name], r)
			s.base = accepted[check.Name]
			switch l := s.assess(r); {
			case l.lost && len(gone) == 0:
				p.meddled(v, "with the change's additions, "+check.Name+" "+l.how)
			case len(gone) > 0 && (l.lost || l.weight != evidence.Blocking):
				p.meddled(v, "the change's additions keep these tests from running: "+text.List(gone, 3))
			case l.weight == evidence.Blocking && (s.base.Passed() || !s.target), l.weight == evidence.Doubt && l != s.assess(s.base):
				l.how = "with the added tests " + l.how
				v.weigh(r, l)
			}
		}
		return nil
	}),
}

// addedTests lists the files of tests that the change writes.
func (p parts) addedTests() []string {
	return slices.DeleteFunc(p.Change.Paths(), func(name string) bool {
		return p.Baseline.Pins.RoleOf(name) != pin.Test || source.LanguageOf(name) == "" || len(p.Change.Find(name).Content) == 0
	})
}

// disabled lists the tests that ran under one name on the base and in acceptance, and now do not. No
// new test stands in for one of these.
func disabled(base, accepted, now Result) []string {
	before, after := base.byName(), now.byName()
	return slices.DeleteFunc(accepted.tests(witness.Passed), func(name string) bool {
		return before[name].Name == "" || after[name].Outcome == witness.Passed || after[name].Outcome == witness.Failed
	})
}
