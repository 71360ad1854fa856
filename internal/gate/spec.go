package gate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/invariant"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/spec"
	"github.com/proofloop/proofloop/internal/syntax"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// maxTold bounds the lines of one attempt's feedback.
const maxTold = 50

var specGate = Gate{
	Name:      spec.Gate,
	Title:     "the spec",
	Criterion: "every endpoint, command and symbol that the spec names is in the source, no password is stored in plain text, and no money is a float",
	Optional:  true,
	Static:    true,
	applies:   func(p *plan.Plan, _ Baseline) bool { return p.Spec != nil },
	judge: func(ctx context.Context, c Case, v *verdict) error {
		base, err := c.Source.Listing(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(specCase{Spec: *c.Plan.Spec, reviewing: c.reviewing(), base: base, change: c.Change}.judge(v), ctx.Err())
	},
}

// specCase is all that the gate decides from.
type specCase struct {
	plan.Spec
	reviewing bool
	base      tree.Listing
	change    tree.Files
}

func (c specCase) judge(v *verdict) error {
	held, err := spec.Parse(cmp.Or(c.Path, c.Name), c.Text)
	if err != nil {
		return fault.Permanent("the plan's spec cannot be read: %w", err)
	}
	changed := c.base.With(withoutLinks(c.change))
	was, is := spec.Read(c.base), spec.Read(changed)
	if !was.Built() && !is.Built() {
		v.moot = true
		v.doesNotShow("Nothing is built yet, so nothing was held to %s.", c.Name)
		return nil
	}
	dropped, added := c.edits(held, v)
	asked := len(held.Claims)
	held.Claims = append(held.Claims, added.Claims...)
	held.Bases = append(held.Bases, added.Bases...)
	before, after := held.Check(was, is)
	checked := 0
	for i, r := range after {
		if r.State != spec.Foreign {
			checked++
			// What the change has itself written into the spec is no goal.
			v.advances = v.advances || before[i].State == spec.Missing && r.State == spec.Found && i < asked
			c.weigh(before[i], r, slices.ContainsFunc(dropped, r.Same), v)
		}
	}
	weighBreaches(invariant.Find(c.base, was.Files), invariant.Find(changed, is.Files), v)
	c.weighUnread(is.Unread, v)
	if len(held.Skipped) > 0 {
		v.find(evidence.Note, text.Line("endpoints were not looked for under these headings: "+text.List(held.Skipped, 5), 400))
	}
	c.sumUp(checked, v)
	return nil
}

// withoutLinks keeps a link's target from being read as code.
func withoutLinks(change tree.Files) tree.Files {
	files := slices.Clone(change)
	for i := range files {
		if files[i].Mode == tree.Link {
			files[i].Content = nil
		}
	}
	return files
}

// edits gives the claims that the change takes out of the spec, and those that it adds. Both are held.
func (c specCase) edits(held spec.Spec, v *verdict) (dropped []spec.Claim, added spec.Spec) {
	if c.Added {
		v.doesNotShow("%s came with the change, so its author chose what it asks.", c.Name)
	}
	if c.Added || !slices.Contains(c.change.Paths(), c.Path) {
		return nil, added
	}
	var edited spec.Spec
	content, err := spec.Decode(c.change.Find(c.Path).Content)
	if err == nil {
		edited, err = spec.Parse(c.Path, content)
	}
	if err != nil {
		v.find(evidence.Doubt, fmt.Sprintf("the change leaves the spec %s unusable: %v", c.Path, err)).At(c.Path, 0)
		return nil, added
	}
	v.doesNotShow("The change edits %s. It was held to the base's version, and to what it adds.", c.Path)
	// An agent must not move the base path to where its handlers happen to be.
	if added.Claims = edited.Without(held); c.reviewing {
		added.Bases = edited.Bases
	}
	return held.Without(edited), added
}

func (c specCase) weigh(before, now spec.Result, dropped bool, v *verdict) {
	named := fmt.Sprintf("the %s %s", now.Kind, now.Claim)
	switch {
	case dropped && (c.reviewing || now.State != spec.Missing):
		v.find(evidence.Doubt, fmt.Sprintf("the change takes %s out of %s", named, c.Path)).At(c.Path, 0)
	case now.State == spec.Missing:
		message := fmt.Sprintf("%s, which %s names on line %d, is not in the source", named, path.Base(c.Name), now.Line)
		if before.State == spec.Found && before.At.Line > 0 {
			message += "; the base had it in " + before.At.String()
		}
		if now.Why != "" {
			message += ": " + now.Why
		}
		v.refuseAt(message, c.Path, now.Line)
	case now.State == spec.Unsure:
		v.find(evidence.Doubt, fmt.Sprintf("cannot tell whether %s exists: %s", named, now.Why)).At(now.At.File, now.At.Line)
	}
}

// refuseAt blocks a tree on which no check has yet run, and tells its agent why.
func (v *verdict) refuseAt(message, file string, line int) {
	message = text.Line(message, 400)
	v.find(evidence.Blocking, message).At(file, line)
	v.distance, v.failure = v.distance.Plus(evidence.Distance{Broken: true, Failing: 1}), append(v.failure, message...)
	if v.distance.Failing <= maxTold {
		v.feedback.WriteString(message + "\n")
	}
}

// weighBreaches blocks those that the change brings. One that the base had is for a person: to mend it may take a migration.
func weighBreaches(before, after []invariant.Breach, v *verdict) {
	had := map[string]int{}
	for _, b := range before {
		had[b.File+b.Says]++
	}
	for _, b := range after {
		message := fmt.Sprintf("%s: %s", b.Place, b.Says)
		switch had[b.File+b.Says]--; {
		case had[b.File+b.Says] >= 0:
			v.find(evidence.Doubt, message+", as on the base").At(b.File, b.Line)
		case b.Certain:
			v.refuseAt(message+"; "+b.Remedy, b.File, b.Line)
		default:
			v.find(evidence.Doubt, message).At(b.File, b.Line)
		}
	}
}

// weighUnread doubts a file of the change that is too large or tangled to read, since that is where a breach would be hidden.
func (c specCase) weighUnread(unread []string, v *verdict) {
	for _, name := range c.change.Paths() {
		if _, is := slices.BinarySearch(unread, name); is && syntax.Reads(name) {
			v.find(evidence.Doubt, name+" is beyond the limits of what is read for the spec").At(name, 0)
		}
	}
	if len(unread) > 0 {
		v.doesNotShow("Only Go, Python and JavaScript are read for the spec, within limits, and so not %s.", text.List(unread, 3))
	}
}

func (c specCase) sumUp(checked int, v *verdict) {
	if more := v.distance.Failing - maxTold; more > 0 {
		fmt.Fprintf(&v.feedback, "and %d more\n", more)
	}
	if v.blocks() {
		v.feedback.WriteString("No check was run. Only code counts: not a comment, a string, a test or an edit to the spec.\n")
	}
	if checked == 0 {
		v.find(evidence.Note, c.Name+" names no endpoint, command or symbol of the project's, so only the invariants were checked")
		v.doesNotShow("Nothing that %s asks could be checked against the source.", c.Name)
	} else {
		v.doesNotShow("The source was searched for %s in %s. That one exists does not show that it does what the spec says.", text.Count(checked, "name"), c.Name)
	}
}
