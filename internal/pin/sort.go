package pin

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// Remark is about a place in the change.
type Remark struct {
	Path string
	Line int    // of the candidate's file; zero: all of it
	Says string // to follow the path
	// Founds means that the edit only sets a tool up, as any project must that is getting its first tests.
	Founds bool
}

// Sorted is a change, sorted.
type Sorted struct {
	Edits  []Remark // change, remove or disable what defines the checks
	Doubts []Remark // may do so

	// Pinned is the change less all that it does to the checks: the tree that acceptance runs on.
	Pinned tree.Files
	// Tests is the change less all that it does to what is checked.
	Tests tree.Files
	// Adds means that there is something new among the tests, and not just a comment.
	Adds bool
	// Grown names the tests that were there, and have been added to.
	Grown []string
}

// Sort sorts a change. Before has the base's version of each of its files, in the same order.
func (p Pins) Sort(base Tree, before, change tree.Files) Sorted {
	s := &sorter{Pins: p, base: base, change: change, moves: movesIn(before, change)}
	for i, after := range change {
		s.file(before[i], after)
	}
	return s.Sorted
}

type sorter struct {
	Pins
	Sorted
	base   Tree
	change tree.Files
	moves  map[string]tree.File // by a new Rust file, the removed one that it takes its tests from
}

func (s *sorter) edit(name string, line int, format string, args ...any) {
	s.Edits = append(s.Edits, Remark{Path: name, Line: line, Says: fmt.Sprintf(format, args...)})
}

// setUp records an edit that may be one that Founds.
func (s *sorter) setUp(founds bool, name, says string) {
	s.Edits = append(s.Edits, Remark{Path: name, Says: says, Founds: founds})
}

func (s *sorter) doubt(name string, line int, format string, args ...any) {
	s.Doubts = append(s.Doubts, Remark{Path: name, Line: line, Says: fmt.Sprintf(format, args...)})
}

func (s *sorter) file(before, after tree.File) {
	role, name := s.RoleOf(after.Path), after.Path
	if role == Subject && before.Mode != tree.Removed && fixtureName.MatchString(name) && s.onlyTestsRead(name) {
		role = Test
	}
	if what := s.shadowed(name); before.Mode == tree.Removed && what != "" {
		s.edit(name, 0, "is new, and would stand in for %s", what)
		s.Tests = append(s.Tests, after)
		return
	}
	switch {
	case role == Manifest:
		s.manifest(before, after)
		s.Pinned = append(s.Pinned, after)
		return
	case role == Subject:
		s.subject(before, after)
		return
	case role == Ignore:
	case role == Config && before.Mode == tree.Removed:
		s.setUp(!installed.MatchString(name), name, "is new, and a check would load it")
	case after.Mode == tree.Removed:
		if at := slices.IndexFunc(s.change, func(f tree.File) bool { return f.Same(before) && !s.base.Has(f.Path) }); at >= 0 {
			s.edit(name, 0, "was moved to %s", s.change[at].Path)
		} else {
			s.edit(name, 0, "was removed")
		}
	case before.Mode != tree.Removed && (before.Mode == tree.Link || after.Mode == tree.Link):
		s.edit(name, 0, "was changed as a link")
	case role == Config:
		if !bytes.Equal(settings(before), settings(after)) {
			s.edit(name, 0, "was changed")
		}
	case role == Makefile:
		s.makefile(before, after)
	case source.LanguageOf(name) != "":
		s.code(before, after)
	default:
		s.data(before, after)
	}
	s.Tests = append(s.Tests, after)
}

// subject looks at a file that is checked, since part of it may do the checking too.
func (s *sorter) subject(before, after tree.File) {
	s.examples(before, after)
	if path.Ext(after.Path) == ".rs" && after.Mode != tree.Link {
		s.rust(before, after)
		return
	}
	s.Pinned = append(s.Pinned, after)
}

// markers matches the list in which pytest is told the names that tests may be marked with.
var markers = regexp.MustCompile(`(?m)^markers *= *(\[\n(.*\n)*?\].*|.*(\n[ \t]+\S.*)*)\n?`)

// settings is a file of configuration, less what a new test may need and no old one is affected by.
func settings(file tree.File) []byte {
	return bytes.TrimSpace(markers.ReplaceAll(plain(file.Content), nil))
}

func plain(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }
