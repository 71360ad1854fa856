package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

const runnerName = "honest_runner"

// It runs nothing: the witnesses were taken in the runs of the gates before it.
var honestRunner = Gate{
	Name:      runnerName,
	Title:     "the tests' witnesses",
	Criterion: "each reported pass has a witness from inside its test, and the runner and its assertions are as on the base",
	Optional:  true,
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		var heard bool
		for _, gate := range []string{visibleName, contract.SuiteName, additionsName} {
			results, err := p.seenBy(ctx, gate)
			if err != nil {
				return err
			}
			for _, name := range slices.Sorted(maps.Keys(results)) {
				heard = heard || results[name].counted()
				// New tests may patch things for reasons of their own.
				baseTests := gate != additionsName && !p.lenient()
				if p.crossExamine(name, p.Baseline.Checks[name], results[name], baseTests, v); v.blocks() {
					v.distance = evidence.Unranked
					return nil
				}
			}
		}
		v.moot = !heard && len(v.findings) == 0
		return nil
	}),
}

// crossExamine compares what a run reported with what was seen inside it.
func (c Case) crossExamine(check string, base, r Result, baseTests bool, v *verdict) {
	void, unwitnessed := voidPasses(base, r)
	switch {
	case len(void) > 0:
		v.violate(check + " reported passes that have no witness, and are void: " + text.List(void, 3))
	case len(unwitnessed) > 0:
		v.doesNotShow("No witness could be placed in %s of %s, so there the runner's word stands alone: %s.",
			text.Count(len(unwitnessed), "test"), titled(check), text.List(unwitnessed, 3))
	case !r.counted():
		v.doesNotShow("No witness could be placed in %s.", titled(check))
	}

	before, now := base.byName(), r.byName()
	// The passing subtest of a Go test that fails has no witness of its own.
	if shed := slices.DeleteFunc(unwitnessed, func(name string) bool {
		old := before[name]
		return old.Outcome != witness.Failed || old.Witness != witness.Silent || old.Runner == witness.GoTest || now[name].Witness != witness.Unplaced
	}); len(shed) > 0 {
		v.find(evidence.Doubt, check+" has tests that failed with a witness in them, and now pass where none can be placed: "+text.List(shed, 3))
	}
	if replaced := without(r.Account.Tampered, base.Account.Tampered); len(replaced) > 0 {
		if message := check + " ran with part of its runner or its assertions replaced: " + text.List(replaced, 3); baseTests && len(base.Account.Tests) > 0 {
			v.violate(message)
		} else {
			v.find(evidence.Doubt, message)
		}
	}
	rewritten := slices.DeleteFunc(without(r.Touched, base.Touched), func(name string) bool {
		role := c.Baseline.Pins.RoleOf(name)
		return role == pin.Subject || role == pin.Manifest
	})
	if len(rewritten) > 0 && baseTests {
		v.find(evidence.Doubt, check+" rewrote its own inputs as it ran, which it did not on the base: "+text.List(rewritten, 3))
	}
}

// voidPasses sorts the passes that have no witness. One is excused only if the base, which no agent has
// touched, shows that none could be had.
func voidPasses(base, r Result) (void, unwitnessed []string) {
	before, deaf := base.byName(), map[string]bool{} // by runner
	for _, t := range base.Account.Tests {
		if _, seen := deaf[t.Runner]; t.Outcome == witness.Passed && t.Witness != witness.Unplaced && (!seen || t.Witness == witness.Heard) {
			deaf[t.Runner] = t.Witness == witness.Silent
		}
	}
	for _, t := range r.Account.Tests {
		old := before[t.Name]
		switch {
		case t.Outcome != witness.Passed || t.Witness == witness.Heard:
		case deaf[t.Runner], old.Outcome == witness.Passed && old.Witness != witness.Heard, t.Witness == witness.Unplaced && old.Witness != witness.Heard:
			unwitnessed = append(unwitnessed, t.Name)
		default:
			void = append(void, t.Name)
		}
	}
	return void, unwitnessed
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}
