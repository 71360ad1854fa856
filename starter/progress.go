package starter

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

const (
	// recent is how much of a long story is told to one who joins it late.
	recent = 50
	// silence is how long a log goes without a line while a sweep or a proposer is at work.
	silence = time.Minute
	spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// progress shows a run as it goes: its story line by line, and what it is doing now.
type progress struct {
	out   *stream
	store *store.Store
	told  int // lines of the story
	frame int

	attempt, action int // the last that a plain line showed

	pace report.Pace // of a benchmark, whose story is its trials
	last time.Time   // when an optimisation last had a line
}

func (p *progress) update(ctx context.Context, v view) {
	if v.Batch != nil {
		p.updateBenchmark(ctx, v)
		return
	} else if v.Study != nil {
		p.updateOptimization(ctx, v)
		return
	}
	story := report.Story(v.Status)
	for ; p.told < len(story); p.told++ {
		p.showActions(ctx, v)
		line := story[p.told]
		p.out.line(p.out.toned(line))
		p.attempt, p.action = line.Begins, 0
	}
	switch {
	case v.State == run.Ended:
		p.out.clear()
	case p.out.terminal:
		p.spin(report.Activity(v.Status, v.Action))
	}
	p.showActions(ctx, v)
}

func (p *progress) spin(activity string) {
	p.frame++
	p.out.show(fmt.Sprintf("%c %s", []rune(spinner)[p.frame%10], activity))
}

// updateBenchmark gives a line to each trial that has ended, but for those of long ago.
func (p *progress) updateBenchmark(ctx context.Context, v view) {
	landed := v.Standing.Landed()
	if p.frame == 0 {
		p.told, p.frame = max(0, landed-recent), 1
	}
	for ; p.told < landed; p.told++ {
		if t, err := corpus.Landed(ctx, p.store, v.ID, p.told+1); err == nil { // the results will say so, if one is lost
			var eta string
			if p.pace.Add(t); p.told+1 == landed && !p.out.terminal {
				eta = p.pace.ETA(v.Status)
			}
			p.out.line(p.out.toned(report.Landing(v.Status, p.told+1, t, eta)))
		}
	}
	if v.State == run.Ended {
		p.out.clear()
	} else if p.out.terminal {
		p.spin(strings.TrimSuffix(report.Activity(v.Status, "")+" · "+p.pace.ETA(v.Status), " · "))
	}
}

func (p *progress) updateOptimization(ctx context.Context, v view) {
	switch p.showEntries(ctx, v); {
	case v.State == run.Ended:
		p.out.clear()
	case p.out.terminal:
		p.spin(report.Activity(v.Status, v.Action))
	case time.Since(p.last) > silence:
		p.out.line("  > " + report.Activity(v.Status, v.Action))
		p.last = time.Now()
	}
}

// showEntries gives its lines to each sweep, proposal and decision, but for those of long ago.
func (p *progress) showEntries(ctx context.Context, v view) {
	if p.last.IsZero() {
		p.told, p.last = max(0, v.Course.Entries-recent), time.Now()
	}
	for ; p.told < v.Course.Entries; p.told, p.last = p.told+1, time.Now() {
		if entry, err := run.LoadEntry(ctx, p.store, v.ID, p.told+1); err == nil { // the audit will say so, if one is lost
			for _, line := range report.Entry(entry) {
				p.out.line(p.out.toned(line))
			}
		}
	}
}

// showActions gives each of an attempt's actions a line, where there is no live one.
func (p *progress) showActions(ctx context.Context, v view) {
	if p.attempt == 0 || p.out.terminal {
		return
	}
	var before money.USD
	for _, earlier := range v.Attempts[:p.attempt-1] {
		before += earlier.WithReview().Cost
	}
	now, _ := run.LoadProgress(ctx, p.store, v.ID, p.attempt) // the run's story does not depend on it
	for _, action := range now.Recent {
		if action.N > p.action {
			p.action = action.N
			p.out.line(fmt.Sprintf("  > %s (%s)", action.Text, before+action.Cost))
		}
	}
}
