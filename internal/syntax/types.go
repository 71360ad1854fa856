package syntax

import (
	"slices"

	"github.com/proofloop/proofloop/internal/source"
)

// rejoined mends the items that were split at a comma of TypeScript's Map<K, V>.
func (p *parser) rejoined(items []source.Item) (whole []source.Item) {
	open := 0
	for _, item := range items {
		if last := len(whole) - 1; open > 0 && len(whole[last].Nodes) < 100 && item.Line == whole[last].Line && item.Index(">") >= 0 {
			whole[last].Nodes = slices.Concat(whole[last].Nodes, []source.Node{{Kind: source.Symbol, Text: ","}}, item.Nodes)
		} else {
			whole, open = append(whole, item), 0
		}
		for _, n := range item.Nodes {
			if n.Is("<") && !p.python {
				open++
			} else if n.Is(">") {
				open--
			}
		}
	}
	return whole
}

// typeArguments skips the <T> of a call or a function, if that is what comes next.
func (p *parser) typeArguments() bool {
	for i, open := 0, 0; i < 50 && p.peek(0).Is("<") && !p.peek(i).Is("", "&&", "||"); i++ {
		if p.peek(i).Is("<") {
			open++
		} else if p.peek(i).Is(">") {
			open--
		}
		if open == 0 {
			if !p.peek(i + 1).Is("(") {
				break
			}
			p.rest = p.rest[i+1:]
			return true
		}
	}
	return false
}

// annotation reads a type, and skips what is left of it before a value or one of ends.
func (p *parser) annotation(ends ...string) *Node {
	n := slices.IndexFunc(p.rest, func(n source.Node) bool { return n.Is("=") || n.Is(ends...) })
	if n < 0 {
		n = len(p.rest)
	}
	inner := p.in(source.Item{Nodes: p.rest[:n], Line: p.line})
	p.rest = p.rest[n:]
	if inner.depth > maxDepth {
		return &Node{}
	}
	return inner.postfix(inner.operand())
}
