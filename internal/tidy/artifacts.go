package tidy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

// Pruning is what can go from a store.
type Pruning struct {
	Runs  []string // that have not been pruned before
	Items []store.Item
	Busy  bool // some run has not ended

	// settled is the time since which nothing is removed. What is newer may be of a run that is being submitted,
	// or be named only in the history of one that has not ended.
	settled time.Time
}

// Plan finds what only runs that ended before a time have a use for. Such a run keeps its result: its status, its
// trials and rounds, and what those name, such as changes and prompts. It loses its transcripts, logs and base.
// A run for which keep is true loses nothing.
func Plan(ctx context.Context, s *store.Store, before time.Time, keep func(*run.Status) bool) (p Pruning, err error) {
	items, err := s.Items(ctx)
	if err != nil {
		return p, err
	}
	m := marker{store: s, reached: map[store.Digest]depth{}, blobs: map[store.Digest]bool{}}
	p.settled = earlier(before, time.Now().Add(-2*store.Fresh))
	old, err := p.oldRuns(ctx, s, items, before, keep)
	if err != nil {
		return p, err
	}
	for _, item := range items {
		m.blobs[item.Digest()] = true
	}
	var blobs []store.Item
	for _, item := range items {
		id, result := run.RecordOf(item.Name)
		switch {
		case strings.HasSuffix(item.Name, ".tmp"), item.Digest() == "" && id == "": // a write that was cut, or a cache
			if item.Written.Before(p.settled) {
				p.Items = append(p.Items, item)
			} else if item.Digest() == "" && id == "" {
				err = m.mark(ctx, item.Name, whole)
			}
		case item.Digest() != "":
			blobs = append(blobs, item)
		case old[id] == "":
			err = m.mark(ctx, item.Name, whole)
		case result:
			err = m.mark(ctx, item.Name, shallow)
		default:
			p.Items = append(p.Items, item)
		}
		if err != nil {
			return p, err
		}
	}
	for _, item := range blobs {
		if m.reached[item.Digest()] == unreached && item.Written.Before(p.settled) {
			p.Items = append(p.Items, item)
		}
	}
	return p, nil
}

// oldRuns gives, for each run that may be pruned and each of its parts, the id of the whole.
func (p *Pruning) oldRuns(ctx context.Context, s *store.Store, items []store.Item, before time.Time, keep func(*run.Status) bool) (map[string]string, error) {
	old, rootOf := map[string]string{}, map[string]string{}
	for _, item := range items {
		id, _ := run.RecordOf(item.Name)
		if id == "" || item.Name != run.StatusRecord(id) {
			continue
		}
		status, err := run.Load(ctx, s, id)
		if err != nil { // without it, nothing is known to be of no use
			return nil, err
		}
		if rootOf[id] = status.Root(); status.Of != "" {
			continue
		}
		if status.State != run.Ended {
			p.Busy, p.settled = true, earlier(p.settled, status.StartedAt.Add(-2*store.Fresh))
		} else if item.Written.Before(before) && !keep(status) {
			old[id] = id
		}
	}
	fresh := maps.Clone(old)
	for _, item := range items {
		if id, _ := run.RecordOf(item.Name); item.Name == run.PrunedRecord(id) {
			old[id] = id
			delete(fresh, id)
		}
	}
	p.Runs = slices.Sorted(maps.Keys(fresh))
	for id, root := range rootOf {
		old[id] = old[root]
	}
	return old, nil
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// Apply marks each run before it takes anything of it, so that none is ever reopened on half of its files.
func (p Pruning) Apply(ctx context.Context, s *store.Store) error {
	for _, id := range p.Runs {
		if status, err := run.Load(ctx, s, id); err != nil || status.State != run.Ended {
			return cmp.Or(err, fmt.Errorf("run %s has just been reopened, so nothing was pruned: run this again", id))
		}
		if err := s.Save(ctx, run.PrunedRecord(id), run.Pruned{Version: run.Version, At: time.Now().UTC().Truncate(time.Second)}); err != nil {
			return err
		}
	}
	for _, item := range p.Items {
		if err := s.Remove(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

// depth is how much is kept of what a record names.
type depth int

const (
	unreached depth = iota
	shallow         // the blobs that it names, but for logs
	whole           // those, and all that they name
)

// marker follows whatever looks like a digest, so it needs to know no format, and can only keep too much.
type marker struct {
	store   *store.Store
	blobs   map[store.Digest]bool
	reached map[store.Digest]depth
}

var reference = regexp.MustCompile(`("(?:log|feedback|observed|results|tickets|page)":)?"([0-9a-f]{64})"`)

func (m marker) mark(ctx context.Context, name string, keep depth) error {
	content, err := m.readJSON(ctx, name)
	for _, found := range reference.FindAllSubmatch(content, -1) {
		digest, bulky := store.Digest(found[2]), len(found[1]) > 0
		if !m.blobs[digest] || m.reached[digest] >= keep || bulky && keep == shallow {
			continue
		}
		if m.reached[digest] = keep; keep == whole {
			err = errors.Join(err, m.mark(ctx, digest.Name(), whole))
		}
	}
	return err
}

// readJSON gives nothing of an archive, which is large and names no blob.
func (m marker) readJSON(ctx context.Context, name string) ([]byte, error) {
	item, err := m.store.ReadItem(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer item.Close()
	content := bufio.NewReader(item)
	if first, err := content.Peek(1); errors.Is(err, io.EOF) || err == nil && first[0] != '{' && first[0] != '[' {
		return nil, nil
	}
	return io.ReadAll(content)
}
