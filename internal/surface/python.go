package surface

import (
	"cmp"
	"slices"
	"strings"
)

// pythonRouter does what Flask, FastAPI and their like do.
func (m *machine) pythonRouter(c call) *value {
	path, methods := c.arg(0, "path", "rule"), verbsOf(c.option("methods", "method"))
	verb := strings.ToUpper(strings.TrimPrefix(c.name, "add_"))
	if slices.Contains(Verbs, verb) || verb == Hole {
		methods = []string{verb}
	}
	register := func(handler *value) {
		own := methods
		if len(own) == 0 {
			own = methodsOfView(handler, []string{"GET"})
		}
		if len(own) > 0 {
			m.endpointsAt(c, path, own, handler)
		}
	}
	switch {
	case c.is("add_route") && len(verbsOf(path)) == 1 && path.kind == text: // aiohttp's
		methods, path = verbsOf(path), c.arg(1)
		register(c.last())
	case c.is("add_url_rule"):
		register(c.arg(2, "view_func"))
	case c.is("add_api_route", "add_route", "add_websocket_route", "add_api_websocket_route"), len(methods) > 0 && len(c.items) == 2:
		register(c.arg(1, "endpoint"))
	case c.is("route", "api_route", "websocket"), len(methods) > 0:
		return &value{decorates: register}
	case c.is("add_resource") && len(c.items) > 1:
		path = listOf(c.items[1:]...)
		register(c.items[0])
	case c.is("namespace"):
		return m.group(c.on, cmp.Or(c.option("path").text, path.spelled()))
	default:
		return m.pythonMount(c)
	}
	return &value{}
}

func (m *machine) pythonMount(c call) *value {
	inner, prefix := c.arg(0, "router", "blueprint"), c.option("prefix", "url_prefix", "path")
	switch {
	case c.is("mount", "add_router", "add_subapp"):
		inner, prefix = c.arg(1, "app", "router"), c.arg(0, "path", "prefix")
	case c.is("init_app") && isRouter(inner):
		m.mountAll(inner, "", c.on)
		return c.on
	case c.is("add_namespace"):
		prefix = c.arg(1, "path")
	case !c.is("include_router", "register_blueprint", "blueprint", "add_routes"):
		return nil
	}
	if !m.mountAll(c.on, prefix.spelled(), inner) {
		m.mountUnread(c, prefix.spelled(), c.is("mount"))
	} else if inner.router != nil && c.is("register_blueprint", "add_namespace") {
		inner.router.mounts[len(inner.router.mounts)-1].replaces = prefix.spelled() != ""
	}
	return c.on
}

// starlette makes an entry of a list of routes.
func (m *machine) starlette(c call) *value {
	entry, target := &value{router: &router{prefix: c.arg(0, "path").spelled(), part: true}}, c.arg(1, "endpoint", "app", "routes")
	if c.is("Mount") {
		m.mountAll(entry, "", target)
		return entry
	}
	if entry.router.methods = verbsOf(c.option("methods")); len(entry.router.methods) == 0 {
		entry.router.methods = methodsOfView(target, []string{"GET"})
	}
	m.serve(entry.router, target, c.at)
	return entry
}
