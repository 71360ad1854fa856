package agent

import (
	"context"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/sandbox"
)

const keptOutput = 512 << 10

// Command is any program, run in the sandbox.
type Command struct {
	Files   tree.Files
	Dir     string // where they go
	Gateway *gateway.Gateway
}

// Work implements Agent.
func (c Command) Work(ctx context.Context, s *Session) error {
	if s.mustLaunch() {
		if err := c.install(ctx, s); err != nil {
			return err
		}
	}
	saving := saver{Session: s, due: time.Now().Add(saveInterval)}
	exit, err := s.supervise(ctx, c.Gateway, sandbox.Command{Script: s.Rung.Run, Stdin: []byte(s.Prompt), Keep: keptOutput}, func() error {
		// Only for those who watch: the whole output arrives with the exit.
		sofar, err := s.Workspace.Peek(ctx, s.Launch.id())
		if news := err == nil && s.show(sofar); !saving.saveTree(ctx) && news {
			_ = s.Save(ctx, false)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.show(exit.Output)
	if why := c.Gateway.Absent(); why != "" && c.Gateway.Ledger.Tally().Tokens.Total() == 0 {
		return s.refusedAtOnce(why)
	}
	return s.conclude(ctx, c.Gateway, exit, text.LastLine(string(exit.Output), 200))
}

func (c Command) install(ctx context.Context, s *Session) error {
	if len(c.Files) > 0 {
		if err := s.Workspace.Put(ctx, c.Dir, c.Files); err != nil {
			return err
		}
	}
	if len(s.Turns) == 0 {
		s.Turns = []chat.Turn{{Role: chat.User, Text: s.Prompt}}
	}
	s.Turns = append(s.Turns, chat.Turn{Role: chat.Program})
	return s.launch(ctx, false, nil)
}

// show makes output the program's turn, and reports whether that is news.
func (s *Session) show(output []byte) bool {
	turn, now := &s.Turns[len(s.Turns)-1], string(output)
	if turn.Text == now {
		return false
	}
	turn.Text = now
	s.Announce(text.LastLine(now, 160))
	return true
}

// Abridged reports whether a program printed so much that the middle was not kept.
func (t *Transcript) Abridged() bool {
	return slices.ContainsFunc(t.Turns, func(turn chat.Turn) bool { return turn.Role == chat.Program && len(turn.Text) > keptOutput })
}

// Nop does nothing, which no sound task lets pass.
type Nop struct{}

// Work implements Agent.
func (Nop) Work(context.Context, *Session) error { return nil }
