// Package logbook gathers from the store, in the order it happened, what a run's checks printed and
// what its agents did.
package logbook

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

// Entry is one thing that happened. Its text is safe for a terminal.
type Entry struct {
	Attempt int    `json:"attempt"` // zero: the base
	Kind    string `json:"kind"`    // checks, prompt, say, tool, output or verdict
	Title   string `json:"title"`
	Text    string `json:"text"`
}

// Options chooses entries.
type Options struct {
	Attempt int  // zero: the base and every attempt
	Prompts bool // also what the agents were told
}

// Read gives a run's entries so far, those of hidden checks included.
func Read(ctx context.Context, from *store.Store, s *run.Status, o Options) ([]Entry, error) {
	b := &book{store: from, prompts: o.Prompts, entries: []Entry{}}
	if s.Base != nil && o.Attempt == 0 {
		b.addStored(ctx, 0, "checks", "the checks on the base", s.Base.Log)
		b.addReader(ctx, s.ID, 0, run.GrillSeat, "the grill")
	}
	// The attempt after the last may be under way, or may have been cut short.
	for n := 1; n <= len(s.Attempts)+max(1, len(s.Round)); n++ {
		if o.Attempt == 0 || o.Attempt == n {
			b.addTranscript(ctx, s.ID, n, n)
			b.addReviews(ctx, s, n)
			b.addJudgement(ctx, s, n)
		}
	}
	if s.Trial != nil && o.Attempt == 0 {
		b.addStored(ctx, 0, "checks", "the grader: "+string(s.Trial.Status), s.Trial.Log)
	}
	return b.entries, b.err
}

// book gathers entries, and keeps the first error.
type book struct {
	store   *store.Store
	prompts bool
	entries []Entry
	err     error
}

func (b *book) add(n int, kind, title, body string) {
	b.entries = append(b.entries, Entry{n, kind, title, text.Safe(body)})
}

func (b *book) addStored(ctx context.Context, n int, kind, title string, digest store.Digest) {
	body, err := b.store.Get(ctx, digest)
	if b.err = cmp.Or(b.err, err); digest != "" {
		b.add(n, kind, title, string(body))
	}
}

func (b *book) addReviews(ctx context.Context, s *run.Status, n int) {
	for i, reviewer := range cmp.Or(s.Tactics.Council, &run.Council{}).Reviewers {
		b.addReader(ctx, s.ID, n, run.Seat(n, i+1), "review of "+reviewer.Name)
	}
}

// addReader is addTranscript for an agent that makes no attempt, and so needs a label.
func (b *book) addReader(ctx context.Context, id string, n, number int, label string) {
	from := len(b.entries)
	b.addTranscript(ctx, id, n, number)
	for j := from; j < len(b.entries); j++ {
		b.entries[j].Title = label + " · " + b.entries[j].Title
	}
}

// addTranscript adds to attempt n what the agent with this number did.
func (b *book) addTranscript(ctx context.Context, id string, n, number int) {
	saved, err := agent.LoadCheckpoint(ctx, b.store, id, number)
	if b.err = cmp.Or(b.err, err); b.prompts {
		b.addStored(ctx, n, "prompt", "system prompt", saved.Work.SystemPrompt)
	}
	for _, turn := range saved.Turns[saved.Inherited:] {
		switch {
		case turn.Role == chat.Program:
			b.add(n, "output", "the agent's output", turn.Text)
		case turn.Role == chat.User && b.prompts:
			b.add(n, "prompt", "prompt", turn.Text)
		case turn.Role == chat.Assistant && turn.Text != "":
			b.add(n, "say", "the agent says", turn.Text)
		}
		for _, call := range turn.Calls {
			b.add(n, "tool", agent.Describe(call), call.Args+"\n"+call.Result)
		}
	}
}

func (b *book) addJudgement(ctx context.Context, s *run.Status, n int) {
	if n > len(s.Attempts) {
		return
	}
	attempt := s.Attempts[n-1]
	for _, record := range attempt.Gates {
		b.addStored(ctx, n, "checks", fmt.Sprintf("gate %s: %s", record.Name, record.Result), record.Log)
	}
	verdict := cmp.Or(s.Verdict().V, "no verdict")
	if s.Review == nil {
		verdict = report.Verdict(s, attempt)
	}
	b.add(n, "verdict", verdict, strings.Join(attempt.Notes, "\n"))
}
