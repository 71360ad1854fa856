package census

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/receipt"
	"github.com/proofloop/proofloop/internal/run"
)

// Works gives, for each run that has an estimate, the one that stands for its piece of work, which may be itself.
// Where two may be the same it takes them to be, so that a sum errs low, and a calibration is not won by repeating.
func Works(receipts []*receipt.Receipt) map[*receipt.Receipt]*receipt.Receipt {
	estimated := slices.DeleteFunc(slices.Clone(receipts), func(r *receipt.Receipt) bool { return !r.Effort.Known() })
	slices.SortFunc(estimated, precedence)
	works, seen := map[*receipt.Receipt]*receipt.Receipt{}, map[mark]*receipt.Receipt{}
	for _, r := range estimated {
		marks, files := marksOf(r)
		works[r] = r
		if i := slices.IndexFunc(marks, func(m mark) bool { return seen[m] != nil }); i >= 0 {
			works[r] = seen[marks[i]]
		}
		for _, m := range slices.Concat(marks, files) {
			seen[m] = cmp.Or(seen[m], works[r])
		}
	}
	return works
}

// mark is something that runs of the same work may have in common.
type mark struct{ kind, base, value string }

// marksOf gives those by which a run is known to repeat another, and those of its files.
func marksOf(r *receipt.Receipt) (marks, files []mark) {
	marks = []mark{{"tree", "", r.Tree.V}, {"change", "", r.Effort.Change.Hash}}
	for _, name := range r.Effort.Change.Paths {
		files = append(files, mark{"file", r.BaseTree, name})
	}
	switch {
	case r.Review != nil: // a branch that has grown since it was last verified, or since a repair made it
		marks = append(marks, files...)
	case r.Recipe != run.Amend: // another fix for the same failure; all the comments on a pull request have one objective
		marks = append(marks, mark{"task", r.BaseTree, plan.Hash([]any{r.Checks, r.Objective})})
	}
	return marks, files
}

// precedence puts first the repair that first did the work, and of a branch's reviews the last, which saw all of it.
// Trials go last, so that none stands for real work.
func precedence(a, b *receipt.Receipt) int {
	order := cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.RunID, b.RunID))
	if a.Review != nil {
		order = -order
	}
	return cmp.Or(count(a.Of != "")-count(b.Of != ""), count(a.Review != nil)-count(b.Review != nil), order)
}
