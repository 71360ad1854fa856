package syntax

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// Everything is the variable that is assigned a module whose names are all imported.
const Everything = "*"

// alias is one name of an import or an export, and what it is known by afterwards.
type alias struct{ name, as string }

func aliases(nodes []source.Node) (all []alias) {
	words := slices.DeleteFunc(slices.Collect(source.Leaves(nodes)), func(n source.Node) bool { return n.Is(",", "type") })
	for i := 0; i < len(words); i++ {
		a := alias{words[i].Text, words[i].Text}
		if i+2 < len(words) && words[i+1].Is("as") {
			a.as, i = words[i+2].Text, i+2
		}
		all = append(all, a)
	}
	return all
}

// imported assigns each of the names from a module.
func (p *parser) imported(module string, names []alias) *Node {
	group := &Node{}
	for _, a := range names {
		value := &Node{Kind: Import, Text: module, Line: p.line}
		if a.name != Everything {
			value = field(value, a.name)
		}
		group.Args = append(group.Args, declare(named(a.as), value, p.line))
	}
	return group
}

func (p *parser) pythonImport() *Node {
	defer func() { p.rest = nil }()
	if p.take("from") {
		module := p.dotted()
		p.take("import")
		return p.imported(module, aliases(p.rest))
	}
	group := &Node{}
	for p.take("import", ",") {
		module := p.dotted()
		name, _, _ := strings.Cut(module, ".")
		if p.take("as") {
			name = p.next().Text
		} else {
			module = name
		}
		group.Args = append(group.Args, p.imported(module, []alias{{Everything, name}}))
	}
	return group
}

func (p *parser) scriptImport() *Node {
	p.take("import")
	if p.take("type"); p.peek(1).Is("=") {
		return p.variable()
	}
	var names []alias
	if p.peek(0).Kind == source.Word {
		names = []alias{{"default", p.next().Text}}
	}
	return p.from(names)
}

// from reads the rest of an import or an export, which names no module if the names are the file's own.
func (p *parser) from(names []alias) *Node {
	defer func() { p.rest = nil }()
	if at := slices.IndexFunc(p.rest, func(n source.Node) bool { return n.Kind == source.String }); at >= 0 {
		return p.imported(p.rest[at].Text, append(names, aliases(p.rest[:max(0, at-1)])...))
	}
	group := &Node{}
	for _, a := range aliases(p.rest) {
		group.Args = append(group.Args, declare(named(a.as), named(a.name), p.line))
	}
	return group
}

func (p *parser) export() (n *Node) {
	switch {
	case p.take("default", "="):
		n = declare(named("default"), p.expression(0), p.line)
		if value := n.Value(); value.Kind == Class || value.Kind == Func && value.Text != "" {
			n = &Node{Args: []*Node{value, declare(named("default"), named(value.Text), p.line)}}
		}
	case p.peek(0).Is("{", Everything), p.peek(1).Is("{"):
		n = p.from(nil)
	default:
		n = p.scriptStatement()
	}
	for _, statement := range flat([]*Node{n}) {
		statement.Exported = true
	}
	return n
}

// dotted reads the name of a module of Python's.
func (p *parser) dotted() string {
	var name strings.Builder
	for len(p.rest) > 0 && !p.peek(0).Is("import", "as", ",") {
		name.WriteString(p.next().Text)
	}
	return name.String()
}
