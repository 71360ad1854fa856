package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

// fewFailures is as many as chance might explain, and so as many as are worth a second run.
const fewFailures = 3

// standardFor holds a check to what it did on the base.
func (p parts) standardFor(check plan.Check) standard {
	base := p.Baseline.Checks[check.Name]
	return standard{
		base: base, target: check.Name != contract.SuiteName || base.Absent && !check.Detected, lenient: p.lenient(),
		testless: p.Baseline.Testless && len(p.Tests) == 0,
	}
}

// try runs a check on the tree that it is accepted on, records what it finds, and reports whether
// that was nothing that blocks.
func (p parts) try(ctx context.Context, b *bench, check plan.Check, v *verdict) (r Result, passed bool, err error) {
	s, files := p.standardFor(check), p.treeFor(check)
	if r, err = b.run(ctx, files, check); err != nil {
		return r, false, err
	}
	v.log = append(v.log, r.logged()...)
	l := s.assess(r)

	if l.weight == evidence.Blocking && !r.TimedOut && (p.reviewing() || s.target) && !sameFiles(files, p.Change) {
		own, err := b.run(ctx, p.Change, check)
		if err != nil {
			return r, false, err
		}
		if v.log = append(v.log, own.logged()...); own.Passed() && !r.Passed() || s.assess(own).weight != evidence.Blocking {
			p.meddled(v, check.Name+" passes only with the change's own additions to "+text.List(p.Tests.Paths(), 3))
			r, l, files = own, s.assess(own), p.Change
		}
	}

	if broke, _ := s.failures(r, true); l.weight == evidence.Blocking && (p.reviewing() || !s.target) && len(broke) > 0 && len(broke) <= fewFailures && !r.TimedOut {
		second, err := b.run(ctx, files, check)
		if err != nil {
			return r, false, err
		}
		if s.assess(second).weight != evidence.Blocking {
			v.log = append(v.log, second.logged()...)
			r, l = second, doubt("is flaky on this tree: these failed, and then passed: "+text.List(broke, 3))
		}
	}
	v.weigh(r, l)
	v.observed[check.Name] = r
	v.limitsOf(r)
	return r, l.weight != evidence.Blocking, nil
}

// limitsOf notes what a run cannot show.
func (v *verdict) limitsOf(r Result) {
	name, skipped := "T"+titled(r.check.Name)[1:], r.tests(witness.Skipped)
	switch {
	case !r.counted() && r.Report.Closed:
		v.doesNotShow("%s was judged by its exit code and its printed totals: its tests could not be read one by one.", name)
	case len(r.Account.Tests) == 0:
		v.doesNotShow("%s has no tests that could be read, so it was judged by its exit code.", name)
	case len(skipped) > 0:
		v.doesNotShow("%s skipped %s: %s.", name, text.Count(len(skipped), "test"), text.List(skipped, 3))
	}
	if failing := slices.Concat(r.tests(witness.Failed), r.Account.Broken); len(failing) > 0 && !r.Passed() {
		v.doesNotShow("%s does not pass as a whole: %s.", name, text.List(failing, 3))
	}
}

// titled names a check in a sentence.
func titled(check string) string {
	if check == contract.SuiteName || strings.HasPrefix(check, hiddenPrefix) {
		return "the " + check
	}
	return "the check " + check
}
