package declared

import (
	"slices"

	"golang.org/x/mod/modfile"
)

// mergeGoMod keeps the candidate's go.mod, which holds no code, but for its new replacements. One that
// names a new folder needs no download, and could not be found among the base's sources.
func mergeGoMod(c *Change, before, after []byte) ([]byte, error) {
	base, err := modfile.Parse("go.mod", before, nil)
	if err != nil {
		base = &modfile.File{} // which may be the very thing that was repaired
	}
	candidate, err := modfile.Parse("go.mod", after, nil)
	if err != nil {
		return nil, err
	}
	var changed bool
	for _, r := range slices.Clone(candidate.Replace) {
		if slices.ContainsFunc(base.Replace, func(old *modfile.Replace) bool { return old.Old == r.Old && old.New == r.New }) {
			continue
		}
		module := r.Old
		if c.Foreign = append(c.Foreign, module.Path); !modfile.IsDirectoryPath(r.New.Path) {
			changed = true // another module comes from the registry all the same
			continue
		}
		_, _ = candidate.DropReplace(module.Path, module.Version), candidate.DropRequire(module.Path) // neither can fail
	}
	candidate.Cleanup()
	for _, r := range candidate.Require {
		if !slices.ContainsFunc(base.Require, func(old *modfile.Require) bool { return old.Mod == r.Mod }) {
			c.Packages, changed = append(c.Packages, r.Mod.Path), true
		}
	}
	if !changed {
		return nil, nil
	}
	return candidate.Format()
}
