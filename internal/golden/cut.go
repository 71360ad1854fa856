package golden

import (
	"slices"
	"strings"
)

// list is a text cut into items, with a gap between each two.
type list struct{ items, gaps []string }

func (l list) String() string {
	var b strings.Builder
	for i, gap := range l.gaps {
		b.WriteString(l.items[i])
		b.WriteString(gap)
	}
	return b.String() + l.items[len(l.gaps)]
}

// cutter is a way to cut a text.
type cutter int

const (
	byLines    cutter = iota
	byFields          // at commas and semicolons
	byWords           // at those, and at blanks
	byBrackets        // at the outermost brackets and quotes
	bySigns           // at all that is not a value
)

// lists reports whether the items may be of one kind, and so may come in any order.
func (c cutter) lists() bool { return c <= byWords }

func (c cutter) cut(s string) (l list) {
	if c == byLines {
		items := strings.Split(s, "\n")
		return list{items, slices.Repeat([]string{"\n"}, len(items)-1)}
	}
	var (
		n        nesting
		from, to int // the item that is being read, without the blanks that may come after it
		at       int
		parted   bool // a gap has begun at to
		last     string
	)
	for _, token := range tokens(s) {
		switch outside, edge := n.step(token); {
		case c.separates(token, outside, edge):
			parted = true
		case isBlank(token):
		case parted, c == bySigns && isWord(last): // as where a zone follows a time
			l.items, l.gaps = append(l.items, s[from:to]), append(l.gaps, s[to:at])
			from, to, parted = at, at+len(token), false
		default:
			to = at + len(token)
		}
		at, last = at+len(token), token
	}
	if parted {
		l.items, l.gaps, from = append(l.items, s[from:to]), append(l.gaps, s[to:]), len(s)
	}
	l.items = append(l.items, s[from:])
	return l
}

func (c cutter) separates(token string, outside, edge bool) bool {
	switch c {
	case byFields:
		return outside && (token == "," || token == ";")
	case byWords:
		return outside && (token == "," || token == ";" || isBlank(token))
	case byBrackets:
		return edge
	default:
		return !isWord(token)
	}
}

// nesting follows brackets and double quotes.
type nesting struct {
	depth  int
	quoted bool
}

// step reports whether a token is outside them all, or is itself one of the outermost.
func (n *nesting) step(token string) (outside, edge bool) {
	before := n.depth
	switch {
	case token == `"` && n.quoted:
		n.depth, n.quoted = n.depth-1, false
	case token == `"`:
		n.depth, n.quoted = n.depth+1, true
	case n.quoted:
	case token == "(", token == "[", token == "{":
		n.depth++
	case token == ")", token == "]", token == "}":
		n.depth = max(0, n.depth-1)
	}
	return before+n.depth == 0, before+n.depth == 1
}

// cutAlike cuts each text, and reports whether they all came apart at the same gaps, padding aside.
func cutAlike(c cutter, texts []string) (lists []list, ok bool) {
	for _, text := range texts {
		l := c.cut(text)
		if lists = append(lists, l); len(l.gaps) == 0 || !slices.EqualFunc(l.gaps, lists[0].gaps, sameButForPadding) {
			return nil, false
		}
	}
	return lists, true
}

func sameButForPadding(a, b string) bool { return a == b || unpadded(a) == unpadded(b) }

func unpadded(gap string) string {
	for strings.Contains(gap, "  ") {
		gap = strings.ReplaceAll(gap, "  ", " ")
	}
	return gap
}
