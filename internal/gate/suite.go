package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

var suite = Gate{
	Name:      contract.SuiteName,
	Title:     "the repo's suite",
	Criterion: "what passes on the base still passes",
	applies:   func(_ *plan.Plan, base Baseline) bool { return base.hasSuite() },
	judge: onBench(func(ctx context.Context, p parts, b *bench, v *verdict) error {
		r, passed, err := p.try(ctx, b, *p.Plan.Suite, v)
		if passed && len(p.Plan.Visible) == 0 && r.counted() && len(r.tests(witness.Passed)) == 0 {
			v.find(evidence.Doubt, "the suite passed no test, and there is no other check")
		}
		if passed && p.reviewing() && len(p.Plan.Visible)+len(p.Plan.Hidden) == 0 && p.Plan.Suite.Detected {
			beyondTheSuite(p, r, v)
		}
		return err
	}),
}

var languageOf = map[string]source.Language{
	witness.GoTest: source.Go, witness.Pytest: source.Python, witness.Unittest: source.Python, witness.Cargo: source.Rust,
	witness.NodeTest: source.JavaScript, witness.Jest: source.JavaScript, witness.Vitest: source.JavaScript, witness.Mocha: source.JavaScript,
}

// beyondTheSuite is for a change whose only check is one that nobody chose. It may have nothing to do
// with the code that has changed.
func beyondTheSuite(p parts, r Result, v *verdict) {
	var outside, foreign []string
	for _, name := range p.Pinned.Paths() {
		language := source.LanguageOf(name)
		switch {
		case language == "":
		case r.check.Dir != "." && !strings.HasPrefix(name, r.check.Dir+"/"):
			outside = append(outside, name)
		case r.counted() && !slices.ContainsFunc(r.Account.Runners, func(runner string) bool { return languageOf[runner] == language }):
			foreign = append(foreign, name)
		}
	}
	if len(outside) > 0 {
		v.find(evidence.Doubt, "the only check is the suite in "+r.check.Dir+", and code outside it has changed: "+text.List(outside, 3)).At(outside[0], 0)
	}
	if len(foreign) > 0 {
		v.doesNotShow("The suite has no test in the language of %s.", text.List(foreign, 3))
	}
}
