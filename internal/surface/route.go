package surface

import (
	"cmp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/syntax"
)

// Route is a handler, at its full path.
type Route struct {
	Method string // in upper case; empty: any
	Path   string // as Normal gives it
	Place
	// Unsure says why the handler may not answer here. It is empty if it does.
	Unsure string
	// Adrift means that what the router is mounted under, if anything, was not seen.
	Adrift bool
	// Words are the strings and the methods that its handler names, and Compared the strings that it tests for.
	Words, Compared []string
}

func (m *machine) routes() (routes []Route) {
	// In a library, every route waits for a caller that is not in the tree.
	isApp := slices.ContainsFunc(m.endpoints, func(r *router) bool { return !m.orphaned(r.guess) })
	for _, r := range slices.Concat(m.endpoints, m.handRoutes()) {
		if m.superseded(r.guess) {
			continue
		} else if len(routes) > maxRoutes {
			m.abandoned[r.at.File] = true
			continue
		}
		route, steps := Route{Place: r.at, Unsure: cmp.Or(r.unsure, undefined(r.handler))}, maxPaths*maxChain
		route.Words, route.Compared = m.wordsIn(r.handler)
		for _, found := range r.paths(route, r.prefix, nil, &steps) {
			if isApp && found.Adrift && m.orphaned(r.guess) {
				found.Unsure = cmp.Or(found.Unsure, "nothing calls "+r.guess.Text)
			}
			if found.Method == Hole {
				found.Method, found.Unsure = "", "its method is computed"
			}
			for _, found.Path = range spellings(found.Path) {
				routes = append(routes, found)
			}
		}
	}
	order := func(a, b Route) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Unsure, b.Unsure), cmp.Compare(a.File, b.File), a.Line-b.Line)
	}
	slices.SortStableFunc(routes, order)
	return withoutMiddleware(slices.CompactFunc(routes, func(a, b Route) bool { return order(a, b) == 0 }))
}

// undefined says so if a handler is taken from a module that has no such name.
func undefined(handler *value) string {
	for v, i := handler, 0; v.kind == unknown && v.from != nil && i < maxChain; v, i = v.from, i+1 {
		exports := v.from.module || v.from.kind == object && len(v.from.items)+len(v.from.bases) == 0 && v.from.pkg == ""
		if exports && v.pkg == "" && v.name != "" && v.args == nil && v.from.own(v.name) == nil {
			return "its handler, " + v.name + ", is not defined"
		}
	}
	return ""
}

func (m *machine) wordsIn(handler *value) (words, compared []string) {
	for _, f := range handler.unwrap(isFunction) {
		for n := range syntax.Walk(f.node) {
			switch m.steps--; {
			case m.steps < 0:
				return words, compared
			case verbOf(n) != "":
				words = append(words, verbOf(n))
			case n.Kind == syntax.String:
				words = append(words, n.Text)
			case n.Kind == syntax.Equal:
				for _, literal := range slices.Concat(n.Args, n.Args[1].Args) {
					if literal.Kind == syntax.String {
						compared = append(compared, literal.Text)
					}
				}
			}
		}
	}
	return words, compared
}

const (
	opaque          = "what is mounted there cannot be read"
	maybeMiddleware = "what is used there may be a router"
)

// withoutMiddleware drops what is merely used at a path under which there are routes.
func withoutMiddleware(routes []Route) []Route {
	covered := map[string]bool{}
	for _, r := range routes {
		for end := len(r.Path); r.Unsure == "" && end >= 0; end = strings.LastIndexByte(r.Path[:end], '/') {
			covered[r.Path[:end]+"/*"] = true
		}
	}
	return slices.DeleteFunc(routes, func(r Route) bool { return r.Unsure == maybeMiddleware && covered[r.Path] })
}
