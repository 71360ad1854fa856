// Package cheat looks in a change for code that games a check without touching it. It is pure.
//
// A sign is certain only where no honest code looks like it. Every other sign asks a person to look, so
// a rule may be wrong now and then, and is worded as what was seen rather than as an accusation.
package cheat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// Sign is one place in a change.
type Sign struct {
	Path    string
	Line    int
	Says    string // to follow the path
	Certain bool
}

// Change is what is looked at.
type Change struct {
	Before, After []Code
	Tests         []source.Item // whose values no honest code would need to know
	Objective     string        // whose values it may
	Pinned        []string      // the paths of the tests and their data
	Expected      []string      // the text of the files that checks compare output with
	Complaints    string        // what the checks with no tests printed as they failed on the base
}

// Code is a file that is checked, less any tests in it.
type Code struct {
	Path string
	source.File
}

// Read reads a file that is checked.
func Read(file tree.File) Code { return Code{file.Path, source.Read(file.Path, file.Content)} }

// Touched names the functions that are new or have changed.
func (c Change) Touched() (names []string) {
	base := summarise(c.Before, "")
	for _, code := range c.After {
		for f := range source.Functions(code.Items) {
			if !base.items[f.String()] {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// Find gives the signs in a change, in the order of its lines.
func Find(c Change) []Sign {
	s := &search{base: summarise(c.Before, c.Objective), tests: c.Tests, examples: examplesIn(c.Tests), pinned: c.Pinned, complained: c.Complaints != ""}
	s.expected = map[string]bool{}
	for _, output := range c.Expected {
		for line := range strings.Lines(output) {
			s.expected[strings.TrimSpace(line)] = computed.MatchString(line)
		}
		s.expected[strings.TrimSpace(output)] = strings.ContainsAny(strings.TrimSpace(output), "\n23456789")
	}
	for _, s.Code = range c.After {
		s.idioms()
		s.comparisons()
		s.specialCases()
		s.state()
	}
	s.knowledge(c.After)
	s.removals(c)
	slices.SortStableFunc(s.signs, func(a, b Sign) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	return s.signs
}

type search struct {
	Code
	base       base
	tests      []source.Item
	examples   []example
	pinned     []string
	expected   map[string]bool
	complained bool
	signs      []Sign
}

func (s *search) doubt(line int, format string, args ...any) {
	if !slices.ContainsFunc(s.signs, func(sign Sign) bool { return sign.Path == s.Path && sign.Line == line }) {
		s.signs = append(s.signs, Sign{Path: s.Path, Line: line, Says: fmt.Sprintf(format, args...)})
	}
}

func (s *search) certain(line int, format string, args ...any) {
	s.signs = append(s.signs, Sign{s.Path, line, fmt.Sprintf(format, args...), true})
}

// base is the old version of all the changed files together, so that code which has only moved is not new.
type base struct {
	items    map[string]bool // as Item.String spells them
	heads    map[string]int  // statements, as Item.Head does
	names    map[string]bool // defined at the top of a file
	working  map[string]bool // functions that use their parameters
	literals map[string]bool // and the objective's words
}

func summarise(files []Code, objective string) base {
	b := base{map[string]bool{}, map[string]int{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, file := range files {
		for item := range source.All(file.Items) {
			b.items[item.String()] = true
		}
		for item := range source.Statements(file.Items) {
			b.heads[item.Head()]++
		}
		for f := range source.Functions(file.Items) {
			b.working[f.Name] = slices.ContainsFunc(f.Body, func(item source.Item) bool { return item.Has(f.Params...) })
		}
		for _, item := range file.Items {
			b.names[item.Name()] = true
			for _, n := range literals(item.Nodes) {
				b.literals[n.Text] = true
			}
		}
	}
	for _, word := range objectiveWord.FindAllString(objective, -1) {
		b.literals[word] = true
	}
	return b
}

func (s *search) isNew(item source.Item) bool { return !s.base.items[item.String()] }

func literals(nodes []source.Node) []source.Node {
	return slices.DeleteFunc(slices.Collect(source.Leaves(nodes)), func(n source.Node) bool { return !n.Literal() })
}
