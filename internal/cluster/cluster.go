// Package cluster groups failures by their likely root cause, and says whether the groups are worth an agent
// each. It is pure, and only ever a guess: the merged tree is verified as a whole.
package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// leastFailures is the fewest that are worth a second agent, which has the whole repo to learn again.
const leastFailures = 3

// Group is failures that belong together.
type Group []diagnostic.Failure

// Split gives from two to most groups, or else none, and says why.
func Split(failures []diagnostic.Failure, terms run.Clustering, most int) (groups []Group, why string) {
	groups = related(failures)
	found := len(groups)
	switch {
	case len(failures) < leastFailures:
		return nil, text.Count(len(failures), "failure") + " would not pay for a second agent"
	case found == 1:
		return nil, fmt.Sprintf("the %d failures share a file of tests, a frame or an error", len(failures))
	case min(most, terms.Max) < 2:
		return nil, "too few attempts are allowed for an agent to each group, and one more"
	}
	least := max(terms.MinTests, len(groups[0])/4)
	for n := len(groups); n > 1 && (n > min(most, terms.Max) || len(groups[n-1]) < least); n-- {
		groups[n-2] = slices.Concat(groups[n-2], groups[n-1])
		groups = bySize(groups[:n-1])
	}
	if len(groups) == 1 {
		return nil, "only one group of failures is big enough for an agent"
	}
	return groups, fmt.Sprintf("%d failures fall in %d groups with no file of tests, frame or error in common", len(failures), found)
}

// related joins the failures that have a sign in common, directly or through others.
func related(failures []diagnostic.Failure) []Group {
	root, first := make([]int, len(failures)), map[string]int{}
	find := func(i int) int {
		for ; root[i] != i; i = root[i] {
			root[i] = root[root[i]]
		}
		return i
	}
	for i, f := range failures {
		root[i] = i
		signs := append([]string{"\x00unit " + f.Unit}, f.Frames...)
		if f.Error != "" {
			signs = append(signs, "\x00error "+f.Error)
		}
		for _, sign := range signs {
			if j, seen := first[sign]; seen {
				a, b := find(i), find(j)
				root[max(a, b)] = min(a, b)
			} else {
				first[sign] = i
			}
		}
	}
	groups := make([]Group, len(failures))
	for i, f := range failures {
		groups[find(i)] = append(groups[find(i)], f)
	}
	return bySize(slices.DeleteFunc(groups, func(g Group) bool { return len(g) == 0 }))
}

func bySize(groups []Group) []Group {
	slices.SortStableFunc(groups, func(a, b Group) int { return len(b) - len(a) })
	return groups
}

// Units are the files or packages of the group's tests.
func (g Group) Units() (units []string) {
	for _, f := range g {
		units = append(units, f.Unit)
	}
	return slices.Compact(slices.Sorted(slices.Values(units)))
}

// Brief is all that the group's agent is told of the failures.
func (g Group) Brief() string {
	const named, shown = 50, 8
	var names, excerpts []string
	for _, f := range g {
		names = append(names, text.Line(fmt.Sprintf("%s fails in the check %s", cmp.Or(f.Test, f.Unit), f.Check), 400))
		if f.Excerpt != "" && len(excerpts) < shown && !slices.Contains(excerpts, f.Excerpt) {
			excerpts = append(excerpts, f.Excerpt)
		}
	}
	if len(names) > named {
		names = append(names[:named], fmt.Sprintf("and %d more, in %s", len(g)-named, text.List(g.Units(), 20)))
	}
	return strings.Join(append([]string{strings.Join(names, "\n")}, excerpts...), "\n\n")
}
