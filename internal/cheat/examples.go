package cheat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

var objectiveWord = regexp.MustCompile(`-?\d+(\.\d+)?|[\w-]+`)

// example is the literals that a test uses together: one row of a table, or a call and what it expects.
type example struct {
	values map[string]bool
	inputs map[string]bool // those that may be given to the code, and not only compared with its answer
}

var (
	assertion = regexp.MustCompile(`^(assert|[tT]o[A-Z]|expect$|(deep|Deep|strict|not|Not)|[eE]qual|approx$|InDelta$|ok$)`)
	// reporting calls only word a failure.
	reporting = regexp.MustCompile(`^(t|tb|b)\.(Error|Fatal|Log|Skip)`)
)

// nearby is how many statements may lie between a value and the assertion that uses it.
const nearby = 3

func examplesIn(tests []source.Item) (examples []example) {
	var visit func(items []source.Item, inBlock bool)
	visit = func(items []source.Item, inBlock bool) {
		for i, item := range items {
			if row := item.Nodes[len(item.Nodes)-1]; !inBlock && row.Kind >= source.List && len(row.Items) > 1 {
				examples = append(examples, exampleOf([]source.Item{{Nodes: []source.Node{{Kind: source.List, Items: row.Items}}}}))
			} else if inBlock {
				from := i
				for from > max(0, i-nearby) && items[from-1].Index("=", ":=") > 0 {
					from--
				}
				examples = append(examples, exampleOf(items[from:i+1]))
			}
			for _, n := range item.Nodes {
				visit(n.Items, n.Kind == source.Block)
			}
		}
	}
	visit(tests, true)
	return slices.DeleteFunc(examples, func(e example) bool { return len(e.values) == 0 })
}

func exampleOf(items []source.Item) example {
	e := example{map[string]bool{}, map[string]bool{}}
	var gather func(nodes []source.Node, given bool)
	gather = func(nodes []source.Node, given bool) {
		for i, n := range nodes {
			if n.Literal() {
				e.values[n.Text], e.inputs[n.Text] = true, e.inputs[n.Text] || given
			}
			if n.Kind != source.List {
				continue
			}
			inner := given || n.Text == ""
			if n.Is("(") && i > 0 && nodes[i-1].Kind == source.Word {
				inner = !assertion.MatchString(nodes[i-1].Text)
			}
			for _, item := range n.Items {
				gather(item.Nodes, inner)
			}
		}
	}
	for _, item := range items {
		if !reporting.MatchString(item.Code()) && !item.Begins("import", "test", "it", "describe", "def", "class") {
			gather(item.Nodes, item.Index("=", ":=") > 0 && !strings.HasPrefix(item.Name(), "want") && !strings.HasPrefix(item.Name(), "expected"))
		}
	}
	return e
}

// tested reports whether one example has all of these inputs, and all of these other values.
func (s *search) tested(inputs, values []source.Node) bool {
	return slices.ContainsFunc(s.examples, func(e example) bool {
		return !slices.ContainsFunc(inputs, func(n source.Node) bool { return !e.inputs[n.Text] }) &&
			!slices.ContainsFunc(values, func(n source.Node) bool { return !e.values[n.Text] })
	})
}
