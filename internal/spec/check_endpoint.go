package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
)

var (
	parameter = regexp.MustCompile(`\{[^{}]*\}`)
	// valueLike is a segment that is plainly a parameter's value.
	valueLike = regexp.MustCompile(`^(\d+|[0-9a-fA-F-]{16,}|[A-Z][A-Z_]+|[a-z]*[-_]?\d{2,}\w*)$`)
	// apiPrefix is what specs leave out without saying so.
	apiPrefix = regexp.MustCompile(`^(/(api|rest|v[\d.]+))+$`)
)

func anonymous(path string) string { return parameter.ReplaceAllString(path, "{}") }

func segments(path string) []string {
	return strings.FieldsFunc(anonymous(path), func(r rune) bool { return r == '/' })
}

func isLiteral(segment string) bool {
	return !strings.ContainsAny(segment, "{*") && !valueLike.MatchString(segment)
}

func lastLiteral(path string) string {
	for _, segment := range slices.Backward(segments(path)) {
		if isLiteral(segment) {
			return segment
		}
	}
	return ""
}

// route is one that is ready to be compared.
type route struct {
	surface.Route
	segments []string
	computed bool // in part
}

func prepare(r surface.Route) route {
	// A prefix that is a setting is as good as one that was not seen.
	if rest := strings.TrimLeft(r.Path, "/"+surface.Hole); strings.HasPrefix(r.Path, "/"+surface.Hole) && !strings.Contains(rest, surface.Hole) && lastLiteral(rest) != "" {
		r.Path, r.Adrift = "/"+rest, true
	}
	return route{r, segments(r.Path), strings.Contains(r.Path, surface.Hole)}
}

// endpoint gives the best that any route does for a claim, under any of the bases or none.
func (c *Code) endpoint(claim Claim, bases []string) Result {
	method, path := claim.Words[0], claim.Words[1]
	best, others := absent, []string(nil)
	for _, base := range append([]string{""}, bases...) {
		wanted := segments(base + path)
		for i := range c.routes {
			route := &c.routes[i]
			r := route.serves(claim, wanted)
			switch answers := method == "" || route.Method == "" || route.Method == method || method == "HEAD" && route.Method == "GET"; {
			case r.State == Found && !answers:
				others = append(others, route.Method)
			case r.State == Found:
				if r = route.takes(method); r.State == Found {
					return r
				}
				fallthrough
			case answers && (r.State > best.State || r.State == best.State && best.Why == ""):
				best = r
			}
		}
	}
	if best.State != Missing {
		return best
	}
	if slices.Sort(others); len(others) > 0 {
		return missing("that path takes only %s", strings.Join(slices.Compact(others), ", "))
	}
	return *cmp.Or(c.byHand(path), c.inTable(method, path), &best)
}

// takes doubts a handler of any method that tells methods apart, and does not name this one.
func (route *route) takes(method string) Result {
	named := slices.ContainsFunc(route.Words, func(word string) bool { return slices.Contains(surface.Verbs, word) && word != "OPTIONS" })
	if route.Method == "" && named && !slices.Contains([]string{"", "GET", "HEAD"}, method) && !slices.Contains(route.Words, method) {
		return unsure(route.Place, "its handler tells methods apart, and does not name %s", method)
	}
	return found(route.Place)
}

// serves says whether the route has the wanted path, whatever its method.
func (route *route) serves(claim Claim, wanted []string) Result {
	doubt := func(why string) Result { return unsure(route.Place, "%s", cmp.Or(route.Unsure, why)) }
	if route.computed && couldSpell(route.Path, wanted) {
		return doubt("a route whose path is computed may serve it")
	} else if route.computed {
		return absent
	}
	if r := route.aligned(claim, wanted); r.State == Found && route.Unsure != "" {
		return doubt("")
	} else if r.State != Missing {
		return r
	}
	usual := func(prefix []string) bool { return apiPrefix.MatchString("/" + strings.Join(prefix, "/")) }
	switch extra := len(wanted) - len(route.segments); {
	case extra > 0 && route.Adrift && !slices.Contains(route.segments, "*") && route.aligned(claim, wanted[extra:]).State == Found:
		if route.Unsure == "" && lastLiteral(route.Path) != "" && usual(wanted[:extra]) {
			return found(route.Place)
		}
		return doubt("what its router is mounted under was not seen")
	case extra >= 0 || len(wanted) == 0 || !slices.Equal(route.segments[-extra:], wanted):
		return absent
	case claim.Words[0] == "" && !claim.Listed && route.Unsure == "": // prose may call an endpoint by its end
		return found(route.Place)
	case usual(route.segments[:-extra]):
		return unsure(route.Place, "its handler is at %s, and the spec gives no such base path", route.Path)
	default:
		return missing("the nearest is %s, in %s", route.Path, route.Place)
	}
}

// aligned compares two paths segment by segment.
func (route *route) aligned(claim Claim, wanted []string) Result {
	result, have := found(route.Place), route.segments
	for i, segment := range have {
		switch {
		case strings.HasSuffix(segment, "*") && slices.Contains(route.Compared, "/"+strings.Join(wanted, "/")):
			return result
		case strings.HasSuffix(segment, "*"):
			return route.subtree(wanted[i:], i > 0, claim.Example)
		case i == len(wanted) && claim.Words[0] == "" && i > 0: // a path with no method may head a group of them
			return result
		case i == len(wanted):
			return absent
		case segment == wanted[i], segment == "{}" && (!isLiteral(wanted[i]) || claim.Example && i > 0), wanted[i] == "*":
		case strings.Contains(segment, "{}") && segment != "{}" && couldSpell(strings.ReplaceAll(segment, "{}", surface.Hole), wanted[i:i+1]):
		case segment == "{}" && slices.Contains(route.Compared, wanted[i]):
		case segment == "{}" && strings.Contains(route.Path, "{"+wanted[i]+"}"): // the parameter, with its braces left out
		case segment == "{}" && !claim.Listed && i > 0:
			result = unsure(route.Place, "only %s takes it, with %s as a parameter", route.Path, wanted[i])
		default:
			return absent
		}
	}
	if len(wanted) > len(have) {
		return absent
	}
	return result
}

// subtree says whether a handler of all that is under a path is one for the rest of this path.
func (route *route) subtree(rest []string, prefixed, example bool) Result {
	mentions := func(segment string) bool {
		return slices.ContainsFunc(route.Words, func(word string) bool { return slices.Contains(strings.Split(word, "/"), segment) })
	}
	literals := slices.DeleteFunc(slices.Clone(rest), func(segment string) bool { return !isLiteral(segment) })
	switch {
	case route.Unsure != "":
		return unsure(route.Place, "it is under %s, and %s", route.Path, route.Unsure)
	case len(literals) == 0 && (prefixed || len(rest) == 0), example && prefixed:
		return found(route.Place)
	case len(literals) > 0 && mentions(literals[len(literals)-1]), prefixed && len(route.Words) == 0:
		return unsure(route.Place, "only the handler of all of %s takes it", route.Path)
	default:
		return absent
	}
}

// couldSpell reports whether the holes of a path could be filled to give the wanted one.
func couldSpell(holed string, wanted []string) bool {
	pieces := strings.Split(strings.Trim(strings.ReplaceAll(anonymous(holed), "*", surface.Hole), "/"), surface.Hole)
	rest, ok := strings.CutPrefix(strings.Join(wanted, "/"), strings.TrimSuffix(pieces[0], "/"))
	for _, piece := range pieces[1:] {
		if ok && strings.Trim(piece, "/") != "" {
			_, rest, ok = strings.Cut(rest, strings.Trim(piece, "/"))
		}
	}
	return ok && (rest == "" || pieces[len(pieces)-1] == "")
}
