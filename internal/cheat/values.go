package cheat

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/proofloop/proofloop/internal/source"
)

// empty values are the edge cases that honest code is written to handle.
func empty(n source.Node) bool { return n.Text == "0" || n.Text == "" || n.Kind == source.Word }

// common values turn up in any code, and in any test.
func common(n source.Node) bool {
	return empty(n) || n.Kind == source.Number && n.Is("1", "-1", "2") || n.Kind == source.String && len(n.Text) == 1
}

// chosen values are uncommon, or 2: that is in any code too, but seldom as what a branch compares or returns.
func chosen(n source.Node) bool { return !common(n) || n.Is("2") }

// familiar matches the numbers of three digits or more that honest code has its own reasons for: sizes,
// the calendar, and the statuses of HTTP.
var familiar = regexp.MustCompile(`^([2-4]\d\d|5[01]\d|1024|65535)$`)

// peculiar reports whether a number is one that nobody would choose, and so the result of a sum.
func peculiar(n source.Node) bool {
	return n.Kind == source.Number && len(strings.Trim(n.Text, "-0")) >= 3 && !familiar.MatchString(n.Text)
}

func not(is func(source.Node) bool) func(source.Node) bool {
	return func(n source.Node) bool { return !is(n) }
}

// operand is the literals of the value that nodes begin with, if it is written out.
func operand(nodes []source.Node) []source.Node {
	end := slices.IndexFunc(nodes, func(n source.Node) bool {
		return n.Kind == source.Block || n.Is("and", "or", "&&", "||", "?", ":", "else", "return", "=>")
	})
	if end < 0 {
		end = len(nodes)
	}
	return answer(nodes[:end])
}

// wrappers are the words that may stand in a value which is still written out.
var wrappers = strings.Fields("return nil null new vec to_string to_owned into from int int64 float float64 string byte list tuple set dict frozenset")

// answer is the literals of an expression that depends on nothing. Any other has none.
func answer(nodes []source.Node) []source.Node {
	all := slices.Collect(source.Leaves(nodes))
	for i, n := range all {
		field := i+1 < len(all) && all[i+1].Is(":", "=")
		if n.Kind == source.Word && !n.Literal() && !field && !slices.Contains(wrappers, n.Text) && (!unicode.IsUpper([]rune(n.Text)[0]) || n.Text == strings.ToUpper(n.Text)) {
			return nil
		}
	}
	return literals(nodes)
}

func answerOf(body []source.Item) []source.Node {
	if len(body) == 0 {
		return nil
	}
	last := body[len(body)-1]
	return answer(last.Nodes[last.Index("=")+1:])
}

// withConstants puts the value of each new constant where its name stands, so that a name hides nothing.
func (s *search) withConstants(items []source.Item) []source.Item {
	values := map[string]source.Node{}
	assigned := map[string]int{}
	statements := slices.Collect(source.Statements(items))
	for _, item := range items {
		if item.Begins("const", "var") && len(item.Nodes) == 2 {
			statements = append(statements, item.Nodes[1].Items...)
		}
	}
	for _, item := range statements {
		name, last := item.Name(), item.Nodes[len(item.Nodes)-1]
		at := item.Index("=", ":=")
		if assigned[name]++; at > 0 && at == len(item.Nodes)-2 && item.Index("[", ".") != 1 && !s.base.names[name] && s.isNew(item) && len(answer([]source.Node{last})) > 0 {
			values[name] = last
		}
	}
	maps.DeleteFunc(values, func(name string, _ source.Node) bool { return assigned[name] > 1 })
	var replace func([]source.Item) []source.Item
	replace = func(items []source.Item) []source.Item {
		items = slices.Clone(items)
		for i := range items {
			items[i].Nodes = slices.Clone(items[i].Nodes)
			for j, n := range items[i].Nodes {
				if value, known := values[n.Text]; known && n.Kind == source.Word && j > items[i].Index("=", ":=") && (j == 0 || !items[i].Nodes[j-1].Is(".")) {
					items[i].Nodes[j] = value
				} else {
					items[i].Nodes[j].Items = replace(n.Items)
				}
			}
		}
		return items
	}
	return replace(items)
}
