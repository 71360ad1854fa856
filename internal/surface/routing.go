package surface

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

var (
	clients      = regexp.MustCompile(`^(builtin|https?|axios|request|superagent|supertest|got|ky|needle|jquery|msw|nock|miragejs|requests|httpx|responses|respx|unittest|mock)($|[./])`)
	routerByName = regexp.MustCompile(`(?i)^(app|router|server|fastify|mux)$`)
)

// routerCall does what the frameworks' routers do. They have most of their words in common.
func (m *machine) routerCall(c call) *value {
	if c.pkg == "net/http" && c.on.from == nil && c.on.args == nil && c.is("Handle", "HandleFunc") && !isRouter(c.on) {
		c.on.router = &router{} // the default ServeMux
	}
	switch {
	case c.is("Route", "Mount", "WebSocketRoute") && c.in.speaks(source.Python) && frameworks.MatchString(c.pkg):
		return m.starlette(c)
	case c.is("FastAPI", "Starlette", "NinjaAPI") && frameworks.MatchString(c.pkg):
		return m.asgiApp(c)
	case c.pkg == "socket.io" && c.on.args == nil && c.is("", "Server", "default"), c.pkg == "flask_socketio" && c.is("SocketIO"):
		return m.socketServer(c)
	case !isRouter(c.on) && !c.looksLikeRouting():
		return m.strangeCall(c)
	case c.in.speaks(source.Python):
		return m.pythonRouter(c)
	default:
		return cmp.Or(m.endpointCall(c), m.groupCall(c))
	}
}

// socketServer is Socket.IO's, which serves a path of its own.
func (m *machine) socketServer(c call) *value {
	c.on = &value{router: &router{}}
	m.endpointsAt(c, textValue(cmp.Or(c.option("path").spelled(), "/socket.io")), nil, &value{})
	return &value{pkg: c.pkg, name: c.name, args: c.arguments}
}

// looksLikeRouting is for a receiver that is not known to be a router, and may as well be a client.
func (c call) looksLikeRouting() bool {
	switch first := c.arg(0); {
	case clients.MatchString(c.pkg), c.on.kind != unknown && len(c.on.bases) == 0:
		return false
	case c.is("use", "register", "include_router", "register_blueprint") && slices.ContainsFunc(c.items, isRouter):
		return true
	case first.kind == text && len(verbsOf(first)) > 0:
		return isText(c.arg(1), "/") && c.last().kind == function
	case !isText(first, "/") && !c.is("HandleFunc"):
		return false
	default: // in Python it takes a decorated function to make a route
		return c.in.speaks(source.Python) && c.is("route", "get", "post", "put", "patch", "delete") || c.last().kind == function || c.is("Group", "HandleFunc") ||
			c.last().name == "ServeHTTP" || c.pkg == "" && routerByName.MatchString(c.on.name)
	}
}

// strangeCall doubts a path that some other library is given, with a function or a class, or as a decorator.
func (m *machine) strangeCall(c call) *value {
	if c.pkg == "" || clients.MatchString(c.pkg) || !isText(c.arg(0), "/") || c.on.kind != unknown {
		return nil
	}
	serve := func(handler *value) {
		if handler.kind == function || handler.kind == class || len(handler.bases) > 0 {
			c.on = &value{router: &router{adrift: true}}
			m.endpointsAt(c, c.arg(0), verbsOf(textValue(c.name)), handler).router.unsure = "it is given to " + c.pkg + ", which is not a router that is known"
		}
	}
	if len(c.items) == 1 && c.in.speaks(source.Python) {
		return &value{pkg: c.pkg, name: c.name, from: c.on, args: c.arguments, decorates: serve}
	}
	serve(c.last())
	return nil
}

// endpointsAt gives a handler a route at each path in a list.
func (m *machine) endpointsAt(c call, paths *value, methods []string, handler *value) (last *value) {
	for _, path := range paths.elements() {
		last = m.group(c.on, path.spelled())
		last.router.methods = methods
		m.serve(last.router, handler, c.at)
	}
	return last
}

// endpointCall registers a handler in Go or JavaScript.
func (m *machine) endpointCall(c call) *value {
	first, second := c.arg(0), c.arg(1)
	verb := strings.ToUpper(c.name)
	var methods []string
	if verb == "DEL" {
		verb = "DELETE"
	}
	if slices.Contains(Verbs, verb) || verb == Hole {
		methods = []string{verb}
	}
	switch answers := methods != nil || verb == "ALL" || verb == "ANY"; {
	case answers && first.kind != text && len(first.texts()) == 0 && c.on.name == "route" && len(c.items) > 0:
		m.endpointsAt(c, textValue(""), methods, c.last())
		return c.on
	case answers && len(c.items) >= 2:
		if endpoint := m.endpointsAt(c, first, methods, c.last()); c.in.speaks(source.Go) && !strings.Contains(c.pkg, "fiber") && !strings.Contains(c.pkg, "gin") {
			return endpoint
		}
		return c.on
	case c.is("Handle", "Handler", "HandlerFunc", "Add", "Match", "Method", "MethodFunc", "To", "on") && len(c.items) >= 3 && len(verbsOf(first)) > 0:
		m.endpointsAt(c, second, verbsOf(first), c.last())
		return c.on
	case c.is("Handle", "HandleFunc") && len(c.items) == 2:
		return m.handle(c, first.spelled(), second)
	case c.is("Handler", "HandlerFunc") && len(c.items) == 1: // gorilla's, after its matchers
		if c.on.name == "PathPrefix" {
			return m.handle(c, "/*", first)
		}
		return m.endpointsAt(c, textValue(""), nil, first)
	case c.is("Methods") && c.on.router != nil && c.on.router.handler != nil:
		c.on.router.methods = verbsOf(c.items...)
		return c.on
	case c.is("route", "openapi") && first.kind != text && len(c.items) > 0:
		for _, options := range first.unwrap(func(v *value) bool { return v.fields["method"] != nil }) {
			m.endpointsAt(c, cmp.Or(options.fields["url"], options.field("path")), verbsOf(options.fields["method"]), cmp.Or(options.fields["handler"], c.last()))
		}
		return c.on
	default:
		return nil
	}
}

// handle registers a pattern of net/http's, which may have a method and a host, and may end in a slash to take a subtree.
func (m *machine) handle(c call, pattern string, handler *value) *value {
	var methods []string
	if verb, rest, found := strings.Cut(pattern, " "); found {
		methods, pattern = []string{verb}, strings.TrimSpace(rest)
	}
	if host, _, found := strings.Cut(pattern, "/"); found && strings.Contains(host, ".") {
		pattern = pattern[len(host):]
	}
	if inner := handler.unwrap(isRouter); len(inner) > 0 { // which sees the whole path, less what is stripped
		stripped := ""
		for _, strip := range handler.unwrap(func(v *value) bool { return v.name == "StripPrefix" && v.args != nil }) {
			stripped = strip.args.arg(0).spelled()
		}
		if stripped == "" {
			m.mountAll(&value{router: &router{mounts: m.routerOf(c.on).mountsOfRoot()}}, "", handler)
		} else {
			m.mountAll(c.on, stripped, handler)
		}
		return &value{}
	}
	if strings.HasSuffix(pattern, "/") && c.on.outside().pkg == "net/http" {
		pattern += "*"
	}
	return m.endpointsAt(c, textValue(pattern), methods, handler)
}

// mountsOfRoot are those of the router that this one is a group of.
func (r *router) mountsOfRoot() []mount {
	if r.prefix == "" {
		return []mount{{on: r}}
	}
	return nil
}
