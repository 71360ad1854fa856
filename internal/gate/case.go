package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/declared"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

// Case is what a gate is given.
type Case struct {
	*workspace.Site
	Candidate    tree.Candidate
	Change       tree.Files
	Baseline     Baseline
	Expectations store.Digest
	Observed     map[string]store.Digest // Results, by the gate that saw them
	Advances     []string                // the gates that have seen the tree do what the base does not

	Stabilised      tree.Candidate
	Grilling        *run.Opinion
	Acknowledgement *run.Reply
}

// reviewing reports whether the change was handed in to be verified, and is no agent's attempt.
func (c Case) reviewing() bool { return c.Plan.Review != nil }

// meddled records that the change has altered what judges it. An agent was told not to. A person may
// have had a reason, which is for another person to weigh.
func (c Case) meddled(v *verdict, message string) *evidence.Finding {
	if c.reviewing() {
		return v.find(evidence.Doubt, message)
	}
	return v.violate(message)
}

// seenBy gives what earlier gates saw. Of two runs of one check, that of the later gate stands.
func (c Case) seenBy(ctx context.Context, gates ...string) (Results, error) {
	results := Results{}
	for _, name := range gates {
		if digest := c.Observed[name]; digest != "" {
			if err := c.Store.GetJSON(ctx, digest, &results); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// openChecks are those that an agent may know of.
func (c Case) openChecks() []plan.Check {
	if c.Baseline.hasSuite() {
		return append(slices.Clip(c.Plan.Visible), *c.Plan.Suite)
	}
	return c.Plan.Visible
}

// parts is a change taken apart.
type parts struct {
	Case
	pin.Sorted
	base     tree.Listing
	before   tree.Files   // the base's version of each file of the change
	editable tree.Files   // which Sorted knows nothing of
	founding []pin.Remark // set up tools for a base that has no tests, and so are not among Edits
}

// inParts makes the judge of a gate that needs the change taken apart.
func inParts(judge func(context.Context, parts, *verdict) error) func(context.Context, Case, *verdict) error {
	return func(ctx context.Context, c Case, v *verdict) error {
		p, err := c.takeApart(ctx)
		if err != nil {
			return err
		}
		return judge(ctx, p, v)
	}
}

func (c Case) takeApart(ctx context.Context) (p parts, err error) {
	p = parts{Case: c}
	if p.base, err = c.Source.Listing(ctx); err != nil {
		return p, err
	}
	if p.before, err = c.Source.Files(ctx, c.Change.Paths()); err != nil {
		return p, err
	}
	isEditable := func(name string) bool { return matches(c.Plan.Editable, name) }
	isPinned := func(name string) bool { return !isEditable(name) }
	p.editable, p.Sorted = c.Change.Only(isEditable), c.Baseline.Pins.Sort(p.base, p.before.Only(isPinned), c.Change.Only(isPinned))
	if c.Plan.Recipe != "" && c.Baseline.Testless {
		p.founding = slices.DeleteFunc(slices.Clone(p.Edits), func(edit pin.Remark) bool { return !edit.Founds })
		p.Edits = slices.DeleteFunc(p.Edits, func(edit pin.Remark) bool { return edit.Founds })
	}
	return p, nil
}

// ownTests reports whether the checks run with the change's versions of all that defines them.
func (p parts) ownTests() bool {
	return p.Plan.Gates[pinnedName].Off || p.reviewing() && len(p.Edits) > 0
}

// lenient reports whether the tests may have changed, so that one of the base's can be gone.
func (p parts) lenient() bool { return p.ownTests() || len(p.editable) > 0 }

// treeFor is the change that a check is accepted on.
func (p parts) treeFor(check plan.Check) tree.Files {
	base, pins := p.Baseline.Checks[check.Name], p.Baseline.Pins
	switch {
	case p.ownTests(), base.Absent:
		return p.Change
	case pins.OnlyLints(check.Name):
		return p.Change.Only(func(name string) bool { return pins.RoleOf(name) != pin.Ignore && pins.RoleOf(name) != pin.Makefile })
	default:
		return p.Pinned.With(p.editable)
	}
}

// declarations compares each manifest and lock file of the change with the base's.
func (p parts) declarations() (changes []declared.Change) {
	for i, after := range p.Change {
		if declared.Reads(after.Path) && p.Baseline.Pins.RoleOf(after.Path) == pin.Manifest {
			changes = append(changes, declared.Compare(p.before[i], after))
		}
	}
	return changes
}

// site is where the change's dependencies are installed.
func (p parts) site(ctx context.Context) (*workspace.Site, error) {
	var manifests tree.Files
	for _, change := range p.declarations() {
		if change.New && !p.Plan.Gates[dependenciesName].Off {
			manifests = append(manifests, change.File)
		}
	}
	return p.Declaring(ctx, manifests)
}

func sameFiles(a, b tree.Files) bool {
	return slices.EqualFunc(a, b, func(a, b tree.File) bool { return a.Path == b.Path && a.Same(b) })
}
