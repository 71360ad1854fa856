package results

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/text"
)

// Source is where one side of a comparison comes from.
type Source struct {
	Path string
	Arm  string // empty: the only one that it can be
}

// Compare judges the candidate's trials against the baseline's. A candidate with no path is another
// arm of the baseline's file, whose first arm is then the baseline unless one is named.
func Compare(baseline, candidate Source, o ship.Options) (ship.Comparison, error) {
	f, _, err := read(baseline.Path)
	if err != nil {
		return ship.Comparison{}, err
	}
	if candidate.Path == "" {
		return f.compareArms(baseline, candidate, o)
	}
	return f.compareFiles(baseline, candidate, o)
}

func (f *File) compareArms(baseline, candidate Source, o ship.Options) (c ship.Comparison, err error) {
	sides := f.Sides()
	if len(sides) < 2 {
		return c, fault.BadInput("%s has %s: name a second file to compare it with", baseline.Path, text.Count(len(sides), "arm"))
	}
	baseline.Arm, candidate.Path = cmp.Or(baseline.Arm, sides[0].Name), baseline.Path
	before, err := baseline.choose(sides, "--old-arm")
	if err != nil {
		return c, err
	}
	if candidate.Arm == "" {
		sides = slices.DeleteFunc(sides, func(s ship.Side) bool { return s.Name == before.Name })
	}
	after, err := candidate.choose(sides, "--new-arm")
	if err != nil {
		return c, err
	}
	if after.Name == before.Name {
		return c, fault.BadInput("the arm %q is on both sides: name another with --old-arm", text.Line(after.Name, 100))
	}
	c = ship.Compare(before, after, o)
	c.Notes = append(c.Notes, f.EditNote(baseline.Path)...)
	return c, nil
}

func (f *File) compareFiles(baseline, candidate Source, o ship.Options) (c ship.Comparison, err error) {
	other, _, err := read(candidate.Path)
	if err != nil {
		return c, err
	}
	before, oldErr := baseline.choose(f.Sides(), "--old-arm")
	after, newErr := candidate.choose(other.Sides(), "--new-arm")
	if err := cmp.Or(oldErr, newErr, sameCorpus(f, other), samePrices(f, other)); err != nil {
		return c, err
	}
	before.Name, after.Name = baseline.label(), candidate.label()
	c = ship.Compare(before, after, o)
	c.Notes = slices.Concat(c.Notes, f.EditNote(baseline.Path), other.EditNote(candidate.Path))
	if f.CorpusHash == "" {
		c.Notes = append(c.Notes, "neither file has a corpus_hash, so tasks of the same name are taken for the same")
	}
	return c, nil
}

func (s Source) label() string {
	if s.Arm == "" {
		return s.Path
	}
	return s.Path + " (" + s.Arm + ")"
}

func (s Source) choose(sides []ship.Side, flag string) (ship.Side, error) {
	var names, quoted []string // names may differ by no more than a space
	for _, side := range sides {
		names, quoted = append(names, side.Name), append(quoted, strconv.Quote(side.Name))
	}
	i := slices.Index(names, s.Arm)
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return s.Arm == "" || strings.EqualFold(name, s.Arm) })
	}
	switch {
	case len(sides) == 0:
		return ship.Side{}, fault.BadInput("%s has no trials", s.Path)
	case i < 0:
		return ship.Side{}, fault.BadInput("%s has no arm %q: it has %s", s.Path, text.Line(s.Arm, 100), text.List(quoted, 10))
	case s.Arm == "" && len(sides) > 1:
		return ship.Side{}, fault.BadInput("%s has several arms: choose one of %s with %s", s.Path, text.List(quoted, 10), flag)
	case len(sides[i].Trials) == 0:
		return ship.Side{}, fault.BadInput("%s has no trials of the arm %q", s.Path, text.Line(names[i], 100))
	}
	return sides[i], nil
}

func sameCorpus(a, b *File) error {
	if (a.CorpusHash == "") != (b.CorpusHash == "") {
		return fault.BadInput("only one of the files has a corpus_hash, so nothing shows that they ran the same tasks")
	}
	if why := corpusChange(a, b); why != "" {
		return fault.BadInput("the files ran a different corpus (%s): run both set-ups on the same one", why)
	}
	return nil
}

// corpusChange says how two corpora differ, as closely as their files tell. Empty: they do not.
func corpusChange(a, b *File) string {
	var tasks, settings []string
	switch {
	case len(a.Tasks) > 0 && len(b.Tasks) > 0:
		tasks, settings = unlike(a.taskHashes(), b.taskHashes()), unlike(a.Conditions, b.Conditions)
	case a.CorpusHash == "":
		tasks = unlike(a.tried(), b.tried())
	}
	switch {
	case len(tasks) > 0:
		return "changed, added or removed: " + text.List(tasks, 5)
	case len(settings) > 0:
		return "the same tasks under another " + text.List(settings, 5)
	case a.CorpusHash != b.CorpusHash:
		return "corpus_hash is " + text.Line(a.CorpusHash, 13) + " and " + text.Line(b.CorpusHash, 13)
	}
	return ""
}

// samePrices allows a model that only one side has: trying another is what a comparison is for.
func samePrices(a, b *File) error {
	changed := unlike(a.Prices, b.Prices)
	explained := a.Prices != nil && b.Prices != nil && len(changed) > 0
	changed = slices.DeleteFunc(changed, func(model string) bool {
		_, inA := a.Prices[model]
		_, inB := b.Prices[model]
		return !inA || !inB
	})
	switch {
	case len(changed) > 0:
		return fault.BadInput("the files have different prices for %s, which would pass for a change in cost: run both at the same prices", text.List(changed, 5))
	case a.PricesHash != b.PricesHash && !explained:
		return fault.BadInput(`the files have a different prices_hash, and no "prices" to show that only their models differ: run both at the same prices`)
	}
	return nil
}

func (f Facts) taskHashes() map[string]string {
	hashes := map[string]string{}
	for _, task := range f.Tasks {
		hashes[task.Name] = task.Hash
	}
	return hashes
}

// tried is the set of tasks that have a trial.
func (f Facts) tried() map[string]bool {
	tasks := map[string]bool{}
	for _, t := range f.Trials {
		tasks[t.Task] = true
	}
	return tasks
}

// unlike lists the keys that are not in both maps with the same value.
func unlike[V comparable](a, b map[string]V) []string {
	keys := table(a)
	maps.Copy(keys, b)
	maps.DeleteFunc(keys, func(key string, _ V) bool {
		x, inA := a[key]
		y, inB := b[key]
		return inA && inB && x == y
	})
	return slices.Sorted(maps.Keys(keys))
}
