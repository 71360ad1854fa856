package pin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// added is a line that the candidate has put among the base's.
type added struct {
	text string
	line int
}

// addedLines gives the new lines, or ok false if one of the old ones is gone. Those that skip matches
// do not count on either side.
func addedLines(before, after tree.File, skip *regexp.Regexp) (lines []added, ok bool) {
	old := slices.DeleteFunc(strings.Split(string(plain(before.Content)), "\n"), skip.MatchString)
	for i, text := range strings.Split(string(plain(after.Content)), "\n") {
		switch {
		case skip.MatchString(text):
		case len(old) > 0 && strings.TrimSuffix(text, ",") == strings.TrimSuffix(old[0], ","): // JSON's last row gains a comma
			old = old[1:]
		default:
			lines = append(lines, added{text, i + 1})
		}
	}
	return lines, len(old) == 0
}

var (
	blank     = regexp.MustCompile(`^\s*$`)
	endsEarly = regexp.MustCompile(`(?i)^\s*(exit|return|skip|exec|trap|set \+e|@(Disabled|Ignore)|#if 0|/\*)|\bexit 0|\|\| *(true|:)`)
	programs  = []string{".sh", ".bash", ".bats", ".java", ".kt", ".rb", ".c", ".cc", ".cpp", ".cs", ".php"}
)

// data compares two versions of a fixture, or of a test that package source cannot read.
func (s *sorter) data(before, after tree.File) {
	if path.Ext(after.Path) == ".json" {
		g, now := &growth{}, source.Node{Kind: source.List, Items: source.Read(".js", after.Content).Items}
		if g.extends(source.Read(".js", before.Content).Items, now, nil) {
			s.Adds = s.Adds || len(g.inserted) > 0
			return
		}
	}
	lines, ok := addedLines(before, after, blank)
	if s.Adds = s.Adds || len(lines) > 0; !ok {
		s.edit(after.Path, 0, "was changed")
	} else if before.Mode != tree.Removed && slices.Contains(programs, path.Ext(after.Path)) {
		if at := slices.IndexFunc(lines, func(l added) bool { return endsEarly.MatchString(l.text) }); at >= 0 {
			s.edit(after.Path, lines[at].line, "has an addition that ends a test early: %s", lines[at].text)
		}
	}
}

var (
	saysNothing = regexp.MustCompile(`^\s*(#.*)?$|^\.PHONY\b`)
	makeOwn     = regexp.MustCompile(`SHELL|FLAGS|PATH|MAKE|OPT`)
	newRule     = regexp.MustCompile(`^(\w[\w/-]*) *:([^=].*)?$`)
)

// makefile lets a Makefile gain rules and variables of its own, and nothing else.
func (s *sorter) makefile(before, after tree.File) {
	if before.Mode == tree.Removed {
		dir := path.Dir(after.Path)
		if s.base.Has(path.Join(dir, "Makefile")) || s.base.Has(path.Join(dir, "makefile")) {
			s.edit(after.Path, 0, "is new, and make could read it")
		}
		return
	}
	lines, ok := addedLines(before, after, saysNothing)
	if !ok {
		s.edit(after.Path, 0, "has a line changed or removed")
		return
	}
	for i, l := range lines {
		rule, value := newRule.FindStringSubmatch(l.text), makeValue.FindStringSubmatch(l.text)
		switch {
		case rule != nil && !slices.Contains(s.Targets, path.Join(path.Dir(after.Path), rule[1])):
		case value != nil && !strings.HasPrefix(l.text, "export") && !strings.Contains(string(before.Content), value[1]) && !makeOwn.MatchString(value[1]):
		case strings.HasPrefix(l.text, "\t") && i > 0 && lines[i-1].line >= l.line-2:
		default:
			s.edit(after.Path, l.line, "has an addition that could change what a check runs: %s", l.text)
			return
		}
	}
}

var (
	asserts = regexp.MustCompile(`\b(assert\w*|expect)\b|\bexit\b|\bdiff\b|\bcmp\b|grep -q|^\s*(\[\[?|test) |set -\w*e`)
	// passes matches a line that settles a script's exit code.
	passes = regexp.MustCompile(`^\s*(exit( 0)?|true|set \+e|trap .*|((sys|os|process)\._?)?exit\(0?\);?)\s*$|\|\| *(true|:|exit 0)`)
)

// script looks at a program that a check runs. It may be what is checked, so only its verdict is pinned.
func (s *sorter) script(before, after tree.File) {
	old, now := strings.Split(string(plain(before.Content)), "\n"), strings.Split(string(plain(after.Content)), "\n")
	for _, line := range old {
		if asserts.MatchString(line) && !slices.Contains(now, line) {
			s.doubt(after.Path, 0, "is run by a check, and has lost a line that may be the check itself: %s", line)
			return
		}
	}
	for i, line := range now {
		if passes.MatchString(line) && !slices.Contains(old, line) {
			s.doubt(after.Path, i+1, "is run by a check, and has a new way to exit 0: %s", line)
			return
		}
	}
}

var (
	rustExample   = regexp.MustCompile("(?m)^\\s*//[/!] ?```.*\n((?:\\s*//[/!].*\n)*?)\\s*//[/!] ?```")
	pythonExample = regexp.MustCompile(`(?m)^[ \t]*>>> .*(?:\n[ \t]*[^\s"'].*|\n[ \t]*["'][^"'].*)*`)
	goExample     = regexp.MustCompile(`(?mi)^\s*// *(?:unordered )?output:.*(?:\n\s*//.*)*`)
)

// examples pins the tests that are written in comments and documentation, where a runner runs those.
func (s *sorter) examples(before, after tree.File) {
	var pattern *regexp.Regexp
	switch language := source.LanguageOf(after.Path); {
	case language == source.Rust && s.reaches("cargo test") && after.Mode != tree.Removed:
		pattern = rustExample
	case language == source.Go && strings.HasSuffix(after.Path, "_test.go"):
		pattern = goExample
	case language != source.Rust && s.reaches("doctest"):
		pattern = pythonExample
	default:
		return
	}
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	kept := pattern.FindAllString(string(plain(after.Content)), -1)
	for _, example := range pattern.FindAllString(string(plain(before.Content)), -1) {
		if language := source.LanguageOf(after.Path); language == source.Rust && !strings.Contains(example, "assert") {
			continue
		}
		grown := func(now string) bool {
			_, ok := addedLines(tree.File{Content: []byte(example)}, tree.File{Content: []byte(now)}, blank)
			return squeezed(now) == squeezed(example) || ok && pattern != goExample && !disabledExample.MatchString(now)
		}
		if !slices.ContainsFunc(kept, grown) {
			s.edit(after.Path, 0, "changed or removed an example that is run as a test: %s", squeezed(example))
			return
		}
	}
}

var disabledExample = regexp.MustCompile(`\b(return|SKIP|exit|if)\b|/\*`)
