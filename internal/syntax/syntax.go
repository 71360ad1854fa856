// Package syntax gives Go, Python and JavaScript one small tree of expressions, so that a rule about
// calls, assignments and literals is written once for all three.
//
// It keeps what says where a value goes, and little of control flow. Like package source it refuses
// nothing: what it cannot make out becomes Other, with the parts that it could.
package syntax

import (
	"iter"
	"slices"

	"github.com/proofloop/proofloop/internal/source"
)

// Kind is what a node is, and says what its fields mean.
type Kind int

// The kinds.
const (
	Other  Kind = iota // Args, for their effects
	Name               // Text
	String             // Text
	Number             // Text
	Join               // Args, one after another: a sum or a template
	Either             // one of Args, as Of may choose
	Equal              // two Args are compared, or the first is looked for in the second
	Field              // Of.Text, or Of["Text"]
	Index              // Of[Args[0]]
	Call               // Of(Args); a keyword is an argument's Key
	List               // Args, which in a map or a struct have Keys; in Go, of a Type
	Spread             // the elements of Of
	Import             // the module Text
	Func               // Text(Params) Type, with Args for a body; Of is a Go method's receiver
	Class              // Text(Params), where those are its bases, with Args for a body
	Assign             // Of Type = Args[0], if it has a value; a parameter is one too
	Return             // Args
	If                 // Of, then Args
	Each               // for Of in Args[0], the other Args
)

// Node is an expression or a statement.
type Node struct {
	Kind       Kind
	Text, Key  string
	Of, Type   *Node
	Args       []*Node
	Params     []*Node
	Decorators []*Node
	Line       int
	Declares   bool // an Assign makes a new variable
	Exported   bool // with JavaScript's keyword
}

// File is the statements of a source file.
type File struct {
	Path     string
	Language source.Language
	Body     []*Node
}

// Reads reports whether a file is in one of the three languages.
func Reads(name string) bool {
	return slices.Contains([]source.Language{source.Go, source.Python, source.JavaScript}, source.LanguageOf(name))
}

// Parse reads a file in the language that its name says.
func Parse(name, text string) File {
	f := File{Path: name, Language: source.LanguageOf(name)}
	if f.Language == source.Go {
		f.Body = parseGo(text)
	} else if Reads(name) {
		p := parser{python: f.Language == source.Python}
		f.Body = p.block(source.Read(name, []byte(text)).Items)
	}
	return f
}

// Walk yields nodes and all that is under them, each before its parts.
func Walk(nodes ...*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { walk(nodes, yield) }
}

func walk(nodes []*Node, yield func(*Node) bool) bool {
	for _, n := range nodes {
		more := n == nil || yield(n) && walk(n.Decorators, yield) && walk([]*Node{n.Of, n.Type}, yield) && walk(n.Params, yield) && walk(n.Args, yield)
		if !more {
			return false
		}
	}
	return true
}

// Label is the last name in an expression: c in a.b.c(), and in an assignment to that. It may have none.
func (n *Node) Label() string {
	switch {
	case n == nil:
		return ""
	case n.Kind == Name, n.Kind == Field, n.Kind == Func, n.Kind == Class:
		return n.Text
	case n.Kind == Call, n.Kind == Index, n.Kind == Assign:
		return n.Of.Label()
	default:
		return ""
	}
}

// Value is what an assignment gives, or nil.
func (n *Node) Value() *Node {
	if n.Kind != Assign || len(n.Args) == 0 {
		return nil
	}
	return n.Args[0]
}

func named(text string) *Node { return &Node{Kind: Name, Text: text} }

func field(of *Node, name string) *Node { return &Node{Kind: Field, Of: of, Text: name, Line: of.Line} }

func index(of, key *Node) *Node {
	if key.Kind == String {
		return field(of, key.Text)
	}
	return &Node{Kind: Index, Of: of, Args: []*Node{key}, Line: of.Line}
}

func declare(target, value *Node, line int) *Node {
	return &Node{Kind: Assign, Of: target, Args: []*Node{value}, Declares: true, Line: line}
}
