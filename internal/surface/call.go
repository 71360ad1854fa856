package surface

import (
	"cmp"
	"maps"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// A function is run again for a new call only so often: more often if it has a hand in routes or commands.
const (
	maxRuns        = 10
	maxRoutingRuns = 2000
)

// runs is what has been seen of a function.
type runs struct {
	count                   int
	active, called, effects bool
	result                  *value
}

// call is one of something that the tree does not define.
type call struct {
	*arguments
	on   *value // the receiver, or the package
	pkg  string
	name string
	at   Place
	in   *scope
}

func (c call) is(names ...string) bool { return slices.Contains(names, c.name) }

func (m *machine) closure(s *scope, n *syntax.Node) *value {
	f := &value{kind: function, node: n, scope: s}
	if m.runs[n] == nil {
		m.runs[n], m.functions = &runs{}, append(m.functions, f)
	}
	return f
}

func (m *machine) class(s *scope, n *syntax.Node) *value {
	c := &value{kind: class, node: n, scope: s, bases: m.evalAll(s, n.Params), lazy: map[string]func(){}}
	for _, member := range n.Args {
		switch {
		case s.speaks(source.Go): // a type may refer to itself
			c.lazy[member.Label()] = func() { c.set(member.Label(), m.definition(s, member)) }
		case member.Kind == syntax.Func:
			method := m.eval(s, member)
			method.self = c
			c.set(member.Text, method)
		default:
			m.block(&scope{vars: c, parent: s, file: s.file}, []*syntax.Node{member})
		}
	}
	return c
}

// decorate leaves a name with its function, whatever the decorators return.
func (m *machine) decorate(s *scope, v *value) *value {
	for _, n := range slices.Backward(v.node.Decorators) {
		mark := m.eval(s, n)
		v.marks = append(v.marks, mark)
		if s.speaks(source.Python) {
			m.apply(mark, &arguments{value{items: []*value{v}}}, s, n)
		}
	}
	if v.kind == class {
		m.nestClass(v)
	}
	return v
}

func (m *machine) call(s *scope, n *syntax.Node) *value {
	return m.apply(m.eval(s, n.Of), m.arguments(s, n.Args), s, n)
}

func (m *machine) apply(callee *value, args *arguments, s *scope, n *syntax.Node) *value {
	switch {
	case callee.kind == function:
		return m.run(callee, args)
	case callee.kind == class && s.speaks(source.Go): // a conversion
		return args.arg(0)
	case callee.kind == class:
		return m.construct(callee, args)
	case callee.decorates != nil:
		callee.decorates(args.arg(0))
		return args.arg(0)
	case callee.args != nil:
		return &value{pkg: callee.pkg, from: callee, args: args}
	}
	c := call{args, cmp.Or(callee.from, &value{}), callee.pkg, callee.name, s.place(n), s}
	for _, library := range []func(call) *value{m.commandCall, m.djangoCall, m.nestCall, m.builtinCall, m.routerCall, m.interfaceCall} {
		if result := library(c); result != nil {
			return result
		}
	}
	return &value{pkg: c.pkg, name: c.name, from: callee.from, args: args}
}

// interfaceCall hands a router to each method of that name, where the receiver could be any type of Go's.
func (m *machine) interfaceCall(c call) *value {
	if !c.in.speaks(source.Go) || c.pkg != "" || len(m.methods[c.name]) == 0 || !slices.ContainsFunc(c.items, isRouter) {
		return nil
	}
	var results []*value
	for _, method := range m.methods[c.name] {
		if f := m.instanceOf(method.self).field(c.name); f.kind == function {
			results = append(results, m.run(f, c.arguments))
		}
	}
	return best(results...)
}

func (m *machine) instanceOf(c *value) *value {
	if m.instances[c] == nil {
		return m.construct(c, &arguments{})
	}
	return m.instances[c]
}

func (m *machine) construct(c *value, args *arguments) *value {
	instance := &value{kind: object, bases: []*value{c}, args: args}
	m.instances[c] = instance
	for _, name := range []string{"__init__", "constructor"} {
		if instance.own(name) != nil && instance.own(name).kind == function {
			m.run(instance.field(name), args)
			return instance
		}
	}
	for _, key := range args.keys { // a data class
		instance.set(key, args.fields[key])
	}
	return instance
}

func (m *machine) run(f *value, args *arguments) *value {
	r := m.runs[f.node]
	routing := r.effects || slices.ContainsFunc(args.items, func(v *value) bool { return isRouter(v) || v.command != nil || isText(v, "/") })
	switch small := len(f.node.Args) <= 2; {
	case r.active || m.depth >= maxCallDepth:
		return &value{args: args}
	case r.count >= maxRoutingRuns, r.count > 0 && !routing && (!small || r.count >= maxRuns):
		if r.called = true; r.result.kind == text {
			return &value{args: args}
		}
		return r.result
	}
	var results []*value
	s, effects, verbs := &scope{&value{}, f.scope, f.scope.file, &results}, m.effects, m.verbs
	r.count, r.active, r.called, m.depth = r.count+1, true, true, m.depth+1
	if verb := handlerOfVerb.FindStringSubmatch(f.node.Text); verb != nil {
		m.verbs = verb[1:]
	}
	m.bind(s, f, args)
	m.block(s, f.node.Args)
	r.active, r.effects, m.depth, m.verbs = false, r.effects || m.effects > effects, m.depth-1, verbs
	if r.result = m.typed(f.scope, best(results...), f.node.Type); r.result.kind <= function && r.result.kind != text && !isRouter(r.result) && wraps(f, args) {
		return args.items[slices.IndexFunc(args.items, isRouter)]
	}
	return r.result
}

// wraps reports whether a function of Go's is middleware around a router, which is then as good as that router.
func wraps(f *value, args *arguments) bool {
	return slices.Contains([]string{"Handler", "HandlerFunc"}, f.node.Type.Label()) && slices.ContainsFunc(args.items, isRouter)
}

func (m *machine) bind(s *scope, f *value, args *arguments) {
	given := args.items
	switch {
	case f.self == nil:
	case f.node.Of != nil:
		s.vars.set(f.node.Of.Label(), f.self)
	case s.speaks(source.JavaScript):
		s.vars.set("this", f.self)
	case len(f.node.Params) > 0 && slices.Contains([]string{"self", "cls"}, f.node.Params[0].Label()):
		given = append([]*value{f.self}, given...)
	}
	for i, param := range f.node.Params {
		var v *value
		switch {
		case param.Of.Kind == syntax.Spread:
			s.vars.set(param.Of.Of.Text, &value{kind: object, items: slices.Clone(given[min(i, len(given)):]), keys: slices.Clone(args.keys), fields: maps.Clone(args.fields)})
			continue
		case args.fields[param.Label()] != nil:
			v = args.fields[param.Label()]
		case i < len(given):
			v = m.typed(f.scope, given[i], param.Type)
		default:
			v = m.definition(f.scope, param)
		}
		if m.assign(s, param.Of, v, true); f.node.Text == "constructor" && f.self != nil { // TypeScript's may be a property too
			f.self.set(param.Label(), v)
		}
	}
}

// invoke calls what may be a function, or a wrapper of one.
func (m *machine) invoke(v *value, args ...*value) (results []*value) {
	for _, f := range v.unwrap(isFunction) {
		results = append(results, m.run(f, &arguments{value{items: args}}))
	}
	return results
}
