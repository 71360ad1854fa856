package pin

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/tree"
)

// insertion is an item that the candidate has put among the base's.
type insertion struct {
	source.Item
	within        []source.Item // outermost first
	group         source.Node
	before, after []source.Item // the base's items round it
}

// growth compares two versions of test code.
type growth struct{ inserted []insertion }

// extends reports whether now is old with nothing but insertions.
func (g *growth) extends(old []source.Item, now source.Node, within []source.Item) bool {
	kept := 0
	for _, item := range now.Items {
		if mark := len(g.inserted); kept < len(old) && g.grows(old[kept], item, within) {
			kept++
		} else {
			g.inserted = append(g.inserted[:mark], insertion{item, within, now, old[:kept], old[kept:]})
		}
	}
	return kept == len(old)
}

func (g *growth) grows(old, now source.Item, within []source.Item) bool {
	if !slices.EqualFunc(old.Nodes, now.Nodes, func(a, b source.Node) bool {
		return a.Text == b.Text && (a.Kind == source.String) == (b.Kind == source.String)
	}) {
		return false
	}
	for i, n := range now.Nodes {
		if n.Kind < source.List {
			continue
		}
		// One more argument is another call. One more row of a table is one more test.
		if n.Is("(") && i > 0 && now.Nodes[i-1].Kind != source.Symbol && !now.Nodes[i-1].Is("in", "var", "const") && len(n.Items) != len(old.Nodes[i].Items) {
			return false
		}
		if !g.extends(old.Nodes[i].Items, n, append(slices.Clip(within), now)) {
			return false
		}
	}
	return true
}

var buildLine = regexp.MustCompile(`^//(go:build| \+build)|@(jest|vitest)-environment|^# *-\*- *coding|^# *coding[:=]`)

// code compares two versions of a file of tests.
func (s *sorter) code(before, after tree.File) {
	old, now := source.Read(before.Path, before.Content), source.Read(after.Path, after.Content)
	if before.Mode != tree.Removed && !slices.Equal(directives(old), directives(now)) {
		s.edit(after.Path, 1, "changed a comment that the runner obeys")
	}
	s.examples(before, after)
	s.tests(after.Path, old.Items, now.Items)
}

// directives are build constraints and the like.
func directives(file source.File) (found []string) {
	for _, c := range file.Comments {
		if buildLine.MatchString(c.Text) {
			found = append(found, c.Text)
		}
	}
	return found
}

// tests compares two versions of some test code, and reports what was not simply added.
func (s *sorter) tests(name string, old, now []source.Item) {
	language := source.LanguageOf(name)
	was, is := map[string]string{}, map[string]string{}
	old, now = bare(old, language, was), bare(now, language, is)
	used := map[string]bool{}
	for item := range source.All(old) {
		for i, n := range item.Nodes {
			if n.Kind == source.Word && (i == 0 || !item.Nodes[i-1].Is(".")) {
				used[n.Text] = true
				if i+1 < len(item.Nodes) && item.Nodes[i+1].Is("(") && item.Name() != n.Text {
					used[n.Text+"("] = true
				}
			}
		}
	}
	g := &growth{}
	if !g.extends(old, source.Node{Kind: source.Block, Items: now}, nil) {
		if !s.losses(name, old, now) {
			s.edit(name, 0, "has its code in another order")
		}
		return
	}
	for imported, from := range was {
		if now, still := is[imported]; used[imported] && still && now != from {
			s.edit(name, 0, "takes %s from another place", imported)
			return
		}
	}
	for _, in := range g.inserted {
		if why := in.disables(language, len(old) > 0, was, used); why != "" {
			s.edit(name, in.Line, "has an addition that %s: %s", why, in.Head())
			return
		}
		if in.reachesOthers(name, len(old) > 0, is) {
			s.doubt(name, in.Line, "has an addition that patches what other tests see: %s", in.Head())
		}
		s.Adds = true
		for _, outer := range in.within {
			if outer.Name() != "" {
				s.Grown = append(s.Grown, outer.Name())
			}
		}
	}
}

// losses reports each of the base's tests that is no longer there as it was, and whether it found one.
func (s *sorter) losses(name string, old, now []source.Item) (found bool) {
	for _, item := range old {
		if slices.ContainsFunc(now, func(other source.Item) bool { return new(growth).grows(item, other, nil) }) {
			continue
		}
		found = true
		at := slices.IndexFunc(now, func(other source.Item) bool { return item.Name() != "" && other.Name() == item.Name() })
		switch {
		case at < 0 && item.Name() != "":
			s.edit(name, 0, "has lost %s", item.Name())
		case at < 0:
			s.edit(name, 0, "has lost or changed `%s`", item.Head())
		case isFunction(item) || !s.losses(name, members(item), members(now[at])):
			s.edit(name, now[at].Line, "changes %s", item.Name())
		}
	}
	return found
}

// members are what a class, a module or a suite holds.
func members(item source.Item) []source.Item {
	for inner := range source.All([]source.Item{item}) {
		if last := inner.Nodes[len(inner.Nodes)-1]; last.Kind == source.Block {
			return last.Items
		}
	}
	return nil
}

// bare is code less its imports, which it notes, and less what only documents it.
func bare(items []source.Item, language source.Language, imports map[string]string) (rest []source.Item) {
	for _, item := range items {
		if imported := item.Imports(language); imported != nil {
			for name, from := range imported {
				if !strings.Contains(imports[name], "<"+from+">") {
					imports[name] += "<" + from + ">"
				}
			}
			continue
		}
		if len(item.Nodes) == 1 && item.Nodes[0].Kind == source.String || strings.HasPrefix(item.Code(), "#![allow(") {
			continue
		}
		item.Nodes = slices.Clone(item.Nodes)
		// Python's annotation of a result, and the message of an assertion.
		if at, last := item.Index("->"), len(item.Nodes)-1; language == source.Python && at > 0 {
			item.Nodes = slices.Delete(item.Nodes, at, last)
		} else if language == source.Python && item.Begins("assert") && last > 2 && item.Nodes[last-1].Is(",") && item.Nodes[last].Kind == source.String {
			item.Nodes = item.Nodes[:last-1]
		}
		for i, n := range item.Nodes {
			if n.Kind == source.Block {
				item.Nodes[i].Items = bare(n.Items, language, imports)
			}
		}
		rest = append(rest, item)
	}
	return rest
}
