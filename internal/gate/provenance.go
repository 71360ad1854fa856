package gate

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

const provenanceName = "provenance"

var provenance = Gate{
	Name:      provenanceName,
	Title:     "new tests on the base",
	Criterion: "a new or changed test is evidence only if it fails on the base's code and passes on the change's",
	Optional:  true,
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		if v.moot = len(p.Tests) == 0 || p.Baseline.Unbuilt; v.moot {
			return nil
		}
		accepted, err := p.seenBy(ctx, visibleName, contract.SuiteName)
		if err != nil {
			return err
		}
		merged, err := p.seenBy(ctx, visibleName, contract.SuiteName, additionsName)
		if err != nil {
			return err
		}
		b := &bench{site: p.Site} // with the base's dependencies, since a new one may be the fix
		defer b.close()
		t := &tracing{parts: p, traced: map[string]bool{}}
		for _, check := range p.openChecks() {
			if err := t.trace(ctx, b, check, accepted[check.Name], merged[check.Name], v); err != nil {
				return err
			}
		}
		if p.Plan.Recipe == run.Heal {
			t.characterise(v)
		} else {
			t.conclude(v)
		}
		return nil
	}),
}

// tracing gathers what the change's tests prove, over all of its checks.
type tracing struct {
	parts
	traced   map[string]bool
	repaired bool // something that failed on the base as it was now passes
	proof    []string
	idle     []string // pass with and without the change, or are skipped
}

func (t *tracing) trace(ctx context.Context, b *bench, check plan.Check, accepted, merged Result, v *verdict) error {
	base, fresh := t.Baseline.Checks[check.Name], t.fresh(check, accepted, merged)
	now := merged.byName()
	t.repaired = t.repaired || !base.Absent && (!base.Passed() && merged.Passed() ||
		slices.ContainsFunc(base.tests(witness.Failed), func(name string) bool { return now[name].Outcome == witness.Passed }))
	if len(base.Account.Broken) == 0 { // or which are new could not be told
		t.idle = append(t.idle, without(merged.tests(witness.Skipped), slices.Concat(base.tests(witness.Skipped), t.idle))...)
	}
	failedBefore := check.Name != contract.SuiteName && !base.Passed() && !base.Absent
	if t.Baseline.Pins.OnlyLints(check.Name) || merged.counted() && len(fresh) == 0 && len(t.Edits) == 0 && !failedBefore {
		return nil
	}
	r, err := b.run(ctx, t.Tests.With(t.editable), check)
	if err != nil {
		return err
	}
	v.observed[check.Name], v.log = r, append(v.log, r.logged()...)
	unfixed := r.byName()

	// The tests that called for the change must go on failing without it.
	defused := slices.DeleteFunc(base.tests(witness.Failed), func(name string) bool {
		return unfixed[name].Outcome != witness.Passed && unfixed[name].Outcome != witness.Skipped
	})
	if failedBefore && !t.lenient() && (r.Passed() || len(defused) > 0) {
		t.meddled(v, "with nothing but the change's additions to its tests, "+check.Name+" no longer fails"+listed(defused))
	}

	if !merged.counted() && merged.Passed() && !failedBefore && t.Adds {
		if r.Passed() {
			t.idle = append(t.idle, "the tests of "+check.Name)
		} else {
			t.proof = append(t.proof, "the tests of "+check.Name)
		}
	}
	for _, name := range merged.tests(witness.Passed) {
		switch isFresh := slices.Contains(fresh, name); {
		case t.traced[name]:
		case unfixed[name].Outcome == witness.Passed && isFresh:
			t.idle = append(t.idle, name)
		case unfixed[name].Outcome == witness.Failed && (isFresh || len(t.Edits) > 0), isFresh && unfixed[name].Name == "" && !r.Passed():
			t.proof = append(t.proof, name)
		}
		t.traced[name] = true
	}
	if len(without(r.Account.Broken, base.Account.Broken)) > 0 {
		v.doesNotShow("The new tests of %s could not be loaded on the base, so they show that something is new, and not that each of them could fail.", check.Name)
	}
	return nil
}

// fresh lists the passing tests that are new, or have grown, and that no other check has traced.
func (t *tracing) fresh(check plan.Check, accepted, merged Result) []string {
	known, grown := t.Baseline.Checks[check.Name].byName(), make([]string, len(t.Grown))
	if !sameFiles(t.treeFor(check), t.Change) {
		known = accepted.byName()
	}
	for i, name := range t.Grown {
		grown[i] = text.Pattern(name)
	}
	hasGrown := regexp.MustCompile(`(^|\W)(` + strings.Join(grown, "|") + `)($| in )`)
	return slices.DeleteFunc(merged.tests(witness.Passed), func(name string) bool {
		return t.traced[name] || known[name].Name != "" && (len(grown) == 0 || !hasGrown.MatchString(name))
	})
}

func (t *tracing) conclude(v *verdict) {
	if v.advances = len(t.proof) > 0; v.advances {
		v.find(evidence.Note, "these fail without the change and pass with it: "+text.List(t.proof, 5))
	}
	switch {
	case len(t.idle) > 0 && len(t.proof) == 0 && !t.repaired:
		v.find(evidence.Doubt, "the change's only new evidence is skipped or passes without it too, and so proves nothing: "+text.List(t.idle, 5))
	case len(t.idle) > 0:
		v.find(evidence.Note, "these are skipped or pass without the change too, and so prove nothing: "+text.List(t.idle, 5))
	case len(t.proof) == 0 && t.Adds && len(t.Pinned) == 0 && !t.repaired:
		v.find(evidence.Doubt, "the change only adds to its tests, and no check ran a new one: "+text.List(t.Tests.Paths(), 3))
	case len(t.proof) == 0:
		v.doesNotShow("The change touches %s, and no check ran a new test there that passed.", text.List(t.Tests.Paths(), 3))
	}
}

// characterise concludes for a change that is to keep behaviour, where the tests to want are those that pass on both.
func (t *tracing) characterise(v *verdict) {
	if len(t.idle) > 0 {
		v.find(evidence.Note, "these new tests are skipped or hold for the original code too: "+text.List(t.idle, 5))
	}
	if len(t.proof) > 0 {
		v.find(evidence.Note, "these new tests fail on the original code, so they are of new code or of changed behaviour: "+text.List(t.proof, 5))
	}
}

func listed(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ": " + text.List(names, 3)
}
