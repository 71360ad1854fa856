// Package surface finds what a tree offers to the outside: routes, commands, symbols and entry points.
//
// Nothing is run. Go, Python and JavaScript are parsed, and then followed as far as names, calls and
// literals go, down every branch, which is enough to see a router through its groups, mounts and
// imports. Comments, strings, tests and vendored code offer nothing. What cannot be followed is
// reported as unsure, and never guessed.
package surface

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/pin"
	"github.com/proofloop/proofloop/internal/syntax"
)

// As much source as is read. Its syntax takes some thirty times the room.
const (
	maxFileBytes = 1 << 20
	maxTreeBytes = 16 << 20
)

// Tree is a set of files, such as a tree.Listing. One with no text counts as absent.
type Tree interface {
	Paths() []string
	Text(name string) string
}

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Surface is all that was found in a tree.
type Surface struct {
	Files    []syntax.File
	Routes   []Route
	Commands []Command
	Symbols  []Symbol
	// Unread is source in another language, or too large or too tangled to follow.
	Unread []string
	// ByHand lists the files that serve HTTP with no router, where any string may be part of a path.
	ByHand []string
}

// Read finds the surface of a tree.
func Read(t Tree) Surface {
	var s Surface
	room := maxTreeBytes
	for _, name := range t.Paths() {
		text := t.Text(name)
		if text == "" || !IsProduct(name) || path.Ext(name) == ".go" && unbuilt.MatchString(text[:min(len(text), 2000)]) {
			continue
		}
		readAs, script := name, path.Ext(name) == "" && strings.HasPrefix(text, "#!")
		if script {
			readAs = scripts[interpreterOf(text)]
		}
		switch {
		case syntax.Reads(readAs) && len(text) <= min(room, maxFileBytes):
			file := syntax.Parse(readAs, text)
			file.Path, room = name, room-len(text)
			s.Files = append(s.Files, file)
		case script, syntax.Reads(name), otherLanguage.MatchString(name):
			s.Unread = append(s.Unread, name)
		}
	}
	m := follow(t, s.Files)
	s.Routes, s.Commands, s.Symbols = m.routes(), m.commandList(), m.symbols()
	s.Unread, s.ByHand = slices.AppendSeq(s.Unread, maps.Keys(m.abandoned)), m.servedByHand()
	slices.Sort(s.Unread)
	return s
}

// Built reports whether the tree has any code of its own.
func (s Surface) Built() bool {
	return len(s.Unread) > 0 || slices.ContainsFunc(s.Files, func(f syntax.File) bool {
		return !toolingPath.MatchString(f.Path) && slices.ContainsFunc(f.Body, func(n *syntax.Node) bool { return n.Kind != syntax.String })
	})
}

var (
	foreignPath = regexp.MustCompile(`(^|/)(node_modules|vendor|third_party|site-packages|\.?venv|\.[^/]+|dist|mocks?)/|\.(min|bundle|stories)\.\w+$|\.d\.ts$|\.pyi$`)
	unbuilt     = regexp.MustCompile(`(?m)^//go:build ignore\s*$`)
	toolingPath = regexp.MustCompile(`(^|/)(setup\.py|noxfile\.py|\.[^/]*|[^/]*\.config\.\w+)$`)

	otherLanguage = regexp.MustCompile(`\.(java|kt|scala|groovy|clj|rb|php|cs|fs|rs|c|cc|cpp|swift|dart|exs?|erl|hs|ml|lua|pl|cr|nim|zig)$`)
	interpreter   = regexp.MustCompile(`python|node`)
	scripts       = map[string]string{"python": ".py", "node": ".js"}
)

// interpreterOf is python or node if a script's first line names either.
func interpreterOf(script string) string {
	first, _, _ := strings.Cut(script, "\n")
	return interpreter.FindString(first)
}

// IsProduct reports whether a file is the project's own, and no test.
func IsProduct(name string) bool {
	return pin.Pins{}.RoleOf(name) != pin.Test && !foreignPath.MatchString(name)
}

// Routes lists those of a tree that are sure, in the order of their paths.
func Routes(t Tree) []Route {
	return slices.DeleteFunc(Read(t).Routes, func(r Route) bool { return r.Unsure != "" || strings.Contains(r.Path, Hole) })
}
