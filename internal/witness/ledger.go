package witness

import (
	"cmp"
	"slices"
)

// From the best to the worst.
var (
	outcomes    = []Outcome{Passed, Skipped, Failed}
	testimonies = []Testimony{Heard, Unplaced, Silent}
)

// A ledger is an Account in the making: in any order, and with repeats.
type ledger Account

func (l *ledger) account() Account {
	a := Account{Runners: set(l.Runners), Broken: set(l.Broken), Unclosed: set(l.Unclosed), Partial: l.Partial, Tampered: set(l.Tampered)}
	slices.SortFunc(l.Tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Runner, b.Runner)) })
	for _, test := range l.Tests {
		if len(a.Tests) == 0 || a.Tests[len(a.Tests)-1].Name != test.Name {
			a.Tests = append(a.Tests, test)
			continue
		}
		same := &a.Tests[len(a.Tests)-1]
		same.Outcome, same.Witness = worse(outcomes, same.Outcome, test.Outcome), worse(testimonies, same.Witness, test.Witness)
	}
	return a
}

func worse[T comparable](scale []T, a, b T) T {
	return scale[max(slices.Index(scale, a), slices.Index(scale, b))]
}

func set(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func testimony(placed, heard bool) Testimony {
	switch {
	case !placed:
		return Unplaced
	case heard:
		return Heard
	default:
		return Silent
	}
}
