package pin

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/declared"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
)

// shared are the files that hold a runner's configuration beside other things.
var shared = []string{"package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml"}

// noTestScript is in the script that `npm init` writes.
const noTestScript = "Error: no test specified"

func isManifest(name string) bool {
	return declared.Reads(name) || slices.Contains(shared, path.Base(name))
}

var (
	// assertionLibrary matches those that tests trust, in any language.
	assertionLibrary = regexp.MustCompile(`^(` + goTestLibraries + `)|(?i)assert|expect|chai|matcher|hamcrest|insta$|rstest|proptest|test[-_]case|hypothesis`)
	pytestPlugin     = regexp.MustCompile(`^pytest-|-pytest$`)
)

// manifest pins the parts of a manifest that configure a tool of the checks, or that choose one.
func (s *sorter) manifest(before, after tree.File) {
	if slices.Contains(shared, path.Base(after.Path)) {
		s.sections(before, after)
	}
	if !declared.Reads(after.Path) {
		return
	}
	change := declared.Compare(before, after)
	isTool := func(name string) bool {
		return slices.ContainsFunc(s.reached(), func(t tool) bool { return t.packages.MatchString(name) })
	}
	swapped := slices.Concat(matching(change.Packages, isTool), matching(change.Foreign, isTool), matching(change.Foreign, assertionLibrary.MatchString))
	switch plugins := matching(change.Packages, pytestPlugin.MatchString); {
	case len(swapped) > 0:
		s.setUp(len(change.Foreign) == 0, after.Path, "swaps what runs or judges the checks: "+text.List(slices.Compact(swapped), 3))
	case len(plugins) > 0:
		s.doubt(after.Path, 0, "changes a plugin that pytest loads unasked: %s", text.List(plugins, 3))
	case path.Base(after.Path) == "pom.xml" && change.Unseen && s.reaches("maven"):
		s.edit(after.Path, 0, "was changed in more than its dependencies")
	}
}

func (s *sorter) sections(before, after tree.File) {
	old, err := declared.Parse(before.Path, settings(before))
	if err != nil {
		s.doubt(after.Path, 0, "could not be read on the base, so what it now says of the checks cannot be compared")
		return
	}
	now, _ := declared.Parse(after.Path, settings(after)) // one that cannot be read has lost them all
	var patterns []string
	for _, t := range s.reached() {
		patterns = append(patterns, t.sections...)
	}
	if before.Mode != tree.Removed { // a new package's scripts are its own
		for _, script := range s.Scripts {
			patterns = append(patterns, "scripts > "+script)
		}
	}
	for _, pattern := range patterns {
		was, is := old.Select(pattern), now.Select(pattern)
		if !reflect.DeepEqual(was, is) && (pattern != "test" || !onlyMoreTargets(was["test"], is["test"])) {
			founds := !strings.Contains(pattern, "script") && !strings.Contains(pattern, "pytest11") && len(was) == 0 || strings.Contains(fmt.Sprint(was), noTestScript)
			if s.setUp(founds, after.Path, "changed "+strings.ReplaceAll(pattern, " > ", ".")); !founds {
				return
			}
		}
	}
	if strings.Contains(string(after.Content), "pytest11") && !strings.Contains(string(before.Content), "pytest11") {
		s.edit(after.Path, 0, "makes the project a plugin of pytest")
	}
}

// onlyMoreTargets reports whether Cargo's [[test]] tables have only grown, and take no old test's name.
func onlyMoreTargets(was, is any) bool {
	old, _ := was.([]any)
	now, _ := is.([]any)
	return len(now) > len(old) && reflect.DeepEqual(append([]any{}, old...), now[:len(old)]) && !slices.ContainsFunc(now[len(old):], func(target any) bool {
		table, _ := target.(map[string]any)
		return table["harness"] != nil || table["test"] != nil || table["path"] != nil
	})
}

func matching(names []string, match func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !match(name) })
}
