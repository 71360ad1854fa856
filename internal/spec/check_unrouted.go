package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
)

var handlerKey = regexp.MustCompile(`(?i)handle|controller|view`)

// tableRows lists the records with a method, a path and a handler that no known router is given. A project's own may be.
func tableRows(s surface.Surface) (rows []surface.Route) {
	routed := map[string]bool{}
	for _, r := range s.Routes {
		routed[r.Path] = true
	}
	for _, file := range s.Files {
		for n := range syntax.Walk(file.Body...) {
			if n.Kind != syntax.List || !slices.ContainsFunc(n.Args, func(field *syntax.Node) bool { return handlerKey.MatchString(field.Key) }) {
				continue
			}
			row := surface.Route{Place: surface.Place{File: file.Path, Line: n.Line}}
			for _, field := range n.Args {
				if verb := strings.ToUpper(strings.TrimPrefix(field.Text, "Method")); slices.Contains(surface.Verbs, verb) {
					row.Method = verb
				} else if field.Kind == syntax.String && strings.HasPrefix(field.Text, "/") {
					row.Path = surface.Normal(field.Text)
				}
			}
			if row.Method != "" && row.Path != "" && !routed[row.Path] {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// inTable doubts a path that ends as a row does, since a router that is not known may match by any rule.
func (c *Code) inTable(method, path string) *Result {
	for _, row := range c.rows {
		if (method == "" || method == row.Method) && lastLiteral(row.Path) == lastLiteral(path) {
			return new(unsure(row.Place, "a table has %s, and what routes by it is not known", row.Path))
		}
	}
	return nil
}

// byHand doubts a path that a server with no router has a word of, since it may take paths apart in any way.
func (c *Code) byHand(path string) *Result {
	last := lastLiteral(path)
	if last == "" || len(c.ByHand) == 0 {
		return nil
	}
	for _, file := range c.Files {
		word := last
		if !slices.Contains(c.ByHand, file.Path) { // a table of routes may be anywhere
			word = "/" + word
		}
		for n := range syntax.Walk(file.Body...) {
			at := surface.Place{File: file.Path, Line: n.Line}
			routed := func(r surface.Route) bool { return r.Path == surface.Normal(n.Text) }
			inText := n.Kind == syntax.String && !strings.Contains(n.Text, " ") && strings.Contains(n.Text, word) && !slices.ContainsFunc(c.Routes, routed)
			if inText || strings.Contains(n.Key, "/"+last) {
				return new(unsure(at, "the server has no router, and may take this path apart by hand"))
			}
		}
	}
	return nil
}
