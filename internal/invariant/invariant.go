// Package invariant finds two things that no spec should have to forbid: a password that is stored in
// plain text, and money in a float.
//
// Both go by names, so both are narrow: what might well be innocent is left alone.
package invariant

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/surface"
	"github.com/proofloop/proofloop/internal/syntax"
)

// Breach is one place where an invariant does not hold.
type Breach struct {
	surface.Place
	Says    string // the same for the same breach on another line
	Remedy  string
	Certain bool
}

// Find reads a tree, whose code is in files.
func Find(t surface.Tree, files []syntax.File) []Breach {
	columns := columnsOf(t, files)
	breaches := slices.Concat(plainPasswords(files, columns), floatMoney(files, columns))
	slices.SortStableFunc(breaches, func(a, b Breach) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return slices.Compact(breaches)
}

var wordBreak = regexp.MustCompile(`([a-z\d])([A-Z])`)

// snake is a name in lower case, with an underscore between words.
func snake(name string) string {
	return strings.Trim(strings.ToLower(strings.ReplaceAll(wordBreak.ReplaceAllString(name, "${1}_$2"), "-", "_")), "_")
}

// spell is a chain of names, as in db.session.add.
func spell(n *syntax.Node) string {
	switch {
	case n == nil:
		return ""
	case n.Kind == syntax.Name:
		return n.Text
	case n.Kind == syntax.Field:
		return spell(n.Of) + "." + n.Text
	case n.Kind == syntax.Call && len(n.Args) == 1 && n.Args[0].Kind == syntax.String: // db.collection("users")
		return spell(n.Of) + "." + n.Args[0].Text
	case n.Kind == syntax.Call, n.Kind == syntax.Index:
		return spell(n.Of)
	default:
		return ""
	}
}

// functions are those of a file, each after the one that it is in, and first one for the statements at its top.
func functions(file syntax.File) (all []function) {
	var visit func(outer int, nodes ...*syntax.Node)
	visit = func(outer int, nodes ...*syntax.Node) {
		for _, n := range nodes {
			if n != nil && n.Kind == syntax.Func {
				all = append(all, function{n, outer})
				visit(len(all)-1, n.Args...)
			} else if n != nil {
				visit(outer, n.Of)
				visit(outer, n.Args...)
			}
		}
	}
	visit(-1, &syntax.Node{Kind: syntax.Func, Args: file.Body})
	return all
}

type function struct {
	*syntax.Node
	outer int // the index of the one that it is in
}

// own yields what is in a function and in none inside it, each part before its whole, as it would run.
func own(f function) iter.Seq[*syntax.Node] {
	return func(yield func(*syntax.Node) bool) {
		var visit func(nodes ...*syntax.Node) bool
		visit = func(nodes ...*syntax.Node) bool {
			for _, n := range nodes {
				if n != nil && n.Kind != syntax.Func && n.Kind != syntax.Class && (!visit(n.Of) || !visit(n.Args...) || !yield(n)) {
					return false
				}
			}
			return true
		}
		_ = visit(f.Params...) && visit(f.Args...)
	}
}
