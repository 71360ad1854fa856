package source

import "slices"

// maxDepth bounds recursion. A bracket that is nested deeper is a symbol like any other.
const maxDepth = 100

// grouper nests tokens by their brackets, and in Python by their indentation.
type grouper struct {
	language Language
	tokens   []token
	depth    int
}

func (g *grouper) file() []Item {
	tokens, _ := g.until("")
	if g.language == Python {
		items, _ := indented(split(tokens, func(_ []token, next token) bool { return next.first }), -1)
		return items
	}
	return g.block(tokens, false)
}

// until takes the tokens before a closing bracket, with each inner group as one.
func (g *grouper) until(closer string) (taken []token, end int) {
	for len(g.tokens) > 0 {
		t := g.tokens[0]
		g.tokens, end = g.tokens[1:], t.end
		if t.Is(closer) {
			break
		}
		if t.Is("(", "[", "{") && g.depth < maxDepth {
			var inner []token
			g.depth++
			inner, t.end = g.until(closers[t.Text])
			g.depth--
			t.Kind, t.Items = g.group(t, inner, taken)
			t.end = max(t.end, end)
		}
		taken = append(taken, t)
	}
	return taken, end
}

func (g *grouper) group(opener token, inner, before []token) (Kind, []Item) {
	switch {
	case opener.Is("{") && g.language != Python && !isLiteral(inner, before):
		return Block, g.block(inner, true)
	case opener.Is("(") && g.language == Go && len(before) > 0 && before[len(before)-1].Is("const", "var", "type", "import"):
		return List, g.block(inner, true)
	default:
		return List, items(split(inner, func(_ []token, next token) bool { return next.Is(",") }, ","))
	}
}

// isLiteral tells the braces of a map, a struct or a table from those of a block.
func isLiteral(inner, before []token) bool {
	if slices.ContainsFunc(inner, func(t token) bool { return t.Is(";", "=", ":=", "return", "case", "func", "for") }) &&
		!slices.ContainsFunc(inner[1:min(2, len(inner))], func(t token) bool { return t.Is(":") }) {
		return false
	}
	if len(before) == 0 || before[len(before)-1].Is(",", "=", ":", "return") {
		return true
	}
	return slices.ContainsFunc(inner, func(t token) bool { return t.Is(",") }) && !slices.ContainsFunc(inner, func(t token) bool { return t.Is("=>") })
}

// block splits the statements of a language with braces.
func (g *grouper) block(tokens []token, nested bool) []Item {
	return items(split(tokens, func(open []token, next token) bool {
		last := open[len(open)-1]
		switch {
		case next.Is(";"):
			return g.language != Go || !open[0].Is("if", "for", "switch", "else")
		case g.language == Rust && last.Is(",") && slices.ContainsFunc(open[:min(len(open), 50)], func(t token) bool { return t.Is("=>") }):
			return true // an arm of a match
		case !next.first:
			return g.language == Rust && last.Kind == Block && next.Is("#", "fn", "mod", "pub", "impl")
		case last.Is(","):
			return nested
		case last.Kind == Symbol && !last.Is("++", "--", "?", ">", "*", ":"), next.Is("{", "else", "where", "catch", "finally"),
			next.Kind == Symbol && !next.Is("#", "@", "*", "&", "!", "-", "++", "--", "<"),
			len(open) == 2 && open[0].Is("if", "while", "for") && last.Is("("):
			return false
		default:
			return !isAttribute(open)
		}
	}, ";"))
}

// isAttribute reports whether tokens are only Rust attributes, which belong to what follows.
func isAttribute(tokens []token) bool {
	return tokens[0].Is("#") && !slices.ContainsFunc(tokens, func(t token) bool { return !t.Is("#", "[") })
}

// split cuts tokens before each one that ends what is open. Separators are left out.
func split(tokens []token, ends func(open []token, next token) bool, separators ...string) (parts [][]token) {
	start := 0
	for i, t := range tokens {
		if i > start && !ends(tokens[start:i], t) {
			continue
		}
		if i > start {
			parts, start = append(parts, tokens[start:i:i]), i
		}
		if t.Is(separators...) {
			start = i + 1
		}
	}
	if start < len(tokens) {
		parts = append(parts, tokens[start:])
	}
	return parts
}

func items(parts [][]token) []Item {
	all := make([]Item, len(parts))
	for i, part := range parts {
		all[i] = Item{Line: part[0].line, Start: part[0].start, End: part[len(part)-1].end}
		for j, t := range part {
			if j < len(part)-1 || !t.Is(",") {
				all[i].Nodes = append(all[i].Nodes, t.Node)
			}
		}
		if len(all[i].Nodes) == 0 {
			all[i].Nodes = []Node{part[0].Node}
		}
	}
	return all
}

// indented takes Python's lines for as long as they are deeper than outer.
func indented(lines [][]token, outer int) (block []Item, rest [][]token) {
	var decorators []token
	for len(lines) > 0 && lines[0][0].indent > outer {
		line := lines[0]
		lines = lines[1:]
		colon := slices.IndexFunc(line, func(t token) bool { return t.Is(":") })
		switch {
		case line[0].Is("@"):
			decorators = append(decorators, line...)
		case colon < 0 || !line[0].Is("if", "elif", "else", "for", "while", "with", "try", "except", "finally", "def", "class", "async", "match", "case"):
			block = append(block, simple(line)...)
		default:
			body := simple(line[colon+1:])
			if len(body) == 0 {
				body, lines = indented(lines, line[0].indent)
			}
			group := token{Node: Node{Kind: Block, Text: "{", Items: body}, end: line[colon].end}
			if len(body) > 0 {
				group.end = body[len(body)-1].End
			}
			block, decorators = append(block, items([][]token{slices.Concat(decorators, line[:colon], []token{group})})...), nil
		}
	}
	return block, lines
}

// simple splits a line of Python at its semicolons.
func simple(line []token) []Item {
	return items(split(line, func(_ []token, next token) bool { return next.Is(";") }, ";"))
}
