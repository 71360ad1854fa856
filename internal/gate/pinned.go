package gate

import (
	"context"
	"path"
	"slices"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

const pinnedName = "pinned_inputs"

var pinnedInputs = Gate{
	Name:      pinnedName,
	Title:     "what defines the checks",
	Criterion: "tests, fixtures, launchers and the runners with their configuration are only added to, unless the contract makes them editable",
	Optional:  true,
	Static:    true,
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		for _, edit := range p.Edits {
			p.meddled(v, edit.Path+" "+edit.Says).At(edit.Path, edit.Line)
		}
		pinned := func(name string) bool { return !matches(p.Plan.Editable, name) }
		for _, d := range slices.Concat(p.Doubts, p.Baseline.Pins.Suspect(p.base, p.before.Only(pinned), p.Change.Only(pinned))) {
			v.find(evidence.Doubt, d.Path+" "+d.Says).At(d.Path, d.Line)
		}
		for _, edit := range p.founding {
			if p.Baseline.Pins.Lints() && !p.Baseline.Unbuilt { // for there is code that it could hide
				v.find(evidence.Doubt, edit.Path+" "+edit.Says).At(edit.Path, 0)
			}
			v.doesNotShow("The base has no tests, so the change has set up their tools itself, in %s.", edit.Path)
		}
		if len(p.editable) > 0 {
			v.find(evidence.Doubt, "changed an editable input of the checks: "+text.List(p.editable.Paths(), 3)).At(p.editable[0].Path, 0)
		}
		for _, name := range p.Change.Paths() {
			entry, inBase := p.Source.Manifest[name]
			if entry.Role == tree.Withheld || path.Base(name) == contract.FileName && (inBase || !p.reviewing()) {
				v.find(evidence.Doubt, name+" is part of the rules that later changes are judged by, and was changed").At(name, 0)
			}
		}
		if p.ownTests() {
			v.doesNotShow("The checks ran with the change's own versions of its tests, and not the base's.")
		}
		return p.keepStabilised(ctx, v)
	}),
}
