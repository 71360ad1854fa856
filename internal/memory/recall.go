package memory

import (
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/route"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

const (
	mostRead    = 100
	mostAdvised = 3
)

// Past is a repo's entries, the newest first.
type Past []Entry

// Recall reads the entries of a task's repo that have not aged out, but for its own run's. One that cannot be
// read is passed over: it was only advice.
func Recall(ctx context.Context, from *store.Store, p *plan.Plan, task run.Task, now time.Time) (past Past, err error) {
	items, err := from.Records(ctx, folder(p, task.Of))
	slices.SortFunc(items, func(a, b store.Item) int { return b.Written.Compare(a.Written) })
	for _, item := range items[:min(len(items), mostRead)] {
		if e := (Entry{}); from.Load(ctx, item.Name, &e) == nil && e.Version == run.Version && e.Run != task.Run && now.Sub(e.At) < Age {
			past = append(past, e)
		}
	}
	slices.SortStableFunc(past, func(a, b Entry) int { return b.At.Compare(a.At) })
	return past, err
}

// Advice gives the latest entries that have a failure in common with f. Of a change that several have tried, only
// the latest has a say.
func (past Past) Advice(f Failure) (advice []Entry) {
	told := map[string]bool{}
	outdated := func(a Approach) (seen bool) {
		seen, told[a.Change] = told[a.Change], true
		return seen
	}
	for _, e := range past {
		if len(advice) == mostAdvised || !slices.ContainsFunc(e.Fingerprints, func(one string) bool { return slices.Contains(f.Fingerprints, one) }) {
			continue
		}
		if e.Fix != nil && outdated(*e.Fix) {
			e.Fix = nil
		}
		if e.Rejected = slices.DeleteFunc(slices.Clone(e.Rejected), outdated); e.Fix != nil || len(e.Rejected) > 0 {
			advice = append(advice, e)
		}
	}
	return advice
}

// Records says how each rung of a ladder has fared with failures like f.
func (past Past) Records(f Failure, ladder []plan.Rung) []route.Record {
	const recent = 10
	records := make([]route.Record, len(ladder))
	for i, rung := range ladder {
		r, heard := &records[i], false
		for _, e := range past {
			solved := e.Solver == name(rung)
			if !solved && !slices.Contains(e.Failed, name(rung)) {
				continue
			}
			if same := slices.Equal(e.Fingerprints, f.Fingerprints); same && !heard {
				if heard = true; solved {
					r.SolvedThis = e.Run
				}
			}
			if e.Kind == f.Kind && e.Difficulty == f.Difficulty && r.Tried < recent {
				if r.Tried++; solved {
					r.Solved++
				}
			}
		}
	}
	return records
}
