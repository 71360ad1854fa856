package syntax

import (
	"slices"

	"github.com/proofloop/proofloop/internal/source"
)

// closure reads a function that is an expression, if one comes next.
func (p *parser) closure() *Node {
	switch {
	case p.python && p.take("lambda"):
		f := &Node{Kind: Func, Line: p.line}
		p.annotation(":")
		p.take(":")
		f.Args = []*Node{{Kind: Return, Args: []*Node{p.expression(0)}}}
		return f
	case p.python:
		return nil
	case p.take("function"):
		if p.take("*"); p.peek(0).Kind == source.Word {
			return p.function(p.next().Text)
		}
		return p.function("")
	}
	arrow := slices.IndexFunc(p.rest[:min(len(p.rest), 20)], func(n source.Node) bool { return n.Is("=>") })
	if arrow != 1 && (arrow < 1 || !p.peek(0).Is("(") || !p.peek(1).Is(":") || p.peek(arrow-1).Is("(")) {
		return nil
	}
	f := &Node{Kind: Func, Params: p.parameters(p.peek(0)), Line: p.line}
	if p.rest = p.rest[arrow+1:]; p.peek(0).Is("{") {
		f.Args = p.block(p.next().Items)
	} else {
		f.Args = []*Node{{Kind: Return, Args: []*Node{p.expression(0)}}}
	}
	return f
}

// function reads from the parameters to the end of the body.
func (p *parser) function(name string) *Node {
	f := &Node{Kind: Func, Text: name, Line: p.line}
	p.annotation("(")
	if f.Params = p.parameters(p.next()); p.take("->", ":") {
		f.Type = p.annotation("{")
	}
	for len(p.rest) > 0 && !p.peek(0).Is(",") && (!p.peek(0).Is("{") || p.peek(1).Is(">", "{", "|", "[")) { // those braces are a type's
		p.next()
	}
	f.Args = p.block(p.next().Items)
	return f
}

func (p *parser) parameters(group source.Node) (params []*Node) {
	if group.Kind == source.Word {
		return []*Node{{Kind: Assign, Of: named(group.Text), Declares: true}}
	}
	for _, item := range p.rejoined(group.Items) {
		inner := p.in(item)
		for inner.take("@") {
			inner.decorator()
		}
		inner.modifiers()
		params = append(params, inner.variable())
	}
	return params
}

func (p *parser) modifiers() {
	for p.peek(1).Kind == source.Word && p.take("public", "private", "protected", "readonly", "static", "override", "async", "get", "set") {
		continue
	}
}

// method reads one of a class or an object of JavaScript's, if one comes next.
func (p *parser) method() *Node {
	if p.modifiers(); p.peek(0).Kind == source.Word && p.peek(1).Is("(", "<") {
		return p.function(p.next().Text)
	}
	return nil
}

func (p *parser) class() *Node {
	class := &Node{Kind: Class, Line: p.line}
	if p.peek(0).Kind == source.Word && !p.peek(0).Is("extends") {
		class.Text = p.next().Text
	}
	if p.python && p.peek(0).Is("(") {
		class.Params = p.elements(p.next())
	} else if p.take("extends") {
		class.Params = []*Node{p.annotation("{")}
	}
	for len(p.rest) > 0 && !p.peek(0).Is("{") {
		p.next()
	}
	class.Args = p.statements(p.next().Items, func(member *parser) *Node {
		if p.python {
			return member.statement()
		} else if method := member.method(); method != nil {
			return method
		}
		return member.variable()
	})
	return class
}
