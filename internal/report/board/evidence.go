package board

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"slices"

	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/report/frame"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/trial"
	"github.com/proofloop/proofloop/internal/tree"
)

// The most of the store that a page holds, in bytes of HTML. The whole can still be sent by mail.
const (
	pageRoom  = 8 << 20
	mostRoom  = 512 << 10 // for one trial
	leastRoom = 12 << 10  // in less, a trial tells no story: better to show fewer
	mostSteps = 12        // of one trial: the last ones
)

// In a Harbor step's files.
const (
	graderFile = "verifier/test-stdout.txt"
	oracleFile = "agent/oracle.txt"
	fileLimit  = 64 << 20
)

// coverage counts the trials of which a page shows less than was recorded.
type coverage struct {
	Shortened int
	LeftOut   int // for want of room
	Lacking   int // from the store, wholly or in part
}

// attach gives each trial its transcripts and its grader's output, the weightiest first, until the
// room is used. What one does not need goes to the rest, and the store is not read for those left out.
func attach(ctx context.Context, s *store.Store, cells []*cell, room int) (c coverage, err error) {
	cells = slices.DeleteFunc(slices.Clone(cells), func(t *cell) bool { return !t.Recorded() })
	// By number within a weight, so that each task's first failure comes before any task's second.
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Or(b.weight-a.weight, byNumber(a.Trial, b.Trial)) })
	weights := 0
	for _, t := range cells {
		weights += t.weight
	}
	for i, t := range cells {
		if room < leastRoom {
			c.LeftOut = len(cells) - i
			break
		}
		r := reader{store: s}
		chapters := r.chapters(ctx, t)
		if ctx.Err() != nil {
			return c, ctx.Err()
		}
		shortened := fit(chapters, min(max(room/weights*t.weight, leastRoom), mostRoom))
		markup, err := frame.Render(layout.Lookup("evidence"), evidenceOf(t, chapters))
		if err != nil {
			return c, err
		}
		t.Evidence, room, weights = template.HTML(markup), room-len(markup), weights-t.weight
		if shortened {
			c.Shortened++
		}
		if r.lacking {
			c.Lacking++
		}
	}
	return c, nil
}

// Recorded reports whether there is more to a trial than its figures.
func (c *cell) Recorded() bool { return len(c.Steps) > 0 || c.Log != "" || len(c.Rubric) > 0 }

// reader reads one trial's records. What it cannot read is a remark on the page, and no error.
type reader struct {
	store   *store.Store // nil: one that has nothing
	lacking bool
}

func (r *reader) chapters(ctx context.Context, t *cell) (all []*chapter) {
	if t.Log != "" {
		var log []byte
		err := r.read(func() (err error) { log, err = r.store.Get(ctx, t.Log); return err })
		all = append(all, &chapter{Entries: []entry{r.output("Grader's output", log, err)}})
	}
	skipped := max(0, len(t.Steps)-mostSteps)
	for i := range t.Steps[skipped:] {
		all = append(all, r.step(ctx, t, &t.Steps[skipped+i]))
	}
	if skipped > 0 {
		all[len(all)-mostSteps].Earlier = skipped
	}
	return all
}

func (r *reader) step(ctx context.Context, t *cell, step *trial.Step) *chapter {
	c := &chapter{Step: step}
	var trajectory atif.Trajectory
	err := r.read(func() error { return r.store.Load(ctx, run.TrajectoryRecord(t.RunID, step.N), &trajectory) })
	switch {
	case err == nil:
		c.Entries = entriesOf(trajectory)
	case !t.Of.scripted() && step.Mishap != trial.SetupFailed:
		c.Entries = []entry{r.absent("Transcript", err)}
	}
	if step.Files == "" {
		return c
	}
	var files tree.Files
	err = r.read(func() (err error) { files, err = r.outputs(ctx, step.Files); return err })
	if oracle := files.Find(oracleFile).Content; len(oracle) > 0 {
		c.Entries = append(c.Entries, r.output("Solution's output", oracle, nil))
	}
	c.Entries = append(c.Entries, r.output("Grader's output", files.Find(graderFile).Content, err))
	return c
}

// outputs passes over a step's artifacts, which may be large.
func (r *reader) outputs(ctx context.Context, files store.Digest) (tree.Files, error) {
	archive, err := r.store.Reader(ctx, files)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	return tree.ReadArchive(archive, fileLimit, func(path string) bool { return path == graderFile || path == oracleFile })
}

func (r *reader) read(get func() error) error {
	if r.store == nil {
		return store.ErrNotFound
	}
	return get()
}

func (r *reader) output(title string, content []byte, err error) entry {
	switch {
	case err != nil:
		return r.absent(title, err)
	case len(content) == 0:
		return entry{Kind: "log", Title: title + ": none."}
	default:
		return entry{Kind: "log", Title: title, Text: string(content), Open: true}
	}
}

// absent leaves out the error's own words, which may hold a path of the machine that made the page.
func (r *reader) absent(title string, err error) entry {
	r.lacking = true
	if errors.Is(err, store.ErrNotFound) {
		return entry{Remark: title + ": not in the store from which this page was made."}
	}
	return entry{Remark: title + ": in the store, but it could not be read."}
}
