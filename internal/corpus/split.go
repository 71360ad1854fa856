package corpus

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/study"
)

// LoadSplit is Load for an optimisation, whose partitions must share no task. It is stricter about
// names, since the proposer's evidence goes by them.
func LoadSplit(ctx context.Context, r plan.Request, o *contract.Optimization) (*Corpus, error) {
	in, inErr := find(&o.Benchmark, string(study.HeldIn), o.HeldIn)
	out, outErr := find(&o.Benchmark, string(study.HeldOut), o.HeldOut)
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	all, named := slices.Concat(in, out), map[string]place{}
	for _, p := range all {
		switch first, taken := named[p.name]; {
		case slices.ContainsFunc(o.Exclude, p.matches):
		case !taken:
			named[p.name] = p
		case first.partition() != p.partition():
			return nil, o.Errorf(p.key, "the task %s is in both held_in (%s) and held_out (%s): a task that the proposer hears of is not held out", p.name, first.dir, p.dir)
		default:
			return nil, o.Errorf(p.key, "the task id %s is in %s twice (%s and %s): each task needs an id of its own", p.name, p.partition(), first.dir, p.dir)
		}
	}
	c, err := loadPlaces(ctx, r, &o.Benchmark, all, nil)
	if err == nil {
		err = c.Refusal()
	}
	if err != nil {
		return nil, err
	}
	heldIn := map[string]string{}
	for _, t := range c.In(study.HeldIn) {
		heldIn[t.content] = t.Name
	}
	for _, t := range c.In(study.HeldOut) {
		if twin, found := heldIn[t.content]; found {
			return nil, o.Errorf(t.place.key, "the held-out task %s has the same content as the held-in task %s, so it is in both partitions", t.Name, twin)
		}
	}
	return c, nil
}

func (p place) partition() study.Partition {
	key, _, _ := strings.Cut(p.key, "[")
	return study.Partition(key)
}

// In gives the tasks of a partition.
func (c *Corpus) In(p study.Partition) []Task {
	return slices.DeleteFunc(slices.Clone(c.Tasks), func(t Task) bool { return t.place.partition() != p })
}

// Plan is that of a trial of the task.
func (t Task) Plan(arm plan.Arm) *plan.Plan { return t.made.With(arm) }

// Request is what the corpus was read with. It keeps all of the tasks' files private.
func (c *Corpus) Request() plan.Request { return c.request }
