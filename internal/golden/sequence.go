package golden

import (
	"slices"
	"strings"
)

// sequence masks a text item by item.
type sequence struct {
	cutter
	alignment
	masks  []mask
	first  list   // as the first capture had it
	loose  []bool // of each gap: items may cross it
	uneven []bool // of each gap: its width varied
	golden string
}

func (l *learner) learnSequence(c cutter, lists []list, unordered bool) mask {
	items := make([][]string, len(lists))
	for k := range lists {
		items[k] = lists[k].items
	}
	q := &sequence{cutter: c, first: lists[0], alignment: inPlace(items)}
	if c.lists() {
		q.alignment = align(items)
	}
	q.loose = q.alignment.loose(items[0])
	if l.shuffled = l.shuffled || slices.Contains(q.loose, true); unordered {
		q.loose = slices.Repeat([]bool{true}, len(q.loose))
	}
	for i, gap := range q.first.gaps {
		q.uneven = append(q.uneven, slices.ContainsFunc(lists, func(other list) bool { return other.gaps[i] != gap }))
	}
	golden, texts := list{gaps: q.first.gaps}, make([]string, len(lists))
	for i := range items[0] {
		for k := range items {
			texts[k] = items[k][q.orders[k][i]]
		}
		m := l.learn(texts)
		q.masks, golden.items = append(q.masks, m), append(golden.items, m.String())
	}
	q.golden, q.orders = golden.String(), nil
	return q
}

func (q *sequence) String() string { return q.golden }

func (q *sequence) settle(s string, w Window) string {
	l := q.cut(s)
	if len(l.items) != len(q.masks) {
		return q.settleUnlike(l, w)
	}
	for from, to := range q.spans {
		if to-from == 1 {
			l.items[from] = q.masks[from].settle(l.items[from], w)
			continue
		}
		items := slices.Clone(l.items[from:to])
		order, taken := q.match(from, to, items, w)
		fillIn(order, taken)
		for j, i := range order {
			l.items[from+i] = q.masks[from+i].settle(items[j], w)
		}
	}
	for i, gap := range q.first.gaps {
		if q.padded(i) && sameButForPadding(l.gaps[i], gap) {
			l.gaps[i] = gap
		}
	}
	return l.String()
}

// padded reports whether a gap may be wider or narrower, to make up for what is next to it.
func (q *sequence) padded(gap int) bool {
	_, fixedBefore := q.masks[gap].(literal)
	_, fixedAfter := q.masks[gap+1].(literal)
	return !fixedBefore || !fixedAfter || q.loose[gap] || q.uneven[gap]
}

// settleUnlike is for a text that has gained or lost items, and so differs in any case. It settles those
// that it knows, to keep them out of what is shown.
func (q *sequence) settleUnlike(l list, w Window) string {
	order, _ := q.match(0, len(q.masks), l.items, w)
	placeOf := slices.Repeat([]int{-1}, len(q.masks))
	for j, i := range order {
		if i >= 0 {
			placeOf[i] = j
		}
	}
	for from, to := range q.spans {
		places := slices.DeleteFunc(slices.Sorted(slices.Values(placeOf[from:to])), func(j int) bool { return j < 0 })
		for i := from; i < to; i++ {
			if placeOf[i] >= 0 {
				l.items[places[0]], places = q.masks[i].String(), places[1:]
			}
		}
	}
	return l.String()
}

// spans yields the bounds of each run of items that may come in any order. Most are of one item.
func (q *sequence) spans(yield func(from, to int) bool) {
	for from, i := 0, 0; i < len(q.masks); i++ {
		if i == len(q.loose) || !q.loose[i] {
			if !yield(from, i+1) {
				return
			}
			from = i + 1
		}
	}
}

// maxTries bounds the masks that one item is tried against. To give up is to find a difference.
const maxTries = 200

// match gives each item a mask of its own that it fits, counted from the first in the bounds, or else -1.
func (q *sequence) match(from, to int, items []string, w Window) (order []int, taken []bool) {
	masks := q.masks[from:to]
	order, taken = slices.Repeat([]int{-1}, len(items)), make([]bool, len(masks))
	var literals, others []int
	for i, m := range masks {
		if _, isLiteral := m.(literal); isLiteral {
			literals = append(literals, i)
		} else {
			others = append(others, i)
		}
	}
	// The narrowest first, or a wider one could take the only item that fits it.
	slices.SortStableFunc(others, func(a, b int) int {
		return strings.Count(masks[a].String(), "‹") - strings.Count(masks[b].String(), "‹")
	})
	by := func(among []int, key func(item string) string) {
		waiting := map[string][]int{}
		for _, i := range among {
			if !taken[i] {
				k := key(q.first.items[from+i])
				waiting[k] = append(waiting[k], i)
			}
		}
		for j, item := range items {
			if order[j] >= 0 || len(waiting) == 0 {
				continue
			}
			k := key(item)
			queue := waiting[k]
			if n := slices.IndexFunc(queue[:min(len(queue), maxTries)], func(i int) bool { return fits(masks[i], item, w) }); n >= 0 {
				order[j], taken[queue[n]] = queue[n], true
				copy(queue[1:], queue[:n])
				waiting[k] = queue[1:]
			}
		}
	}
	by(literals, func(item string) string { return item })
	by(others, q.key)
	by(others, func(string) string { return "" })
	return order, taken
}
