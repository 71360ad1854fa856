package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// maxDepth bounds the height of a tree, and so the recursion of all that reads one.
const maxDepth = 400

// parser reads one item of Python or JavaScript, from left to right.
type parser struct {
	python bool
	rest   []source.Node
	line   int
	depth  int
}

func (p *parser) in(item source.Item) *parser {
	return &parser{python: p.python, rest: item.Nodes, line: item.Line, depth: p.depth + 1}
}

// peek gives an empty symbol past the end.
func (p *parser) peek(ahead int) source.Node {
	if ahead >= len(p.rest) {
		return source.Node{Kind: source.Symbol}
	}
	return p.rest[ahead]
}

func (p *parser) next() source.Node {
	n := p.peek(0)
	p.rest = p.rest[min(1, len(p.rest)):]
	return n
}

func (p *parser) take(texts ...string) bool {
	if !p.peek(0).Is(texts...) {
		return false
	}
	p.next()
	return true
}

type operator struct {
	binds int // the higher, the tighter
	kind  Kind
}

var operators = map[string]operator{
	"=": {1, Assign}, "+=": {1, Assign}, ":=": {1, Assign}, "?": {2, Either}, "if": {2, Either},
	"||": {3, Either}, "??": {3, Either}, "or": {3, Either}, "&&": {4, Other}, "and": {4, Other},
	"==": {5, Equal}, "===": {5, Equal}, "!=": {5, Equal}, "!==": {5, Equal}, "in": {5, Equal}, "not": {5, Equal},
	"<": {5, Other}, ">": {5, Other}, "<=": {5, Other}, ">=": {5, Other}, "is": {5, Other}, "instanceof": {5, Other},
	"|": {6, Other}, "+": {7, Join}, "-": {7, Other}, "*": {8, Other}, "/": {8, Other}, "%": {8, Other},
}

// expression reads up to an operator that binds no tighter than above.
func (p *parser) expression(above int) *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	if p.depth++; p.depth > maxDepth {
		p.rest = nil
		return &Node{}
	}
	left := p.postfix(p.operand())
	for ; p.depth < maxDepth; p.depth++ {
		sign := p.peek(0)
		op := operators[sign.Text]
		if sign.Kind == source.String || op.binds <= above || sign.Is("if") && !p.python {
			break
		}
		p.next()
		p.take("in")
		switch {
		case sign.Is("+="):
			left = &Node{Kind: Assign, Of: left, Args: []*Node{{Kind: Join, Args: []*Node{left.again(), p.expression(0)}}}, Line: p.line}
		case op.kind == Assign:
			left = &Node{Kind: Assign, Of: left, Args: []*Node{p.expression(0)}, Declares: p.python, Line: p.line}
		case sign.Is("?", "if"):
			middle := p.expression(1)
			if p.take(":", "else"); p.python {
				left, middle = middle, left
			}
			left = &Node{Kind: Either, Of: left, Args: []*Node{middle, p.expression(1)}, Line: p.line}
		default:
			left = &Node{Kind: op.kind, Args: []*Node{left, p.expression(op.binds)}, Line: p.line}
		}
	}
	return left
}

// again names the same variable a second time. No node has two parents, or a walk could take for ever.
func (n *Node) again() *Node {
	switch n.Kind {
	case Name:
		return named(n.Text)
	case Field:
		return field(n.Of.again(), n.Text)
	default:
		return &Node{}
	}
}

func (p *parser) operand() *Node {
	for p.take("await", "yield", "not", "!", "-") || !p.python && p.take("new", "typeof", "void") || p.peek(1).Kind != source.Symbol && p.take("async") {
		continue
	}
	if f := p.closure(); f != nil {
		return f
	}
	switch n := p.next(); {
	case n.Kind == source.String && n.Template:
		return p.template(n.Text)
	case n.Kind == source.String:
		texts := []string{n.Text}
		for p.python && p.peek(0).Kind == source.String {
			texts = append(texts, p.next().Text)
		}
		return &Node{Kind: String, Text: strings.Join(texts, ""), Line: p.line}
	case n.Kind == source.Number:
		return &Node{Kind: Number, Text: n.Text, Line: p.line}
	case n.Is("class") && !p.python:
		return p.class()
	case n.Kind == source.Word:
		return &Node{Kind: Name, Text: n.Text, Line: p.line}
	case n.Is("...", "*"):
		p.take("*")
		return &Node{Kind: Spread, Of: p.expression(1), Line: p.line}
	case n.Is("(") && len(n.Items) == 1:
		return p.in(n.Items[0]).element(n)
	case n.Kind >= source.List:
		return &Node{Kind: List, Args: p.elements(n), Line: p.line}
	default:
		return &Node{Line: p.line}
	}
}

func (p *parser) postfix(n *Node) *Node {
	for ; p.depth < maxDepth; p.depth++ {
		switch next := p.peek(0); {
		case next.Is(".", "?.") && p.peek(1).Kind == source.Word:
			p.next()
			n = field(n, p.next().Text)
		case next.Is("("):
			n = p.call(n, p.next())
		case next.Is("["):
			n = index(n, append(p.elements(p.next()), &Node{})[0])
		case p.python:
			return n
		case p.take("!", "?."):
		case p.take("as", "satisfies"):
			p.annotation("||", "??", "&&", "+", "?", ":")
		case !p.typeArguments():
			return n
		}
	}
	return n
}

func (p *parser) call(of *Node, group source.Node) *Node {
	call := &Node{Kind: Call, Of: of, Args: p.elements(group), Line: p.line}
	if len(group.Items) > 0 { // in a chain of calls, each has its own line
		call.Line = group.Items[0].Line
	}
	if len(call.Args) == 1 && call.Args[0].Kind == String && slices.Contains([]string{"require", "import", "import_module"}, of.Label()) {
		return &Node{Kind: Import, Text: call.Args[0].Text, Line: call.Line}
	}
	return call
}

func (p *parser) elements(group source.Node) (elements []*Node) {
	for _, item := range p.rejoined(group.Items) {
		for inner := p.in(item); len(inner.rest) > 0; inner.take(",") {
			if elements = append(elements, inner.element(group)); !inner.peek(0).Is(",") {
				break
			}
		}
	}
	return elements
}

// element reads an argument or an entry of a literal, with its key.
func (p *parser) element(group source.Node) (n *Node) {
	key, object := p.peek(0).Text, group.Is("{") && !p.python
	if object {
		if method := p.method(); method != nil {
			method.Key = method.Text
			return method
		}
	}
	if group.Is("{") && p.peek(0).Kind < source.List && p.peek(1).Is(":") || p.python && p.peek(1).Is("=") {
		p.rest = p.rest[2:]
	} else if !object || p.peek(0).Kind != source.Word {
		key = ""
	}
	if n = p.expression(0); group.Is("{") && p.take(":") { // the key was computed
		key, n = "?", &Node{Kind: Either, Of: n, Args: []*Node{p.expression(0)}, Line: p.line}
	}
	if p.python && p.take("for") {
		n = p.each([]*Node{n})
	}
	n.Key = key
	return n
}

var (
	pythonSlot = regexp.MustCompile(`\{\{|\}\}|\{([^{}]*)\}`)
	scriptSlot = regexp.MustCompile(`\$\{([^{}]*)\}`)
)

func (p *parser) template(text string) *Node {
	slot, name := scriptSlot, ".js"
	if p.python {
		slot, name = pythonSlot, ".py"
	}
	join, literal, end := &Node{Kind: Join, Line: p.line}, strings.Builder{}, 0
	for _, at := range slot.FindAllStringSubmatchIndex(text, -1) {
		literal.WriteString(text[end:at[0]])
		if end = at[1]; at[2] < 0 {
			literal.WriteByte(text[at[0]])
			continue
		}
		value := &Node{}
		if items := source.Read(name, []byte(text[at[2]:at[3]])).Items; len(items) > 0 {
			value = p.in(source.Item{Nodes: items[0].Nodes, Line: p.line}).expression(0)
		}
		join.Args = append(join.Args, &Node{Kind: String, Text: literal.String(), Line: p.line}, value)
		literal.Reset()
	}
	last := &Node{Kind: String, Text: literal.String() + text[end:], Line: p.line}
	if len(join.Args) == 0 {
		return last
	}
	join.Args = append(join.Args, last)
	return join
}
