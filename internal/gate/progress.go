package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/witness"
)

// Where nothing has to fail first, a tree could pass every other gate by doing nothing.
var progress = Gate{
	Name:      "progress",
	Title:     "something is built",
	Criterion: "a check, a test, the spec or the boot shows something of this tree that is not so of the base",
	applies:   func(p *plan.Plan, _ Baseline) bool { return p.Recipe == run.Implement },
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		if p.buildsNothing() && !p.Advanced {
			v.block("nothing is built: the change has no code")
			return nil
		}
		seen, err := p.seenBy(ctx, visibleName, contract.SuiteName, additionsName)
		if err != nil {
			return err
		}
		v.advances = p.Advanced || slices.ContainsFunc(p.Plan.Hidden, func(check plan.Check) bool {
			probe := p.Baseline.Hidden[check.Name]
			return !probe.Passed() && !probe.TimedOut // and the next gate makes sure that it passes now
		})
		for _, check := range p.openChecks() {
			v.advances = p.shows(check, seen[check.Name], v) || v.advances
		}
		if !v.advances {
			v.find(evidence.Doubt, "nothing shows that anything was built: all that holds for this tree holds for the base. It needs a test that fails without the change")
		}
		return nil
	}),
}

// buildsNothing reports whether neither the base nor the change has any code.
func (c Case) buildsNothing() bool {
	return c.Baseline.Unbuilt && !slices.ContainsFunc(c.Change.Paths(), isCode)
}

// shows reports whether a check that has been accepted is evidence of new work.
func (p parts) shows(check plan.Check, now Result, v *verdict) bool {
	base, passed := p.Baseline.Checks[check.Name], len(now.tests(witness.Passed))+now.Report.Passed
	switch own := p.ownDefinition(check); {
	case !base.Absent:
		return now.Passed() && !base.Passed() || slices.ContainsFunc(base.tests(witness.Failed), func(name string) bool { return now.byName()[name].Outcome == witness.Passed })
	case passed > 0 && (now.counted() || len(own) == 0):
		v.doesNotShow("Every test of %s came with the change, so its author chose what they ask.", titled(check.Name))
		return p.Baseline.Unbuilt // or it is for provenance to say
	case now.counted() && !runsNone.MatchString(check.Run):
		v.find(evidence.Doubt, check.Name+" passed no test")
	case len(own) > 0:
		v.find(evidence.Doubt, check.Name+" runs no test that could be counted, and the change itself says what it does, in "+text.List(own, 3)).At(own[0], 0)
	default:
		return now.Passed() && !base.Passed()
	}
	return false
}

// ownDefinition lists the files of the change that say what a check runs, or what it compares with.
func (p parts) ownDefinition(check plan.Check) []string {
	pins := pin.Find(p.base.With(p.Change), []pin.Command{{Name: check.Name, Run: check.Run, Dir: check.Dir}})
	return slices.DeleteFunc(p.Change.Paths(), func(name string) bool {
		role := pins.RoleOf(name)
		named := role == pin.Test && strings.Contains(check.Run, path.Base(name))
		return !named && role != pin.Makefile && (path.Base(name) != "package.json" || len(pins.Scripts) == 0) &&
			!slices.Contains(slices.Concat(pins.Launchers, pins.Helpers, pins.Compared), name)
	})
}
