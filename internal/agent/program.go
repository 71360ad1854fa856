package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	// gatewayPort is on the sandbox's own loopback, clear of what applications usually take.
	gatewayPort   = 28411
	watchInterval = 250 * time.Millisecond
	outcomeFile   = "outcome.json"
	saveInterval  = 2 * time.Second
)

var gatewayURL = fmt.Sprintf("http://127.0.0.1:%d", gatewayPort)

// Launch is the latest start of an agent that is a program. It outlives its worker, and the next
// worker joins it; but one that an outage has stopped is started again.
type Launch struct {
	N       int  `json:"n"`    // from 1
	Turn    int  `json:"turn"` // how many turns came before its own
	Resumes bool `json:"resumes,omitempty"`
	Over    bool `json:"over,omitempty"`
}

// id is the command's in the sandbox.
func (l Launch) id() string { return "agent-" + strconv.Itoa(l.N) }

func (s *Session) mustLaunch() bool { return s.NewSandbox || s.Launch.N == 0 || s.Launch.Over }

// launch readies the sandbox for a new start of the program, whose turns will follow those so far.
func (s *Session) launch(ctx context.Context, resumes bool, files tree.Files) error {
	if err := s.Workspace.StopAll(ctx); err != nil {
		return err
	}
	err := s.Workspace.Put(ctx, workspace.RunDir, append(files,
		tree.File{Path: "prompt.md", Mode: tree.Regular, Content: []byte(s.Prompt)},
		tree.File{Path: "system.md", Mode: tree.Regular, Content: []byte(s.System)},
		tree.File{Path: outcomeFile},
	))
	if err != nil {
		return err
	}
	s.NewSandbox, s.Launch = false, Launch{N: s.Launch.N + 1, Turn: len(s.Turns), Resumes: resumes}
	return s.Save(ctx, false)
}

// supervise runs or joins the program, with the gateway on its loopback, and calls look as it goes.
// An error from look ends the wait. The caller stops the program's processes.
func (s *Session) supervise(ctx context.Context, g *gateway.Gateway, command sandbox.Command, look func() error) (sandbox.Exit, error) {
	listener, err := s.Workspace.TakeCalls(ctx, gatewayPort)
	if err != nil {
		return sandbox.Exit{}, err
	}
	server := &http.Server{Handler: g.Handler(), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	server.BaseContext = func(net.Listener) context.Context { return context.WithoutCancel(ctx) } // for its trace
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	command.ID, command.Env = s.Launch.id(), slices.Concat(s.environment(), []string{
		"PROOFLOOP_PROMPT_FILE=" + workspace.RunDir + "/prompt.md",
		"PROOFLOOP_SYSTEM_PROMPT_FILE=" + workspace.RunDir + "/system.md",
		"PROOFLOOP_ATTEMPT=" + strconv.Itoa(s.N),
		"PROOFLOOP_MODEL=" + s.Rung.ModelID(),
		"ANTHROPIC_BASE_URL=" + gatewayURL, "ANTHROPIC_API_KEY=" + chat.Key,
		"OPENAI_BASE_URL=" + gatewayURL + "/v1", "OPENAI_API_KEY=" + chat.Key,
		"GOOGLE_GEMINI_BASE_URL=" + gatewayURL, "GEMINI_API_KEY=" + chat.Key,
	}, command.Env)
	timed, cancel := s.timed(ctx)
	defer cancel()
	var exit sandbox.Exit
	done := make(chan error, 1)
	go func() {
		var err error
		exit, err = s.Workspace.Run(timed, command)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			if err != nil && ctx.Err() == nil && timed.Err() != nil {
				exit = sandbox.Exit{TimedOut: true}
				exit.Output, err = s.Workspace.Peek(ctx, command.ID)
			}
			return exit, err
		case <-time.After(watchInterval):
			if err := cmp.Or(look(), g.Err()); err != nil {
				return sandbox.Exit{}, err
			}
		}
	}
}

// saver spaces out the checkpoints of a program's tree, each of which walks it.
type saver struct {
	*Session
	due time.Time
}

// saveTree saves if that is due. One that fails leaves the last, and the next may do better.
func (s *saver) saveTree(ctx context.Context) (tried bool) {
	began := time.Now()
	if began.Before(s.due) {
		return false
	}
	_ = s.Save(ctx, true)
	s.due = time.Now().Add(max(saveInterval, 10*time.Since(began)))
	return true
}

// conclude takes stock of a program that has ended. However it exited, if its last call met an
// outage and it has declared nothing, it was interrupted and has not failed.
func (s *Session) conclude(ctx context.Context, g *gateway.Gateway, exit sandbox.Exit, lastWords string) error {
	if err := s.readClaim(ctx); err != nil {
		return err
	}
	refused := g.Ledger.Tally().Refused
	switch trouble := g.Trouble(); {
	case exit.TimedOut:
		s.Notes = append(s.Notes, outOfTime)
	case exit.OutOfMemory:
		s.Notes = append(s.Notes, outOfMemory)
	case refused && s.Claim.Kind == "":
		s.Notes = append(s.Notes, outOfBudget)
	case trouble != nil && s.Claim.Kind == "":
		return s.interrupt(ctx, trouble)
	case exit.Code != 0:
		s.Notes = append(s.Notes, fmt.Sprintf("%s %d: %s", exited, exit.Code, cmp.Or(lastWords, "no output")))
	}
	return nil
}

// interrupt stops the program and keeps its work, so that the next try starts it again from there.
func (s *Session) interrupt(ctx context.Context, cause error) error {
	s.Launch.Over = true
	return cmp.Or(s.Save(ctx, false), s.Workspace.StopAll(ctx), s.Save(ctx, true), cause)
}

// readClaim reads what proofloop-outcome wrote. The agent could have written anything there, and
// what makes no sense is no claim.
func (s *Session) readClaim(ctx context.Context) error {
	files, err := s.Workspace.Get(ctx, workspace.RunDir, []string{outcomeFile}, 1<<20)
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
