package syntax

import (
	"cmp"
	"slices"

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

func (p *parser) pythonStatement() *Node {
	if last := p.rest[len(p.rest)-1]; last.Kind == source.Block {
		p.take("async")
		if p.take("def") {
			return p.function(p.next().Text)
		} else if p.take("class") {
			return p.class()
		}
		keyword := p.next()
		head := p.in(source.Item{Nodes: p.rest[:max(0, len(p.rest)-1)], Line: p.line})
		switch p.rest = nil; {
		case keyword.Is("for"):
			return head.each(p.block(last.Items))
		case keyword.Is("match"):
			return cases(head.expression(0), p.block(last.Items))
		case keyword.Is("if", "elif", "case"):
			return &Node{Kind: If, Of: head.expression(0), Args: p.block(last.Items)}
		}
		subject := head.expression(0)
		if head.take("as") {
			subject = declare(named(head.next().Text), subject, p.line)
		}
		return &Node{Args: append([]*Node{subject}, p.block(last.Items)...)}
	}
	switch {
	case p.peek(0).Is("import", "from"):
		return p.pythonImport()
	case p.peek(1).Is(":"):
		return p.variable()
	}
	target := p.tuple()
	if p.take(":") { // as in self.name: str = name
		return &Node{Kind: Assign, Of: target, Type: p.annotation(), Args: p.values(), Line: p.line}
	} else if p.peek(0).Is("=") {
		return &Node{Kind: Assign, Of: target, Args: p.values(), Declares: true, Line: p.line}
	} else if p.take("+=") {
		return declare(target, &Node{Kind: Join, Args: []*Node{target.again(), p.tuple()}}, p.line)
	}
	return target
}

// tuple reads one expression of Python's, or several with commas and no brackets.
func (p *parser) tuple() *Node {
	list := &Node{Kind: List, Args: []*Node{p.expression(1)}, Line: p.line}
	if !p.peek(0).Is(",") {
		return list.Args[0]
	}
	for p.take(",") {
		list.Args = append(list.Args, p.expression(1))
	}
	return list
}

// values reads what follows an equals sign, if one comes next. Of a = b = c it gives b = c.
func (p *parser) values() []*Node {
	if !p.take("=") {
		return nil
	} else if slices.ContainsFunc(p.rest, func(n source.Node) bool { return n.Is("=") }) {
		return []*Node{p.expression(0)}
	}
	return []*Node{p.tuple()}
}

// each reads the head of a loop of Python's.
func (p *parser) each(body []*Node) *Node {
	target := p.expression(operators["in"].binds)
	if p.peek(0).Is(",") {
		for target = (&Node{Kind: List, Args: []*Node{target}}); p.take(","); {
			target.Args = append(target.Args, p.expression(operators["in"].binds))
		}
	}
	p.take("in")
	return &Node{Kind: Each, Of: target, Args: append([]*Node{p.expression(operators["if"].binds)}, body...), Line: p.line}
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
