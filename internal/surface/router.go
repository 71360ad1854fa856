package surface

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/syntax"
)

// router is a node of the graph that gives each handler its paths: an app, a group, or one endpoint.
type router struct {
	prefix  string
	methods []string // none: those of what it is under, or any
	mounts  []mount
	part    bool // it serves nothing until it is mounted
	adrift  bool // it came from a caller that was not seen

	handler *value
	at      Place
	unsure  string
	guess   *syntax.Node
}

type mount struct {
	on       *router
	prefix   string
	replaces bool // the router's own
}

var (
	frameworks = regexp.MustCompile(`^(net/http|github\.com/(go-chi/chi|pressly/chi|gin-gonic/gin|labstack/echo|gorilla/mux|gofiber/fiber|julienschmidt/httprouter)` +
		`|flask(_restful|_restx|_restplus|_smorest)?|apiflask|quart|fastapi|starlette|sanic|bottle|aiohttp|ninja|rest_framework(_nested)?` +
		`|express(-promise-router)?|fastify|koa(-router)?|@koa/router|hono|@hono/zod-openapi|restify|polka|elysia|@hapi/hapi)($|[./])`)
	apps = []string{
		"New", "Default", "NewRouter", "NewMux", "NewServeMux", "ServeMux", "DefaultServeMux", "Mux", "Engine", "Echo", "App", "Group", "RouterGroup", "IRouter", "IRoutes",
		"Flask", "APIFlask", "Quart", "FastAPI", "Starlette", "Sanic", "Bottle", "Application", "Api", "NinjaAPI",
		"express", "Express", "fastify", "Fastify", "FastifyInstance", "koa", "hono", "Hono", "OpenAPIHono", "createServer", "polka", "Elysia", "server", "Server",
	}
	parts = []string{
		"Router", "router", "koa-router", "express-promise-router", "Blueprint", "APIBlueprint", "APIRouter", "Namespace", "RouteTableDef",
		"DefaultRouter", "SimpleRouter", "NestedSimpleRouter", "NestedDefaultRouter",
	}
)

// isRouter reports whether a framework has made the value as one, or it has been used as one.
func isRouter(v *value) bool {
	if v.router != nil {
		return true
	}
	made := v.outside()
	return made.pkg != "" && (v.args != nil || v.typed) && (slices.Contains(apps, made.name) && (made.name != "Server" || made.pkg != "net/http") || slices.Contains(parts, made.name)) &&
		frameworks.MatchString(made.pkg)
}

// routerOf gives the value's node, which it makes the first time.
func (m *machine) routerOf(v *value) *router {
	if m.effects++; v.router != nil {
		return v.router
	}
	made, known := v.outside(), isRouter(v) && v.args != nil
	v.router = &router{adrift: !known}
	if known {
		v.router.prefix = v.args.option("prefix", "url_prefix").spelled()
		v.router.part = slices.Contains(parts, made.name)
		switch under := v.args.arg(0, "app"); {
		case made.name == "Api" && isRouter(under):
			v.router.mounts = []mount{{on: m.routerOf(under)}}
		case made.name == "Namespace":
			v.router.prefix = cmp.Or(v.args.option("path").text, under.spelled())
		case strings.HasPrefix(made.name, "Nested"):
			v.router.prefix = joinPath(v.args.arg(1, "parent_prefix").spelled(), "{parent}")
		}
	}
	return v.router
}

// group makes a router under another.
func (m *machine) group(on *value, prefix string) *value {
	return &value{pkg: on.pkg, router: &router{prefix: prefix, mounts: []mount{{on: m.routerOf(on)}}}}
}

// serve makes a router an endpoint.
func (m *machine) serve(r *router, handler *value, at Place) {
	r.handler, r.at, r.guess = handler, at, m.guess
	m.endpoints, m.effects = append(m.endpoints, r), m.effects+1
}

const (
	maxPaths  = 64 // of one handler, which each mount can multiply
	maxRoutes = 20_000
)

// paths gives a route for each way up to a root.
func (r *router) paths(below Route, own string, above []*router, steps *int) (routes []Route) {
	if *steps--; *steps < 0 || slices.Contains(above, r) {
		return nil
	}
	if len(r.methods) > 0 && below.Method == "" {
		for _, below.Method = range r.methods {
			routes = append(routes, r.paths(below, own, above, steps)...)
		}
		return routes
	}
	for _, mount := range r.mounts {
		route := below
		if route.Path = joinPath(mount.prefix, own, below.Path); mount.replaces {
			route.Path = joinPath(mount.prefix, below.Path)
		}
		routes = append(routes, mount.on.paths(route, mount.on.prefix, append(above, r), steps)...)
	}
	if len(routes) > 0 {
		return routes
	}
	if below.Path, below.Adrift = joinPath(own, below.Path), r.adrift || r.part; r.part {
		below.Unsure = cmp.Or(below.Unsure, "nothing was seen to mount its router")
	}
	return []Route{below}
}

func joinPath(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, "/")
}
