package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	filesDir = "/agent"
	// gatewayPort is on the sandbox's own loopback, clear of what applications usually take.
	gatewayPort = 28411
	// commandID lets a new worker join the agent that an old one started.
	commandID     = "agent"
	keptOutput    = 512 << 10
	watchInterval = 250 * time.Millisecond
)

// Command is any program, run in the sandbox.
type Command struct {
	Files   tree.Files
	Gateway http.Handler
}

// Work implements Agent.
func (c Command) Work(ctx context.Context, s *Session) error {
	if s.NewSandbox || len(s.Turns) == 0 {
		if err := c.install(ctx, s); err != nil {
			return err
		}
	}
	listener, err := s.Workspace.Listen(ctx, gatewayPort)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: c.Gateway, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	exit, err := c.watch(ctx, s)
	if err != nil {
		return err
	}
	s.show(exit.Output)
	switch {
	case exit.TimedOut:
		s.Notes = append(s.Notes, outOfTime)
	case exit.OutOfMemory:
		s.Notes = append(s.Notes, "the agent ran out of memory")
	case exit.Code != 0:
		s.Notes = append(s.Notes, fmt.Sprintf("the agent exited %d: %s", exit.Code, cmp.Or(text.LastLine(string(exit.Output), 200), "no output")))
	}
	return c.readClaim(ctx, s)
}

func (c Command) install(ctx context.Context, s *Session) error {
	err := s.Workspace.Put(ctx, workspace.RunDir, tree.Files{
		{Path: "prompt.md", Mode: tree.Regular, Content: []byte(s.Prompt)},
		{Path: "system.md", Mode: tree.Regular, Content: []byte(s.System)},
	})
	if err == nil && len(c.Files) > 0 {
		err = s.Workspace.Put(ctx, filesDir, c.Files)
	}
	if err != nil {
		return err
	}
	s.Turns = []chat.Turn{{Role: chat.User, Text: s.Prompt}, {Role: chat.Program}}
	return s.Save(ctx, false)
}

// watch runs or joins the program, and saves its output as it comes.
func (c Command) watch(ctx context.Context, s *Session) (exit sandbox.Exit, err error) {
	gateway := fmt.Sprintf("http://127.0.0.1:%d", gatewayPort)
	command := sandbox.Command{
		ID: commandID, Script: s.Rung.Run, Stdin: []byte(s.Prompt), Keep: keptOutput,
		Env: append([]string{
			"PROOFLOOP_PROMPT_FILE=" + workspace.RunDir + "/prompt.md",
			"PROOFLOOP_SYSTEM_PROMPT_FILE=" + workspace.RunDir + "/system.md",
			"PROOFLOOP_ATTEMPT=" + strconv.Itoa(s.N),
			"PROOFLOOP_MODEL=" + s.Rung.ModelID(),
			"ANTHROPIC_BASE_URL=" + gateway, "ANTHROPIC_API_KEY=" + chat.Key,
			"OPENAI_BASE_URL=" + gateway + "/v1", "OPENAI_API_KEY=" + chat.Key,
		}, environment...),
	}
	// The deadline is kept here and not by the guest, so that the agent's clock stands still while
	// it waits for a worker. The caller stops its processes.
	timed, cancel := context.WithDeadline(ctx, s.Deadline)
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		exit, err = s.Workspace.Run(timed, command)
	}()
	for {
		select {
		case <-done:
			if err != nil && ctx.Err() == nil && timed.Err() != nil {
				exit = sandbox.Exit{TimedOut: true}
				exit.Output, err = s.Workspace.Peek(ctx, commandID)
			}
			return exit, err
		case <-time.After(watchInterval):
			// Only for those who watch: the whole output arrives with the exit.
			if sofar, err := s.Workspace.Peek(ctx, commandID); err == nil && s.show(sofar) {
				_ = s.Save(ctx, false)
			}
		}
	}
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

// readClaim reads what proofloop-outcome wrote. The agent could have written anything there, and
// what makes no sense is no claim.
func (Command) readClaim(ctx context.Context, s *Session) error {
	files, err := s.Workspace.Get(ctx, workspace.RunDir, []string{"outcome.json"}, 1<<20)
	if errors.Is(err, tree.ErrTooLarge) {
		return nil
	} else if err != nil {
		return err
	}
	var claim run.Claim
	if json.Unmarshal(files[0].Content, &claim) == nil {
		s.declare(claim)
	}
	return nil
}
