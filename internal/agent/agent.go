// Package agent runs one attempt's agent in its sandbox.
//
// An agent can be stopped at any moment and run again on the same Session, by another process. It
// saves each step as it goes, and goes on from the last one.
package agent

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

// Agent works on the tree until it has done, or its time is up. Only a fault of the infrastructure
// is an error: an agent that crashes or gives up has simply left a tree.
type Agent interface {
	Work(ctx context.Context, s *Session) error
}

// Workspace is what agents need of a sandbox.
type Workspace interface {
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
	Peek(ctx context.Context, id string) ([]byte, error)
	Tail(ctx context.Context, id string, from int) ([]byte, error)
	StopAll(ctx context.Context) error
	Suspend(ctx context.Context, keep time.Duration) error
	Discard()
	Changes(ctx context.Context, dir string) ([]sandbox.Change, error)
	Put(ctx context.Context, dir string, files tree.Files) error
	Get(ctx context.Context, dir string, paths []string, limit int64) (tree.Files, error)
	TakeCalls(ctx context.Context, port int) (net.Listener, error)
}

// Session is one attempt, as its agent sees it.
type Session struct {
	N              int
	Rung           plan.Rung
	System, Prompt string
	Workspace      Workspace
	NewSandbox     bool     // the transcript's steps, if any, were taken in another
	Env            []string // for its commands
	// TimeLeft is asked again when it has run out, since waiting for a provider does not count.
	TimeLeft func() time.Duration

	// Transcript is the agent's to add to. It may begin with steps that were saved before.
	*Transcript
	// Save keeps the transcript, and with files also the state of the tree.
	Save func(ctx context.Context, files bool) error
	// Announce tells those who watch what the agent is doing.
	Announce func(action string)
}

// Transcript is what an agent has done.
type Transcript struct {
	Turns []chat.Turn `json:"turns"`
	// Inherited is how many of Turns are from the attempt whose conversation this one continues.
	Inherited int       `json:"inherited,omitempty"`
	Claim     run.Claim `json:"claim,omitzero"`
	Said      string    `json:"said,omitempty"`  // all of the claim's reason, if that is too long for a history
	Notes     []string  `json:"notes,omitempty"` // on how it ended
	Launch    Launch    `json:"launch,omitzero"`
}

// environment keeps Python from caching a file that the agent may edit again within the second.
func (s *Session) environment() []string {
	env := append([]string{"PYTHONDONTWRITEBYTECODE=1"}, s.Env...)
	if s.Rung.ReadOnly {
		env = append(env, "XDG_CACHE_HOME=/tmp/cache", "XDG_CONFIG_HOME=/tmp/config")
	}
	return env
}

const (
	outOfTime   = "the agent ran out of time"
	outOfMemory = "the agent ran out of memory"
	exited      = "the agent exited"
	outOfBudget = "the budget had too little left for the agent's next call"
)

// timed gives a context that ends with the agent's time. The clock is here and not in the guest, so
// that it stands still while the agent waits for a worker.
func (s *Session) timed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if s.TimeLeft() <= 0 {
		cancel()
	}
	go func() {
		defer cancel()
		for left := s.TimeLeft(); left > 0 && ctx.Err() == nil; left = s.TimeLeft() {
			select {
			case <-time.After(left):
			case <-ctx.Done():
			}
		}
	}()
	return ctx, cancel
}

// refusedAtOnce is the fault of a provider that answers no call, which another attempt would meet again.
func (s *Session) refusedAtOnce(why string) error {
	return fault.Permanent("%s refused the first call: %s", s.Rung.Model, why)
}

// steps are this attempt's replies.
func (t *Transcript) steps() []chat.Turn {
	return slices.DeleteFunc(slices.Clone(t.Turns[t.Inherited:]), func(turn chat.Turn) bool { return turn.Role != chat.Assistant })
}

// Advise makes an agent's last words its claim, if it has declared nothing. They are all that a
// read-only attempt was paid for.
func (t *Transcript) Advise() {
	for _, turn := range slices.Backward(t.Turns) {
		if t.Claim.Reason == "" && turn.Role != chat.User && strings.TrimSpace(turn.Text) != "" {
			t.declare(run.Claim{Kind: "ready", Reason: turn.Text})
		}
	}
}

// Replies are where a reviewer may have left its findings, the likeliest first. There is always one. What it
// said on its way to a tool is none, since it had not finished.
func (t *Transcript) Replies() []string {
	replies := []string{cmp.Or(t.Said, t.Claim.Reason)}
	for _, turn := range slices.Backward(t.Turns) {
		if len(turn.Calls) > 0 {
			break
		} else if turn.Role != chat.User && strings.TrimSpace(turn.Text) != "" {
			return append(replies, turn.Text)
		}
	}
	return replies
}

// TimedOut reports whether the agent was stopped for time.
func (t *Transcript) TimedOut() bool { return slices.Contains(t.Notes, outOfTime) }

// Crashed reports whether the agent was a program that failed.
func (t *Transcript) Crashed() bool {
	return slices.ContainsFunc(t.Notes, func(note string) bool { return note == outOfMemory || strings.HasPrefix(note, exited) })
}

// Words are all that the agent was shown, or said.
func (t *Transcript) Words() string {
	var all []string
	for _, turn := range t.Turns {
		all = append(all, turn.Text)
		for _, call := range turn.Calls {
			all = append(all, call.Args, call.Result)
		}
	}
	return strings.Join(append(all, t.Claim.Reason), "\n")
}

// declare records a claim, bounded and safe to show.
func (t *Transcript) declare(claim run.Claim) {
	t.Claim = run.Claim{
		Kind:   text.Line(claim.Kind, 20),
		Check:  text.Line(claim.Check, 200),
		Reason: text.Clip(strings.TrimSpace(text.Safe(claim.Reason)), 2000),
	}
	if t.Said = ""; len(claim.Reason) > 1000 {
		t.Said = text.Clip(claim.Reason, 64<<10)
	}
	if c := claim.Confidence; c != nil && 0 <= *c && *c <= 1 {
		t.Claim.Confidence = c
	}
	const mostFixes = 20
	for _, test := range claim.Fixes[:min(len(claim.Fixes), mostFixes)] {
		if test = text.Line(test, 200); test != "" {
			t.Claim.Fixes = append(t.Claim.Fixes, test)
		}
	}
}
