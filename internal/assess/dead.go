package assess

import (
	"maps"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
)

// Dead is the dependencies that are declared for run time, and that nothing imports or names.
type Dead struct {
	Declared int          `json:"declared"`
	Unused   []Dependency `json:"unused"`
	// Skipped says why a manifest is not counted, by its path.
	Skipped map[string]string `json:"skipped"`
}

// Dependency is a package, and where it is declared.
type Dependency struct {
	Name     string `json:"name"`
	Manifest string `json:"manifest"`
}

const noManifest = "no manifest of Go, Python or JavaScript declares what this source needs"

// deadDependencies would rather miss one than send a person to remove what is needed.
func deadDependencies(in Inventory) (*Dead, string) {
	if i := slices.IndexFunc(in.files, func(f *file) bool { return f.unreadable }); i >= 0 {
		return nil, in.files[i].path + " could not be read, and may use any of them"
	}
	dead, judged, all := &Dead{Unused: []Dependency{}, Skipped: map[string]string{}}, false, usesIn(in.files)
	for _, f := range in.files {
		if !in.covers(f.path) || !isManifest(f.path) || f.role > product {
			continue
		}
		m, err := readManifest(f)
		if err != nil {
			dead.Skipped[f.path] = text.Line(err.Error(), 200)
			continue
		}
		u, hasSource := all.byLanguage[m.language]
		if !hasSource {
			continue
		}
		judged, dead.Declared = true, dead.Declared+len(m.needs)
		for _, name := range m.needs {
			if !ecosystems[m.language].needs(u, name) && !all.name(name) {
				dead.Unused = append(dead.Unused, Dependency{name, f.path})
			}
		}
	}
	switch {
	case judged:
		return dead, ""
	case len(dead.Skipped) > 0:
		first := slices.Min(slices.Collect(maps.Keys(dead.Skipped)))
		return nil, first + " is skipped: " + dead.Skipped[first]
	default:
		return nil, noManifest
	}
}

// usage is all that could put a package to use, from anywhere in the repo: a package of a workspace
// often declares what its siblings import.
type usage struct {
	byLanguage map[source.Language]uses
	settings   []string
}

// uses are the packages that a language's files import, and that their strings name, by its ecosystem's keys.
type uses struct{ imported, quoted map[string]bool }

func usesIn(files []*file) usage {
	all := usage{byLanguage: map[source.Language]uses{}}
	for _, f := range files {
		switch {
		case f.role >= test && f.code.Language == "":
		case isLock(f.path):
			all.settings = append(all.settings, strings.Join(peersIn(f.text), " "))
		case isManifest(f.path):
			m, _ := readManifest(f) // one that is broken is reported where it is judged
			all.settings = append(all.settings, m.settings)
			continue
		case f.text != "":
			all.settings = append(all.settings, f.text)
		}
		if f.code.Language == "" {
			continue
		}
		u, begun := all.byLanguage[f.code.Language]
		if !begun {
			u = uses{map[string]bool{}, map[string]bool{}}
			all.byLanguage[f.code.Language] = u
		}
		keys := ecosystems[f.code.Language].keys
		for _, imported := range f.code.Imports {
			for _, key := range keys(imported.Path) {
				u.imported[key] = true
			}
		}
		for _, quoted := range f.code.Quoted {
			for _, key := range keys(quoted) {
				u.quoted[key] = true
			}
		}
	}
	return all
}

// name reports whether any settings do.
func (all usage) name(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc(all.settings, func(text string) bool { return mentions(text, name) || lower != name && mentions(text, lower) })
}
