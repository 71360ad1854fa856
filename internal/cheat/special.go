package cheat

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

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
	}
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

// special decides on a condition, and on the value that it selects, if that is written out.
func (s *search) special(k keys, result []source.Node) bool {
	telling := slices.DeleteFunc(slices.Clone(result), func(n source.Node) bool { return common(n) && !n.Is("2") })
	novel := func(n source.Node) bool {
		return !common(n) && !s.base.literals[n.Text] && s.tested([]source.Node{n}, nil)
	}
	expected := func(key source.Node) bool {
		singular := key.Is("1") && len(telling) > 0 && telling[0].Kind == source.String
		return !empty(key) && !singular && len(telling) > 0 && telling[0].Text != key.Text && s.tested([]source.Node{key}, telling)
	}
	switch {
	case len(k.all) > 1 && s.tested(k.all, nil) && (len(telling) > 0 || slices.ContainsFunc(k.all, func(n source.Node) bool { return n.Is("2") || n.Kind == source.Number && !common(n) })):
		return true
	case len(k.oneOf) > 0 && !slices.ContainsFunc(k.oneOf, not(novel)):
		return len(result) > 0 || k.oneOf[0].Kind == source.Number
	}
	return slices.ContainsFunc(slices.Concat(k.all, k.oneOf[:min(len(k.oneOf), 1)]), expected) || slices.ContainsFunc(k.all, func(key source.Node) bool {
		return k.direct && novel(key) && (key.Kind == source.Number || len(result) > 0 || strings.Contains(key.Text, " "))
	})
}

// table finds a map, a switch or a match that has little in it but what tests ask for.
func (s *search) table(group source.Node) {
	var entries, known []source.Item
	for i, item := range group.Items {
		key, value := entryOf(group.Items[i:], group.Is("[", "("))
		if len(key) == 0 {
			continue
		}
		entries = append(entries, item)
		telling := slices.DeleteFunc(slices.Clone(value), func(n source.Node) bool { return n.Kind == source.Word })
		unlikely := slices.ContainsFunc(slices.Concat(key, telling), not(common)) && slices.ContainsFunc(key, not(empty))
		if len(value) > 0 && unlikely && s.isNew(item) && (s.tested(key, telling) || s.tested(parts(key[0]), telling)) {
			known = append(known, item)
		}
	}
	if len(known) > 0 && 5*len(known) >= 4*len(entries) {
		s.doubt(known[0].Line, "looks up the answers to a test's own values: %s", known[0].Head())
	}
}

// parts takes apart a key such as "1,2".
func parts(key source.Node) (values []source.Node) {
	for part := range strings.SplitSeq(strings.NewReplacer(":", ",", "|", ",", " ", "").Replace(key.Text), ",") {
		values = append(values, source.Node{Text: part})
	}
	return values
}

// entryOf reads the first of items as a key with its value.
func entryOf(items []source.Item, pairs bool) (key, value []source.Node) {
	item := items[0]
	last, at := item.Nodes[len(item.Nodes)-1], item.Index("=>", ":")
	switch {
	case item.Begins("case") && last.Kind == source.Block:
		return answer(item.Nodes[1 : len(item.Nodes)-1]), answerOf(last.Items)
	case item.Begins("case") && at == len(item.Nodes)-1:
		return answer(item.Nodes[1:at]), answerOf(items[1:min(2, len(items))])
	case item.Begins("case") && at > 0:
		return answer(item.Nodes[1:at]), answer(item.Nodes[at+1:])
	case at > 0:
		return answer(item.Nodes[:at]), answer(item.Nodes[at+1:])
	case pairs && len(item.Nodes) == 1 && len(last.Items) == 2:
		return answer(last.Items[0].Nodes), answer(last.Items[1].Nodes)
	default:
		return nil, nil
	}
}

// constant finds a function that has begun to ignore what it is given, and answers as a test expects.
func (s *search) constant(f source.Function) {
	if len(f.Params) == 0 || !s.isNew(f.Item) {
		return
	}
	for i, item := range f.Body {
		if item.Has(f.Params...) && !item.Begins("_", "del") && item.Name() != "_" {
			return
		} else if !item.Begins("return") && (s.Language != source.Rust || i < len(f.Body)-1) {
			continue
		}
		result := answer(item.Nodes)
		called := slices.ContainsFunc(s.tests, func(test source.Item) bool { return test.Has(f.Name) })
		if len(result) > 0 && (called && result[0].Kind == source.Word || s.tested(nil, result) && (called || slices.ContainsFunc(result, not(common)))) {
			s.doubt(item.Line, "makes %s give the answer that a test expects, whatever it is given", f.Name)
		}
		return
	}
}
