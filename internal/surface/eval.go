package surface

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

// maxItems bounds a list, and so a loop.
const maxItems = 2000

func (m *machine) block(s *scope, body []*syntax.Node) {
	hoisted := func(n *syntax.Node) bool { return n.Kind == syntax.Func && s.speaks(source.JavaScript) }
	for _, early := range []bool{true, false} {
		for _, n := range body {
			switch {
			case hoisted(n) != early:
			case n.Kind == syntax.Func, n.Kind == syntax.Class:
				s.vars.set(n.Text, m.eval(s, n))
			default:
				m.eval(s, n)
			}
		}
	}
}

func (m *machine) eval(s *scope, n *syntax.Node) *value {
	if m.steps--; m.steps < 0 {
		m.abandoned[s.file.Path] = true
	}
	if n == nil || m.steps < 0 {
		return &value{}
	}
	switch n.Kind {
	case syntax.Name:
		if holder := s.holder(n.Text); holder != nil {
			return holder.vars.own(n.Text)
		}
		return &value{pkg: builtin, name: n.Text}
	case syntax.String, syntax.Number:
		return textValue(n.Text)
	case syntax.Join:
		return m.join(m.evalAll(s, n.Args))
	case syntax.Either:
		m.eval(s, n.Of)
		return best(m.evalAll(s, n.Args)...)
	case syntax.Equal:
		m.compare(s.place(n), m.eval(s, n.Args[0]), m.eval(s, n.Args[1]))
	case syntax.Field:
		return m.member(s, n)
	case syntax.Index:
		return m.element(s.place(n), m.eval(s, n.Of), m.eval(s, n.Args[0]))
	case syntax.Call:
		return m.call(s, n)
	case syntax.List:
		return m.literal(s, n)
	case syntax.Import:
		return m.importOf(s.file, n.Text)
	case syntax.Func:
		return m.decorate(s, m.closure(s, n))
	case syntax.Class:
		return m.decorate(s, m.class(s, n))
	case syntax.Assign:
		v := m.definition(s, n)
		m.assign(s, n.Of, v, n.Declares)
		return v
	case syntax.Return:
		if values := m.evalAll(s, n.Args); len(values) > 0 && s.result != nil {
			*s.result = append(*s.result, values[0])
		}
	case syntax.If:
		m.branch(s, n)
	case syntax.Each:
		return m.loop(s, n)
	default:
		m.eval(s, n.Of)
		m.block(s, n.Args)
	}
	return &value{}
}

func (m *machine) evalAll(s *scope, nodes []*syntax.Node) (values []*value) {
	for _, n := range nodes {
		values = append(values, m.eval(s, n))
	}
	return values
}

// definition is the value that a declaration gives its name.
func (m *machine) definition(s *scope, n *syntax.Node) *value {
	if n.Kind != syntax.Assign {
		return m.eval(s, n)
	}
	if n.Value() == nil {
		return m.typed(s, &value{name: n.Label()}, n.Type)
	}
	return m.typed(s, m.eval(s, n.Value()), n.Type)
}

// typed fills in what a declared type says of a value that is otherwise unknown.
func (m *machine) typed(s *scope, v *value, declared *syntax.Node) *value {
	if declared == nil || v.kind != unknown || v.router != nil || v.command != nil || v.pkg != "" && v.pkg != builtin {
		return v
	}
	switch t := m.eval(s, declared); {
	case t.kind == class:
		return m.instanceOf(t)
	case t.kind == unknown && t.pkg != builtin && t.pkg != "":
		return &value{pkg: t.pkg, name: t.name, typed: true}
	default:
		return v
	}
}

func (m *machine) assign(s *scope, target *syntax.Node, v *value, declares bool) {
	switch target.Kind {
	case syntax.Name:
		if target.Text == syntax.Everything {
			s.vars.bases = append(s.vars.bases, v)
		} else if holder := s.holder(target.Text); holder != nil && !declares {
			holder.vars.set(target.Text, v)
		} else {
			s.vars.set(target.Text, v)
		}
	case syntax.Field:
		m.eval(s, target.Of).set(target.Text, v)
	case syntax.Index:
		if key := m.eval(s, target.Args[0]); key.kind == text {
			m.eval(s, target.Of).set(key.text, v)
		}
	case syntax.Assign: // a default in a pattern
		m.assign(s, target.Of, v, declares)
	case syntax.List:
		for i, part := range target.Args {
			switch {
			case part.Key != "":
				m.assign(s, part, v.field(part.Key), declares)
			case i < len(v.items):
				m.assign(s, part, v.items[i], declares)
			default:
				m.assign(s, part, &value{from: v}, declares)
			}
		}
	}
}

// join adds texts, or lists.
func (m *machine) join(parts []*value) *value {
	var joined strings.Builder
	var items []*value
	for _, part := range parts {
		joined.WriteString(part.spelled())
		items = append(items, part.elements()...)
	}
	switch {
	case slices.ContainsFunc(parts, func(v *value) bool { return v.kind == text }):
		return textValue(joined.String())
	case slices.ContainsFunc(parts, func(v *value) bool { return v.kind == object || isRouter(v) }):
		return listOf(m.bounded(items)...)
	default:
		return &value{}
	}
}

// bounded cuts a list short, and charges for its length.
func (m *machine) bounded(items []*value) []*value {
	m.steps -= len(items)
	return items[:min(len(items), maxItems)]
}
