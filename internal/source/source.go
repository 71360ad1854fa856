// Package source reads Python, Go, JavaScript and Rust as nested lists of statements. That is enough
// to tell code from comments and strings, and an edit from a new layout, with one set of rules for
// all four.
//
// It is no parser, and refuses nothing: code that does not compile is for the checks to find.
package source

import (
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Language is one that can be read.
type Language string

// JavaScript stands for TypeScript too.
const (
	Python     Language = "python"
	Go         Language = "go"
	JavaScript Language = "javascript"
	Rust       Language = "rust"
)

var extensions = map[string]Language{
	".py": Python, ".pyi": Python, ".go": Go, ".rs": Rust,
	".js": JavaScript, ".jsx": JavaScript, ".cjs": JavaScript, ".mjs": JavaScript,
	".ts": JavaScript, ".tsx": JavaScript, ".cts": JavaScript, ".mts": JavaScript,
}

// LanguageOf is empty for a file that cannot be read.
func LanguageOf(name string) Language { return extensions[path.Ext(name)] }

// Kind is what a node is.
type Kind int

// The kinds from List on have items.
const (
	Word Kind = iota
	Number
	String
	Symbol
	List  // in brackets, with commas
	Block // in braces, or indented
)

// Node is a token, or all that stands between two brackets.
type Node struct {
	Kind Kind
	// Text is the value of a literal, however it was spelled, and the opening bracket of a group.
	Text  string
	Items []Item
	// Template is set on an f-string and on text in backticks, whose Text may have expressions in it.
	Template bool
}

// Item is a statement, with its decorators or attributes, or an element of a list.
type Item struct {
	Nodes      []Node
	Line       int
	Start, End int // in bytes
}

// Comment includes its markers.
type Comment struct {
	Text string
	Line int
}

// File is a source file.
type File struct {
	Language Language
	Items    []Item
	Comments []Comment
}

// Read reads a file in the language that its name says. A file in no such language has no items.
func Read(name string, content []byte) File {
	f := File{Language: LanguageOf(name)}
	if f.Language != "" {
		g := grouper{language: f.Language}
		g.tokens, f.Comments = lex(f.Language, string(content))
		f.Items = g.file()
	}
	return f
}

// Is reports whether the node is one of these words, symbols or groups.
func (n Node) Is(texts ...string) bool { return n.Kind != String && slices.Contains(texts, n.Text) }

// Literal reports whether the node is a number, a string or a truth value.
func (n Node) Literal() bool {
	return n.Kind == Number || n.Kind == String || n.Is("true", "false", "True", "False")
}

// Begins reports whether the item's first node is one of texts.
func (i Item) Begins(texts ...string) bool { return len(i.Nodes) > 0 && i.Nodes[0].Is(texts...) }

// Index is that of the item's own first node that is one of texts, or -1.
func (i Item) Index(texts ...string) int {
	return slices.IndexFunc(i.Nodes, func(n Node) bool { return n.Is(texts...) })
}

// Has reports whether one of texts is in the item, at any depth.
func (i Item) Has(texts ...string) bool {
	for n := range Leaves(i.Nodes) {
		if n.Is(texts...) {
			return true
		}
	}
	return false
}

// Leaves yields every token under nodes.
func Leaves(nodes []Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { leaves(nodes, yield) }
}

func leaves(nodes []Node, yield func(Node) bool) bool {
	for _, n := range nodes {
		if n.Kind < List && !yield(n) {
			return false
		}
		for _, item := range n.Items {
			if !leaves(item.Nodes, yield) {
				return false
			}
		}
	}
	return true
}

// Statements yields items, and every statement in a block under them.
func Statements(items []Item) iter.Seq[Item] {
	return func(yield func(Item) bool) { statements(items, true, yield) }
}

func statements(items []Item, inBlock bool, yield func(Item) bool) bool {
	for _, item := range items {
		if inBlock && !yield(item) {
			return false
		}
		for _, n := range item.Nodes {
			if !statements(n.Items, n.Kind == Block, yield) {
				return false
			}
		}
	}
	return true
}

// String is the item in one spelling for all layouts: a space only between words, strings in double
// quotes, and blocks in braces with semicolons.
func (i Item) String() string { return spell(i.Nodes, true, true) }

// Head is String with nothing in its blocks.
func (i Item) Head() string { return spell(i.Nodes, false, true) }

// Code is Head with nothing in its strings either.
func (i Item) Code() string { return spell(i.Nodes, false, false) }

var closers = map[string]string{"(": ")", "[": "]", "{": "}"}

func spell(nodes []Node, blocks, texts bool) string {
	var out strings.Builder
	var write func([]Node)
	write = func(nodes []Node) {
		for i, n := range nodes {
			switch {
			case n.Kind == String && texts:
				out.WriteString(strconv.Quote(n.Text))
			case n.Kind == String:
				out.WriteString(`""`)
			case n.Kind <= Number && i > 0 && nodes[i-1].Kind <= Number:
				out.WriteString(" " + n.Text)
			default:
				out.WriteString(n.Text)
			}
			if n.Kind < List {
				continue
			}
			for j, item := range n.Items {
				if n.Kind == Block && !blocks {
					break
				} else if j > 0 {
					out.WriteByte(",;"[n.Kind-List])
				}
				write(item.Nodes)
			}
			out.WriteString(closers[n.Text])
		}
	}
	write(nodes)
	return out.String()
}
