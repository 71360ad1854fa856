package gate

import (
	"context"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/workspace"
)

const dependenciesName = "dependencies"

var dependencies = Gate{
	Name:      dependenciesName,
	Title:     "new dependencies",
	Criterion: "set-up succeeds on the base's sources with the change's dependencies",
	Optional:  true,
	judge: inParts(func(ctx context.Context, p parts, v *verdict) error {
		var files, packages []string
		for _, change := range p.declarations() {
			name := change.File.Path
			if change.New {
				files, packages = append(files, name), append(packages, change.Packages...)
			}
			if len(change.Lacking) > 0 {
				v.find(evidence.Doubt, name+" takes from a folder, a URL or another name what set-up takes only from a registry: "+text.List(change.Lacking, 3)).At(name, 0)
			}
		}
		if v.moot = len(files)+len(v.findings) == 0; len(files) == 0 {
			return nil
		}
		site, err := p.site(ctx)
		if err != nil {
			return err
		} else if site == p.Site {
			v.doesNotShow("The run has no set-up, so the checks ran on the image's packages and not on those of the new %s.", text.List(files, 3))
			return nil
		}
		w, err := site.Prepare(ctx, func(*workspace.Workspace) (bool, error) { return true, nil })
		if fault.IsBadInput(err) {
			v.block("set-up fails with the change's dependencies: " + err.Error())
			v.distance, v.log = evidence.Unranked, []byte(err.Error())
			return nil
		} else if err != nil {
			return err
		}
		w.Discard()
		slices.Sort(packages)
		v.find(evidence.Note, "set-up ran again, for a change to the dependencies in "+text.List(files, 3)+listed(slices.Compact(packages)))
		v.doesNotShow("Nothing vouches for the packages that the new %s brings in: they were installed, and trusted.", text.List(files, 3))
		v.log = site.Setup.Log
		return nil
	}),
}
