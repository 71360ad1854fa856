package surface

import (
	"github.com/proofloop/proofloop/internal/source"
	"github.com/proofloop/proofloop/internal/syntax"
)

func (m *machine) element(at Place, of, key *value) *value {
	if key.kind == text && (of.own(key.text) != nil || isRouter(of)) {
		return of.field(key.text)
	}
	m.compare(at, key, of)
	if isRouter(of) {
		return of.field(Hole)
	} else if len(of.keys) > 0 && of.fields[of.keys[0]].kind == class { // settings, by environment
		return of.fields[of.keys[0]]
	}
	return &value{from: of}
}

func (m *machine) literal(s *scope, n *syntax.Node) *value {
	v := &m.arguments(s, n.Args).value
	v.kind = object
	if n.Type != nil && n.Type.Kind != syntax.List {
		if t := m.eval(s, n.Type); t.kind == class {
			v.bases, m.instances[t] = []*value{t}, v
			for i, member := range t.node.Args[:min(len(t.node.Args), len(v.items))] {
				v.set(member.Label(), v.items[i])
			}
		} else {
			v.pkg, v.name = t.pkg, t.name
			m.commandLiteral(s.place(n), v)
		}
	}
	return v
}

func (m *machine) arguments(s *scope, nodes []*syntax.Node) *arguments {
	a := &arguments{}
	for _, n := range nodes {
		switch {
		case n.Kind == syntax.Spread:
			spread := m.eval(s, n.Of)
			for _, key := range spread.keys {
				a.set(key, spread.fields[key])
			}
			if len(spread.keys) == 0 {
				a.items = m.bounded(append(a.items, spread.elements()...))
			}
		case n.Kind == syntax.Each:
			a.items = m.bounded(append(a.items, m.eval(s, n).items...))
		case n.Key != "":
			a.set(n.Key, m.eval(s, n))
		default:
			a.items = append(a.items, m.eval(s, n))
		}
	}
	return a
}

// loop runs a body for each element that is known, or else once. It gives the body's values, as a comprehension does.
func (m *machine) loop(s *scope, n *syntax.Node) *value {
	over, results := m.eval(s, n.Args[0]), listOf()
	entries := entriesOf(over)
	if len(entries) == 0 {
		entries = []*value{listOf(&value{}, &value{from: over})}
	}
	for _, entry := range m.bounded(entries) {
		if m.steps < 0 {
			m.abandoned[s.file.Path] = true
			break
		}
		inner := s.inner()
		switch {
		case s.speaks(source.Go):
			m.assign(inner, n.Of, entry, true)
		case len(over.keys) > 0:
			m.assign(inner, n.Of, entry.items[0], true)
		default:
			m.assign(inner, n.Of, entry.items[1], true)
		}
		results.items = append(results.items, best(m.evalAll(inner, n.Args[1:])...))
	}
	return results
}

// entriesOf pairs each key with its value.
func entriesOf(v *value) (entries []*value) {
	if v.kind != object || len(v.bases) > 0 && v.bases[0].node != nil && v.bases[0].node.Type == nil { // a named list of Go's has a Type
		return nil
	}
	for _, item := range v.items {
		entries = append(entries, listOf(&value{}, item))
	}
	for _, key := range v.keys {
		entries = append(entries, listOf(textValue(key), v.fields[key]))
	}
	return entries
}
