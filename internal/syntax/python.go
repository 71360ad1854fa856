package syntax

import (
	"slices"

	"github.com/proofloop/proofloop/internal/source"
)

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
	switch {
	case p.take(":"): // as in self.name: str = name
		return &Node{Kind: Assign, Of: target, Type: p.annotation(), Args: p.values(), Line: p.line}
	case p.peek(0).Is("="):
		return &Node{Kind: Assign, Of: target, Args: p.values(), Declares: true, Line: p.line}
	case p.take("+="):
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
