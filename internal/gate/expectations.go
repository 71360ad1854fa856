package gate

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

const (
	pass, fail = string(witness.Passed), string(witness.Failed)

	fromContract, fromBase, fromAgent = "contract", "base", "agent"
)

// Expect lists what must be seen of a candidate: its checks pass, so do the tests that failed in them,
// and tests do what the contract says and what the agent predicts.
func Expect(p *plan.Plan, base Baseline, fixes []string) []plan.Expectation {
	expected := append([]plan.Expectation{}, p.Expect...)
	for _, check := range p.Visible {
		r := base.Checks[check.Name]
		expected = append(expected, plan.Expectation{Subject: check.Name, Before: r.outcome(), After: pass, Source: fromBase})
		for _, name := range r.tests(witness.Failed) {
			if !r.Passed() {
				expected = append(expected, plan.Expectation{Subject: name, Before: fail, After: pass, Source: fromBase})
			}
		}
	}
	for _, name := range fixes {
		expected = append(expected, plan.Expectation{Subject: name, Before: fail, After: pass, Source: fromAgent})
	}
	return expected
}

var expectations = Gate{
	Name:      run.ExpectationsGate,
	Title:     "expectations",
	Criterion: "all that was written down before verification has been seen",
	Optional:  true,
	judge: func(ctx context.Context, c Case, v *verdict) error {
		var expected []plan.Expectation
		if err := c.Store.GetJSON(ctx, c.Expectations, &expected); err != nil {
			return err
		}
		after, err := c.seenBy(ctx, visibleName, contract.SuiteName, additionsName)
		if err != nil {
			return err
		}
		withNewTests, err := c.seenBy(ctx, provenanceName)
		if err != nil {
			return err
		}
		v.moot = len(expected) == 0
		before, now, traced := sightOf(c.Baseline.Checks), sightOf(after), sightOf(withNewTests)
		for _, e := range expected {
			was, is := before.of(e.Subject), now.of(e.Subject)
			if tested := traced.of(e.Subject); tested != "" && e.Source != fromBase && e.Before != pass {
				was = tested
			}
			if was == "" && is != "" && (before.broken || traced.broken) {
				was = fail // it could not even be loaded
			}
			v.hold(e, was, is, now.counted)
		}
		return nil
	},
}

// hold weighs one expectation against what was seen, which is empty if nothing was.
func (v *verdict) hold(e plan.Expectation, was, is string, counted bool) {
	var says string
	switch {
	case is == "" && !counted, is != "" && was == "" && e.Before != "any":
		v.find(evidence.Doubt, fmt.Sprintf("the %s's expectation of %s cannot be evaluated: no run gives its result both before and after", e.Source, e.Subject))
		return
	case is == "":
		says = fmt.Sprintf("the %s's expectation of %s was never evaluated: no check ran it", e.Source, e.Subject)
	case is != e.After || was != e.Before && e.Before != "any":
		says = fmt.Sprintf("the %s's expectation of %s is contradicted: it was to %s before and %s after, and was seen to %s and %s",
			e.Source, e.Subject, e.Before, e.After, was, is)
	default:
		return
	}
	switch e.Source {
	case fromContract:
		v.block(says)
	case fromAgent: // a wrong word does not make a wrong fix, but a person should know
		v.find(evidence.Doubt, says)
	default: // which the gate of its check has weighed
		v.find(evidence.Note, says)
	}
}

// sight is what some runs saw, together.
type sight struct {
	outcomes        map[string]string // of checks and of tests
	counted, broken bool
}

func sightOf(results Results) sight {
	s := sight{outcomes: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		r := results[name]
		s.outcomes[name], s.counted, s.broken = r.outcome(), s.counted || r.counted(), s.broken || len(r.Account.Broken) > 0
		for _, t := range r.Account.Tests {
			if t.Outcome != witness.Skipped && s.outcomes[t.Name] != fail {
				s.outcomes[t.Name] = string(t.Outcome)
			}
		}
	}
	return s
}

// of gives the outcome of what a subject names: in full, or less its file, package or parameters.
// Several tests pass only if all do.
func (s sight) of(subject string) (outcome string) {
	if outcome, exact := s.outcomes[subject]; exact {
		return outcome
	}
	names := regexp.MustCompile(`(^|::|[./ (])` + text.Pattern(subject) + `($|::|[\[/)]| in | > | \()`)
	for name, seen := range s.outcomes {
		if outcome != fail && names.MatchString(name) {
			outcome = seen
		}
	}
	return outcome
}
