package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/report"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
)

type logsOptions struct {
	attempt       int
	prompts, atif bool
}

type logsResult struct {
	Version int        `json:"version"`
	RunID   string     `json:"run_id"`
	Entries []logEntry `json:"entries"`
}

type logEntry struct {
	Attempt int    `json:"attempt"` // zero: the base
	Kind    string `json:"kind"`    // checks, prompt, say, tool, output or verdict
	Title   string `json:"title"`
	Text    string `json:"text"`
}

func (a *app) logsCommand() *cobra.Command {
	var o logsOptions
	cmd := a.runCommand(&cobra.Command{
		Use:     "logs RUN",
		Short:   "Show what the checks printed and what the agents did",
		Long:    "Logs shows the run so far, hidden checks included: they are hidden from agents, not from you.",
		Example: "  proofloop logs k3x7q2ma\n  proofloop logs k3x7q2ma --attempt 2 --prompts",
	}, func(ctx context.Context, v view) error { return a.logs(ctx, v, o) })
	cmd.Flags().IntVar(&o.attempt, "attempt", 0, "show only attempt `N`")
	cmd.Flags().BoolVar(&o.prompts, "prompts", false, "also show what the agents were told")
	cmd.Flags().BoolVar(&o.atif, "atif", false, "print one attempt's transcript as ATIF (default: the last attempt's)")
	return cmd
}

func (a *app) logs(ctx context.Context, v view, o logsOptions) error {
	if o.atif {
		return a.trajectory(ctx, v, cmp.Or(o.attempt, len(v.Attempts), 1))
	}
	book := &logbook{store: a.store, prompts: o.prompts, entries: []logEntry{}}
	if v.Base != nil && o.attempt == 0 {
		book.addStored(ctx, 0, "checks", "the checks on the base", v.Base.Log)
	}
	// The attempt after the last may be under way, or may have been cut short.
	for n := 1; n <= len(v.Attempts)+1; n++ {
		if o.attempt == 0 || o.attempt == n {
			book.addAttempt(ctx, v.Status, n)
		}
	}
	if book.err != nil {
		return book.err
	}
	if o.attempt != 0 && len(book.entries) == 0 {
		return fault.BadInput("run %s has no attempt %d", v.ID, o.attempt)
	}
	return a.result(logsResult{run.Version, v.ID, book.entries}, func() {
		for _, entry := range book.entries {
			if entry.Attempt > 0 {
				entry.Title = fmt.Sprintf("attempt %d · %s", entry.Attempt, entry.Title)
			}
			a.stdout.line("── " + entry.Title)
			for line := range strings.Lines(entry.Text) {
				a.stdout.line("   " + strings.TrimSuffix(line, "\n"))
			}
		}
	})
}

// trajectory is made from the checkpoint, so an attempt that is under way has one too.
func (a *app) trajectory(ctx context.Context, v view, n int) error {
	saved, savedErr := agent.LoadCheckpoint(ctx, a.store, v.ID, n)
	system, systemErr := a.store.Get(ctx, saved.Work.SystemPrompt)
	progress, progressErr := run.LoadProgress(ctx, a.store, v.ID, n)
	p, err := plan.Load(ctx, a.store, v.Plan)
	switch err = errors.Join(savedErr, systemErr, progressErr, err); {
	case err != nil:
		return err
	case len(saved.Turns) == 0:
		return fault.BadInput("run %s has no attempt %d", v.ID, n)
	case n <= len(v.Attempts):
		saved.Rung = v.Attempts[n-1].Rung
	}
	return a.stdout.encode(atif.Of(v.ID, n, p.Ladder[max(saved.Rung, 1)-1], string(system), saved.Transcript, progress.Tally.Spend))
}

// logbook gathers entries, and keeps the first error.
type logbook struct {
	store   *store.Store
	prompts bool
	entries []logEntry
	err     error
}

func (b *logbook) add(n int, kind, title, body string) {
	b.entries = append(b.entries, logEntry{n, kind, title, text.Safe(body)})
}

func (b *logbook) addStored(ctx context.Context, n int, kind, title string, digest store.Digest) {
	body, err := b.store.Get(ctx, digest)
	if b.err = cmp.Or(b.err, err); digest != "" {
		b.add(n, kind, title, string(body))
	}
}

func (b *logbook) addAttempt(ctx context.Context, s *run.Status, n int) {
	saved, err := agent.LoadCheckpoint(ctx, b.store, s.ID, n)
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
	if n > len(s.Attempts) {
		return
	}
	for _, record := range s.Attempts[n-1].Gates {
		b.addStored(ctx, n, "checks", fmt.Sprintf("gate %s: %s", record.Name, record.Result), record.Log)
	}
	b.add(n, "verdict", report.Verdict(s, s.Attempts[n-1]), strings.Join(s.Attempts[n-1].Notes, "\n"))
}
