package surface

import (
	"regexp"
	"strings"
)

// groupCall makes or mounts a router in Go or JavaScript.
func (m *machine) groupCall(c call) *value {
	first, prefix := c.arg(0), ""
	if len(first.texts()) > 0 || first.kind == unknown && !isRouter(first) && (!c.is("use", "Use") || len(c.items) > 1 && first.args == nil && pathByName.MatchString(first.name)) {
		prefix = first.elements()[0].spelled()
	}
	switch {
	case c.is("Use") && first.name == "Heartbeat" && first.args != nil: // chi's
		m.endpointsAt(c, first.args.arg(0), []string{"GET"}, first)
		return c.on
	case c.is("use", "Use", "Mount", "mount"), c.is("route") && len(c.items) == 2:
		if !m.mountAll(c.on, prefix, c.items...) && prefix != "" {
			m.mountUnread(c, prefix, c.is("use", "Use"))
		}
		return c.on
	case c.is("Group", "group", "Route", "route", "basePath", "PathPrefix", "Path"):
		group := m.group(c.on, prefix)
		group.name = c.name
		if strings.Contains(c.pkg, "chi") || c.is("Route", "group") || !frameworks.MatchString(c.pkg) { // others take middleware there
			m.invoke(c.last(), group)
		}
		return group
	case c.is("Methods"):
		group := m.group(c.on, "")
		group.name, group.router.methods = c.on.name, verbsOf(c.items...)
		return group
	case c.is("prefix"):
		m.routerOf(c.on).prefix = prefix
		return c.on
	case c.is("register"):
		m.plugin(c)
		return c.on
	case c.is("Static", "StaticFS", "StaticFile", "File"):
		m.mountUnread(c, prefix, true)
		return c.on
	case c.is("With", "Subrouter", "StrictSlash", "SkipClean", "UseEncodedPath", "NewRoute", "Name", "Host", "Schemes", "Headers", "Queries", "withTypeProvider"):
		return c.on
	default:
		return nil
	}
}

var pathByName = regexp.MustCompile(`(?i)prefix|path|url|base|root|route$|version`)

// mountAll mounts the routers that are in values, and reports whether there was any.
func (m *machine) mountAll(on *value, prefix string, values ...*value) bool {
	inner := listOf(values...).unwrap(isRouter)
	for _, v := range inner {
		r := m.routerOf(v)
		r.mounts = append(r.mounts, mount{on: m.routerOf(on), prefix: prefix})
	}
	return len(inner) > 0
}

// mountUnread notes that anything may be served under a prefix.
func (m *machine) mountUnread(c call, prefix string, middleware bool) {
	r := m.endpointsAt(c, textValue(prefix+"/*"), nil, &value{}).router
	if r.unsure = opaque; middleware {
		r.unsure = maybeMiddleware
	}
}
