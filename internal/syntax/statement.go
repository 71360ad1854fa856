package syntax

import (
	"cmp"

	"github.com/proofloop/proofloop/internal/source"
)

func (p *parser) block(items []source.Item) []*Node { return p.statements(items, (*parser).statement) }

// statements reads all that is in items, and gives each decorator to what follows it.
func (p *parser) statements(items []source.Item, read func(*parser) *Node) (body []*Node) {
	if p.depth > maxDepth {
		return nil
	}
	var decorators []*Node
	for _, item := range p.rejoined(items) {
		for inner := p.in(item); len(inner.rest) > 0; {
			if inner.take("@") {
				decorators = append(decorators, inner.decorator())
				continue
			}
			n := read(inner)
			n.Line = cmp.Or(n.Line, item.Line)
			for _, statement := range flat([]*Node{n}) {
				statement.Decorators, decorators = decorators, nil
				body = append(body, statement)
			}
		}
	}
	return body
}

func (p *parser) decorator() *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	return p.postfix(&Node{Kind: Name, Text: p.next().Text, Line: p.line})
}

func (p *parser) statement() *Node {
	switch {
	case p.take("return"):
		return &Node{Kind: Return, Args: []*Node{p.expression(0)}}
	case p.python:
		return p.pythonStatement()
	default:
		return p.scriptStatement()
	}
}

// cases makes each arm of a switch a comparison with its subject.
func cases(subject *Node, body []*Node) *Node {
	const variable = "the subject"
	for _, arm := range body {
		if arm.Kind == If {
			arm.Of = &Node{Kind: Equal, Args: []*Node{named(variable), arm.Of}, Line: arm.Line}
		}
	}
	return &Node{Args: append([]*Node{declare(named(variable), subject, subject.Line)}, body...)}
}

func (p *parser) scriptStatement() *Node {
	if p.depth++; p.depth > maxDepth {
		p.rest = nil
	}
	defer func() { p.depth-- }()
	switch first, second := p.peek(0), p.peek(1); {
	case first.Is("import") && !second.Is("(", "."):
		return p.scriptImport()
	case second.Kind != source.Symbol && p.take("declare", "abstract"), p.take("else", "try", "finally", "do"):
		return p.scriptStatement()
	case p.take("export"):
		return p.export()
	case p.take("const", "let", "var"):
		group := &Node{Args: []*Node{p.variable()}}
		for p.take(",") {
			group.Args = append(group.Args, p.variable())
		}
		return group
	case second.Kind == source.Word && p.take("interface", "enum", "type"):
		return p.class()
	case second.Is("(") && p.take("if", "while", "catch"):
		return &Node{Kind: If, Of: p.operand(), Args: flat([]*Node{p.scriptStatement()})}
	case second.Is("(") && p.take("switch"):
		return cases(p.operand(), p.block(p.next().Items))
	case p.take("case"):
		arm := &Node{Kind: If, Of: p.expression(operators["?"].binds), Line: p.line}
		p.take(":")
		return arm
	case second.Is("(") && len(second.Items) == 1 && p.take("for"):
		head := p.in(p.next().Items[0])
		head.take("const", "let", "var")
		target := head.operand()
		head.take("of", "in")
		return &Node{Kind: Each, Of: target, Args: []*Node{head.expression(0), p.scriptStatement()}}
	case first.Is("{"):
		return &Node{Kind: If, Of: &Node{}, Args: p.block(p.next().Items)}
	default:
		return p.expression(0)
	}
}

// variable reads a name or a pattern, with any type and value.
func (p *parser) variable() *Node {
	n := &Node{Kind: Assign, Declares: true, Line: p.line}
	if spread := p.take("...", "*"); spread {
		p.take("*")
		n.Of = &Node{Kind: Spread, Of: named(p.next().Text)}
	} else if p.peek(0).Kind >= source.List {
		n.Of = &Node{Kind: List, Args: p.elements(p.next())}
	} else {
		n.Of = named(p.next().Text)
	}
	if p.take("?", "!"); p.take(":") {
		n.Type = p.annotation()
	}
	if p.take("=") {
		n.Args = []*Node{p.expression(0)}
	}
	return n
}
