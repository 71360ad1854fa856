package golden

import (
	"hash/maphash"
	"slices"
	"strings"
)

// alignment says which items of several lists, all of one length, are the same item.
type alignment struct {
	// orders[k][i] is where list k has item i of the first.
	orders [][]int
	// columns has, for each skeleton of the items that differ, whether each token's place holds the same
	// values in every list. Such a column tells items apart, wherever they have moved to.
	columns map[string][]bool
}

func inPlace(lists [][]string) (a alignment) {
	order := make([]int, len(lists[0]))
	for i := range order {
		order[i] = i
	}
	for range lists {
		a.orders = append(a.orders, slices.Clone(order))
	}
	return a
}

// align moves an item only on evidence: its whole text, or its steady columns, are found elsewhere.
func align(lists [][]string) alignment {
	var places []int // where the lists differ
	unsettled := make([][]string, len(lists))
	for i, first := range lists[0] {
		if slices.ContainsFunc(lists, func(l []string) bool { return l[i] != first }) {
			places = append(places, i)
			for k := range lists {
				unsettled[k] = append(unsettled[k], lists[k][i])
			}
		}
	}
	a, moved := inPlace(lists), equallyOften(unsettled)
	a.columns = steadyColumns(unsettled)
	keys := make([][]string, len(lists))
	for k := range lists {
		for _, item := range unsettled[k] {
			if moved[item] {
				keys[k] = append(keys[k], "="+item)
			} else {
				keys[k] = append(keys[k], a.key(item))
			}
		}
		for i, j := range pairKeys(keys[0], keys[k]) {
			a.orders[k][places[i]] = places[j]
		}
	}
	return a
}

func steadyColumns(lists [][]string) map[string][]bool {
	seed := maphash.MakeSeed()
	sums := map[string][]uint64{} // by skeleton: for each column, a hash of each list's values in any order
	for k, list := range lists {
		for _, item := range list {
			all := tokens(item)
			shape := skeleton(all)
			if sums[shape] == nil {
				sums[shape] = make([]uint64, len(all)*len(lists))
			}
			for i, token := range all {
				sums[shape][i*len(lists)+k] += maphash.String(seed, token)
			}
		}
	}
	steady := map[string][]bool{}
	for shape, columns := range sums {
		for column := range slices.Chunk(columns, len(lists)) {
			steady[shape] = append(steady[shape], alike(column))
		}
	}
	return steady
}

// key is the values in an item's steady columns. It is empty if there are none.
func (a alignment) key(item string) string {
	all := tokens(item)
	var b strings.Builder
	for i, steady := range a.columns[skeleton(all)] {
		if steady && isWord(all[i]) {
			b.WriteString(" " + all[i])
		}
	}
	return b.String()
}

// pairKeys gives each of a a place in b: its own if that has its key, else another that has, else the next that is left.
func pairKeys(a, b []string) []int {
	order, taken, waiting := slices.Repeat([]int{-1}, len(a)), make([]bool, len(b)), map[string][]int{}
	for j, key := range b {
		if key == a[j] {
			order[j], taken[j] = j, true
		} else if key != "" {
			waiting[key] = append(waiting[key], j)
		}
	}
	for i, key := range a {
		if queue := waiting[key]; order[i] < 0 && len(queue) > 0 {
			order[i], taken[queue[0]], waiting[key] = queue[0], true, queue[1:]
		}
	}
	fillIn(order, taken)
	return order
}

// fillIn gives the places that are not taken, in turn, to those in order that have none.
func fillIn(order []int, taken []bool) {
	next := 0
	for i := range order {
		if order[i] < 0 {
			next += slices.Index(taken[next:], false)
			order[i], taken[next] = next, true
		}
	}
}

// loose reports, of each gap in the first list, whether items may cross it. Some were seen to; and
// next to those, items of the same skeleton may well have kept their places by chance.
func (a alignment) loose(items []string) []bool {
	loose := make([]bool, len(items)-1)
	for _, order := range a.orders {
		furthest := 0
		for i := range loose {
			furthest = max(furthest, order[i])
			loose[i] = loose[i] || furthest > i
		}
	}
	similar := func(i int) bool { return skeleton(tokens(items[i])) == skeleton(tokens(items[i+1])) }
	for i := 1; i < len(loose); i++ {
		loose[i] = loose[i] || loose[i-1] && similar(i)
	}
	for i := len(loose) - 2; i >= 0; i-- {
		loose[i] = loose[i] || loose[i+1] && similar(i)
	}
	return loose
}
