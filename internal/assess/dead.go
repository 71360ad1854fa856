package assess

import (
	"path"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/text"
)

// Dead is the dependencies that are declared for run time, and that nothing imports or names.
type Dead struct {
	Declared int          `json:"declared"`
	Unused   []Dependency `json:"unused"`
	Broken   []string     `json:"broken_manifests"` // which could not be parsed, so theirs are not counted
}

// Dependency is a package, and where it is declared.
type Dependency struct {
	Name     string `json:"name"`
	Manifest string `json:"manifest"`
}

// deadDependencies would rather miss one than send a person to remove what is needed.
func deadDependencies(in Inventory) (*Dead, string) {
	if i := slices.IndexFunc(in.files, func(f *file) bool { return f.unreadable }); i >= 0 {
		return nil, in.files[i].path + " could not be read, and may use any of them"
	}
	dead, judged := &Dead{Unused: []Dependency{}, Broken: []string{}}, false
	peers := map[string]bool{}
	for _, f := range in.files {
		if isLock(f.path) {
			for _, name := range peersIn(f.text) {
				peers[name] = true
			}
		}
	}
	for _, f := range in.files {
		if !in.covers(f.path) || !isManifest(f.path) || f.role > product && f.path != path.Join(path.Dir(f.path), "setup.py") || f.role > support {
			continue
		}
		m, err := readManifest(f)
		if err != nil {
			dead.Broken = append(dead.Broken, f.path)
			continue
		}
		uses, found := usesUnder(in.files, path.Dir(f.path), m)
		if !found {
			continue
		}
		judged, dead.Declared = true, dead.Declared+len(m.needs)
		for _, name := range m.needs {
			if !uses.needs(name) && (m.language != source.JavaScript || !peers[name]) {
				dead.Unused = append(dead.Unused, Dependency{name, f.path})
			}
		}
	}
	switch {
	case judged:
		return dead, ""
	case len(dead.Broken) > 0:
		return nil, text.List(dead.Broken, 3) + " could not be parsed"
	default:
		return nil, "there is no manifest of Go, Python or JavaScript with source to go with it"
	}
}

// uses is all that could put a manifest's packages to use.
type uses struct {
	language         source.Language
	imported, quoted map[string]bool // by the ecosystem's keys
	settings         []string
}

// usesUnder reports whether there is source in the manifest's language. Python's may lie anywhere, since
// a list of requirements is as often beside its project as above it.
func usesUnder(files []*file, dir string, m manifest) (u uses, found bool) {
	u = uses{m.language, map[string]bool{}, map[string]bool{}, []string{m.settings}}
	keys := ecosystems[m.language].keys
	for _, f := range files {
		if isSettings(f.path) && f.role < test && (within(f.path, dir) || within(dir+"/", path.Dir(f.path)) || m.language == source.Python) {
			u.settings = append(u.settings, f.text)
		}
		if f.code.Language != m.language || m.language != source.Python && !within(f.path, dir) {
			continue
		}
		found = true
		for _, imported := range f.code.Imports {
			for _, key := range keys(imported.Path) {
				u.imported[key] = true
			}
		}
		if isManifest(f.path) {
			continue
		}
		for _, quoted := range f.code.Quoted {
			for _, key := range keys(quoted) {
				u.quoted[key] = true
			}
		}
	}
	return u, found
}

func (u uses) needs(name string) bool {
	e := ecosystems[u.language]
	return e.needs(u, name) || slices.ContainsFunc(u.settings, func(text string) bool { return mentions(text, name) || mentions(text, strings.ToLower(name)) })
}

// mentions reports whether a name stands in a text as a whole, and not as a part of another.
func mentions(text, name string) bool {
	const ofNames = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		at += from
		from = at + len(name)
		if !strings.ContainsAny(text[max(at-1, 0):at]+text[from:min(from+1, len(text))], ofNames) {
			return true
		}
	}
	return false
}
