// Package router sends each request through its route's guards, and then to its handler.
//
// A route's guards are those that its group had when the route was added, and then its own. A group
// starts with the guards that its parent had when the group was made. They run in that order.
package router

// Request is who asks for what.
type Request struct {
	Path string
	Role string
}

// Guard refuses a request by giving a status other than 0.
type Guard func(Request) int

// Handler gives the status of a request that no guard refused.
type Handler func(Request) int

type route struct {
	guards  []Guard
	handler Handler
}

// Group is the routes under one prefix.
type Group struct {
	prefix string
	guards []Guard
	routes map[string]route // shared by all the groups of a router
}

// New makes a router's outermost group.
func New() *Group { return &Group{routes: map[string]route{}} }

// Use adds a guard for the routes and groups that are added to g from now on.
func (g *Group) Use(guard Guard) { g.guards = append(g.guards, guard) }

// Group makes a group inside g.
func (g *Group) Group(prefix string, guards ...Guard) *Group {
	return &Group{prefix: g.prefix + prefix, guards: append(g.guards, guards...), routes: g.routes}
}

// Handle adds a route.
func (g *Group) Handle(path string, handler Handler, guards ...Guard) {
	g.routes[g.prefix+path] = route{guards: append(g.guards, guards...), handler: handler}
}

// Serve gives the status of a request.
func (g *Group) Serve(request Request) int {
	found, ok := g.routes[request.Path]
	if !ok {
		return 404
	}
	for _, guard := range found.guards {
		if status := guard(request); status != 0 {
			return status
		}
	}
	return found.handler(request)
}
