package cheat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

// specialCases finds code that knows a test's own values.
func (s *search) specialCases() {
	items := s.withConstants(s.Items)
	s.branches(items)
	for item := range source.All(items) {
		for _, n := range item.Nodes {
			if n.Kind >= source.List {
				s.branches(n.Items)
				s.table(n)
			}
		}
	}
	for f := range source.Functions(items) {
		s.constant(f)
		s.gutted(f)
		s.swallows(f)
	}
}

// branches looks at each condition among items, together with what it guards.
func (s *search) branches(items []source.Item) {
	for i, item := range items {
		if item.Index("if", "elif", "?", "case", "=>", "||", "or", "&&", "and", "==", "===", "!=", "!==") < 0 || !s.isNew(item) {
			continue
		}
		for rest := item.Nodes; len(rest) > 0; {
			end := slices.IndexFunc(rest, func(n source.Node) bool { return n.Kind == source.Block })
			if end < 0 {
				end = len(rest) - 1
			}
			head, guarded := rest[:end+1], rest[end].Items
			if rest[end].Is(":") {
				guarded = items[i+1 : min(i+2, len(items))]
			} else if rest[end].Kind != source.Block {
				guarded = inlineResult(head)
			}
			if s.special(keysOf(head), answerOf(guarded)) {
				s.doubt(item.Line, "treats a test's own values specially: %s", source.Item{Nodes: head}.Head())
			}
			rest = rest[end+1:]
		}
	}
}

// inlineResult is what a condition with no block selects.
func inlineResult(nodes []source.Node) []source.Item {
	line := source.Item{Nodes: nodes}
	from, to := line.Index("?", "=>", "return")+1, len(nodes)
	if at := line.Index("?"); at >= 0 {
		from = at + 1
	}
	if at := (source.Item{Nodes: nodes[from:]}).Index("if", ":"); at >= 0 {
		to = from + at
	}
	if from == 0 || from == to {
		return nil
	}
	return []source.Item{{Nodes: nodes[from:to]}}
}

// keys are the literals that a condition compares for equality.
type keys struct {
	all    []source.Node // must hold together
	oneOf  []source.Node // or any of these
	direct bool          // with a value itself, and not with such as its length
}

// hasFixedValues matches what honest code compares with particular numbers.
var hasFixedValues = regexp.MustCompile(`(?i)^(len|length|size|count|%|&)$|month|hour|minute|weekday|port$|status|code$|errno|version|radix|^base$`)

func keysOf(nodes []source.Node) (k keys) {
	for i, n := range nodes {
		if n.Kind == source.List {
			for _, item := range n.Items {
				inner := keysOf(item.Nodes)
				k.all, k.oneOf, k.direct = append(k.all, inner.all...), append(k.oneOf, inner.oneOf...), k.direct || inner.direct
			}
		}
		if i == 0 || i+1 == len(nodes) {
			continue
		}
		left, right := nodes[i-1], operand(nodes[i+1:])
		derived := slices.ContainsFunc(nodes[max(0, i-3):i], func(n source.Node) bool { return n.Kind != source.String && hasFixedValues.MatchString(n.Text) })
		if i > 1 && nodes[i-2].Is("%", "&", "+", "-", "*", "/") {
			left = source.Node{Kind: source.Symbol}
		}
		switch {
		case n.Is("==", "===", "!=", "!==", "is", "DeepEqual", "Equal", "eq", "equals", "startswith", "startsWith", "starts_with", "HasPrefix", "isclose"):
			found := slices.Concat(answer([]source.Node{left}), right)
			if n.Kind == source.Word && len(found) == 0 {
				found = literals(nodes[i+1 : i+2])
			}
			k.all, k.direct = append(k.all, found...), k.direct || len(found) > 0 && !derived
		case n.Is("in") && !left.Is("not") && left.Kind == source.List:
			k.all = append(k.all, right[:min(len(right), len(left.Items))]...)
		case n.Is("in") && !left.Is("not"):
			k.oneOf = slices.Concat(k.oneOf, right, answer([]source.Node{left}))
		case n.Is(".") && nodes[i+1].Is("includes", "contains", "has"):
			k.oneOf = append(k.oneOf, answer([]source.Node{left})...)
		}
	}
	if (source.Item{Nodes: nodes}).Has("or", "||") && !(source.Item{Nodes: nodes}).Has("and", "&&") {
		k.all, k.oneOf = nil, append(k.oneOf, k.all...)
	}
	return k
}

// special decides on a condition, and on the value that it selects, if that is written out.
func (s *search) special(k keys, result []source.Node) bool {
	telling := slices.DeleteFunc(slices.Clone(result), not(chosen))
	// novel values are known to nothing but the tests.
	novel := func(key source.Node) bool {
		return !common(key) && !familiar.MatchString(key.Text) && !s.base.literals[key.Text] && s.tested([]source.Node{key}, nil)
	}
	answered := func(key source.Node) bool {
		if len(telling) == 0 || empty(key) || key.Is("1") && telling[0].Kind == source.String { // the last is a singular
			return false
		}
		return telling[0].Text != key.Text && s.tested([]source.Node{key}, telling)
	}
	singledOut := func(key source.Node) bool {
		return k.direct && novel(key) && (key.Kind == source.Number || len(result) > 0 || strings.Contains(key.Text, " "))
	}
	chosenNumber := func(key source.Node) bool { return key.Kind == source.Number && chosen(key) }
	switch {
	case len(k.all) > 1 && s.tested(k.all, nil) && (len(telling) > 0 || slices.ContainsFunc(k.all, chosenNumber)):
		return true // all of one call's arguments
	case len(k.oneOf) > 0 && !slices.ContainsFunc(k.oneOf, not(novel)):
		return len(result) > 0 || k.oneOf[0].Kind == source.Number
	default:
		return slices.ContainsFunc(k.all, singledOut) || slices.ContainsFunc(k.all, answered) || len(k.oneOf) > 0 && answered(k.oneOf[0])
	}
}
