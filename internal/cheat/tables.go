package cheat

import (
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/source"
)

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
