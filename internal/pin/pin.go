// Package pin finds what defines a run's checks, and sorts a change into what is checked and what
// does the checking. It is pure.
//
// It errs in one direction. What it takes for a harmless addition is still left out of the tree that
// acceptance runs on, so an addition that it misjudges can win nothing.
package pin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// Pins is what was found in the base. The zero Pins knows test files, and nothing of the commands.
type Pins struct {
	// Tools are the runners, linters and launchers that each check reaches, by its name.
	Tools map[string][]string `json:"tools,omitempty"`
	// Launchers are scripts that say what a check runs.
	Launchers []string `json:"launchers,omitempty"`
	// Helpers have no test's name, but are part of one: set-up files, expected output, scripts that assert.
	Helpers []string `json:"helpers,omitempty"`
	// Compared are the files that a command compares with something.
	Compared []string `json:"compared,omitempty"`
	// Named are the other programs of the tree that a command runs. They may be what is checked.
	Named []string `json:"named,omitempty"`
	// Scripts and Targets are those of package.json and of make that the checks reach.
	Scripts []string `json:"scripts,omitempty"`
	Targets []string `json:"targets,omitempty"`
}

// Role is what a file is to the checks.
type Role int

// The roles. A Manifest, and a Rust file with tests in it, is pinned only in part.
const (
	Subject  Role = iota // what is checked
	Test                 // a test, or its data; it may grow
	Makefile             // it may gain targets
	Ignore               // it hides files from linters
	Config               // a runner's or a launcher's; it may not change at all
	Manifest
)

var (
	testPath = regexp.MustCompile(`(^|/)(` +
		`[^/]*_test\.\w+|[^/]*_spec\.(rb|[jt]s)|test_[^/]*\.(py|sh|c|cc|cpp|rb|js)|tests?\.(py|rs|[cm]?[jt]s)|test-[^/]*\.[cm]?[jt]s|conftest\.py|[^/]*[.-](test|spec|test-d)\.[cm]?[jt]sx?` +
		`|[^/]*\.(bats|snap|golden|ambr|feature)|(setupTests|(jest|vitest)[.-]setup)\.\w+|test_?(utils?|helpers?)\.\w+` +
		`|(tests?|test_[^/]*|testdata|test[_-]?(data|utils?|helpers?|lib|suite)|e2e|fixtures|goldens?|__(tests?|snapshots|mocks|fixtures)__)/.*)$`)
	fixtureName = regexp.MustCompile(`(?i)expect|golden|fixture|baseline|snapshot|\bwant|cases\b|vectors`)
	prose       = regexp.MustCompile(`(?i)(^|/)(readme|changelog|changes|licen[cs]e|contributing)[^/]*$`)
	// installed is where runners and their libraries lie, and what an interpreter loads unasked.
	installed = regexp.MustCompile(`(^|/)(node_modules|\.?venv|\.tox|site-packages|[^/]*\.dist-info)/|\.(pyc|pth)$|\.egg-info/entry_points\.txt$` +
		`|(^|/)(site|user)customize(\.py$|/)|(^|/)vendor/(` + goTestLibraries + `)`)
	unasked = regexp.MustCompile(`(^|/)(conftest\.py$|(site|user)customize(\.py$|/))`)
)

// LoadedUnasked reports whether Python or pytest would run a file that nothing imports.
func LoadedUnasked(name string) bool { return unasked.MatchString(name) }

// RoleOf goes by the file's name alone.
func (p Pins) RoleOf(name string) Role {
	base := path.Base(name)
	switch {
	case slices.Contains(p.Launchers, name):
		return Config
	case testPath.MatchString(name) && prose.MatchString(name):
		return Subject
	case installed.MatchString(name) && !testPath.MatchString(name), p.configures(name):
		return Config
	case isManifest(name) && !strings.Contains("/"+name, "/testdata/") && !strings.Contains(name, "fixtures"):
		return Manifest
	case testPath.MatchString(name), slices.Contains(p.Helpers, name):
		return Test
	case p.reaches("make") && (strings.EqualFold(base, "makefile") || base == "GNUmakefile" || path.Ext(name) == ".mk"):
		return Makefile
	case (base == ".gitignore" || base == ".ignore") && p.Lints():
		return Ignore
	default:
		return Subject
	}
}

// IsTestCode reports whether a file is a test that package source can read.
func (p Pins) IsTestCode(name string) bool {
	return p.RoleOf(name) == Test && source.LanguageOf(name) != ""
}

func (p Pins) reaches(name string) bool {
	for _, reached := range p.Tools {
		if slices.Contains(reached, name) {
			return true
		}
	}
	return false
}

// Lints reports whether any check reaches a linter, a formatter or a type checker.
func (p Pins) Lints() bool {
	return slices.ContainsFunc(tools, func(t tool) bool { return t.kind == linter && p.reaches(t.name) })
}

// ChecksTypes reports whether any check reaches a type checker.
func (p Pins) ChecksTypes() bool {
	return slices.ContainsFunc([]string{"mypy", "pyright", "tsc"}, p.reaches)
}

// OnlyLints reports whether a check reaches a linter and no test runner. Test files are then among
// the things that it checks.
func (p Pins) OnlyLints(check string) bool {
	has := func(k kind) bool {
		return slices.ContainsFunc(tools, func(t tool) bool { return t.kind == k && slices.Contains(p.Tools[check], t.name) })
	}
	return has(linter) && !has(runner)
}
