package surface

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

var (
	handlerOfVerb = regexp.MustCompile(`^do_(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)$`)
	// bareServer names what serves HTTP and routes nothing.
	bareServer = regexp.MustCompile(`^(\w*HTTPRequestHandler|make_server|start_response|createServer|ServeHTTP|ListenAndServe(TLS)?|HandlerFunc|Bun|Deno)$`)
)

func isRequestPath(v *value) bool {
	return v.comesFrom("path", "url", "pathname", "Path", "PATH_INFO", "RequestURI")
}

// branch runs a body for the methods that its condition names.
func (m *machine) branch(s *scope, n *syntax.Node) {
	outer, named := m.verbs, []string(nil)
	for part := range syntax.Walk(n.Of) {
		if m.steps--; verbOf(part) != "" {
			named = append(named, verbOf(part))
		}
	}
	if named != nil {
		m.verbs = named
	}
	before := len(m.byHand)
	m.eval(s, n.Of)
	for _, r := range m.byHand[before:] {
		r.handler = &value{kind: function, node: n}
	}
	if !s.speaks(source.Python) {
		s = s.inner()
	}
	m.block(s, n.Args)
	m.verbs = outer
}

func verbOf(n *syntax.Node) string {
	if verb := strings.ToUpper(strings.TrimPrefix(n.Text, "Method")); slices.Contains(Verbs, verb) &&
		(n.Kind == syntax.String && n.Text == verb || n.Kind == syntax.Field && strings.HasPrefix(n.Text, "Method")) {
		return verb
	}
	return ""
}

// compare notes the texts that a request's path, or an argument of the program, is compared with or looked up among.
func (m *machine) compare(at Place, a, b *value) {
	if a.kind != unknown {
		a, b = b, a
	}
	path, argument := isRequestPath(a), a.comesFrom("argv", "Args", "Arg", "positionals")
	if !path && !argument {
		return
	}
	for _, literal := range append(b.texts(), b.keys...) {
		if path && strings.HasPrefix(literal, "/") {
			m.routeByHand(at, literal)
		} else if argument && commandName.MatchString(literal) {
			m.newCommand(at, literal).parent = &command{}
		}
	}
}

func (m *machine) comparePrefix(at Place, subject, prefix *value) {
	if isRequestPath(subject) && isText(prefix, "/") {
		m.routeByHand(at, prefix.text+"/*")
	}
}

func (m *machine) routeByHand(at Place, path string) {
	m.byHand, m.effects = append(m.byHand, &router{prefix: path, methods: m.verbs, handler: &value{}, at: at}), m.effects+1
}

// hasRouter reports whether a router chooses among the tree's handlers. If one does, code that looks at a path is middleware.
func (m *machine) hasRouter() bool {
	return slices.ContainsFunc(m.endpoints, func(r *router) bool { return Normal(r.prefix) != "/*" && r.unsure == "" })
}

func (m *machine) handRoutes() []*router {
	if len(m.servedByHand()) == 0 {
		return nil
	}
	return m.byHand
}

func (m *machine) servedByHand() (files []string) {
	if m.hasRouter() {
		return nil
	}
	for _, file := range m.files {
		for n := range syntax.Walk(file.Body...) {
			if n.Kind != syntax.String && bareServer.MatchString(n.Text) {
				files = append(files, file.Path)
				break
			}
		}
	}
	return files
}
