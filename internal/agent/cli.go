package agent

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/adapter"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/gateway"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	cliFolder = "cli"
	cliHome   = workspace.RunDir + "/" + cliFolder
	// Half of keptEvents is how much of an agent's output is read as steps.
	keptEvents      = 64 << 20
	maxConversation = 64 << 20

	carryOn = "You were interrupted. Check that your last edits are in the working directory, and go on with the task."
)

// CLI is an agent from npm, run in the sandbox.
type CLI struct {
	adapter.CLI
	Gateway *gateway.Gateway
	// Conversation is the agent's own files for it, as last kept: by this attempt, or the one that it continues.
	Conversation tree.Files
	Keep         func(context.Context, tree.Files) error
}

// Work implements Agent.
func (c CLI) Work(ctx context.Context, s *Session) error {
	if s.mustLaunch() {
		if err := c.install(ctx, s, len(c.Conversation) > 0); err != nil {
			return err
		}
	}
	f := &follower{saver: saver{Session: s}, cli: c, announced: len(callsIn(s.Turns[s.Launch.Turn:]))}
	exit, err := s.supervise(ctx, c.Gateway, c.command(s), func() error { return f.look(ctx) })
	if outage, ok := errors.AsType[gateway.Outage](err); ok {
		return cmp.Or(f.keepConversation(ctx), s.interrupt(ctx, outage))
	} else if err != nil {
		return err
	}
	if err := errors.Join(s.Workspace.StopAll(ctx), f.read(ctx), f.keepConversation(ctx)); err != nil {
		return err
	}

	if n := len(f.steps.Turns); n > 0 && len(f.steps.Turns[n-1].Calls) == 0 {
		s.Announce(text.Line(f.steps.Turns[n-1].Text, 160))
	}

	idle, rejected, refusals := len(f.steps.Turns) == 0 && !exit.TimedOut, c.Gateway.Rejected(), c.Gateway.Refusals()
	switch {
	case !idle, c.Gateway.Trouble() != nil, c.Gateway.Ledger.Tally().Refused:
	case s.Launch.Resumes && exit.Code != 0:
		// It cannot open its conversation, or the provider will not have it. A new one is better than none.
		if err := c.install(ctx, s, false); err != nil {
			return err
		}
		return c.Work(ctx, s)
	case rejected != "" && len(s.steps()) == 0:
		return s.refusedAtOnce(rejected)
	case len(refusals) > 0 && len(s.steps()) == 0: // as when it puts a newer model in the place of the rung's
		return fault.Permanent("the gateway refused the first call of %s: %s", c.Name, refusals[0])
	}
	return s.conclude(ctx, c.Gateway, exit, text.Line(cmp.Or(f.steps.Failure, strings.Join(f.stray, " ")), 400))
}

func (c CLI) invocation(s *Session, resumes bool) adapter.Invocation {
	return c.Start(adapter.Launch{
		Home: cliHome, Gateway: gatewayURL, Key: chat.Key, Kind: c.Gateway.Endpoint.Kind, API: c.Gateway.Endpoint.API,
		Model: s.Rung.ModelID(), System: s.System, Resume: resumes, ReadOnly: s.Rung.ReadOnly,
	})
}

func (c CLI) install(ctx context.Context, s *Session, resumes bool) error {
	files := tree.Files{{Path: cliFolder}} // removes what an earlier launch left
	prompt := chat.Turn{Role: chat.User, Text: s.Prompt, Restart: !resumes && len(s.Turns) > 0}
	if resumes {
		for _, file := range c.Conversation {
			files = append(files, tree.File{Path: path.Join(cliFolder, file.Path), Mode: tree.Regular, Content: file.Content})
		}
		if len(s.steps()) > 0 {
			prompt.Text = carryOn
		}
	}
	for name, content := range c.invocation(s, resumes).Files {
		files = append(files, tree.File{Path: path.Join(cliFolder, name), Mode: tree.Regular, Content: []byte(content)})
	}
	s.Turns = append(s.Turns, prompt)
	return s.launch(ctx, resumes, files)
}

// command keeps the agent's stderr for the end, so that it cannot land inside a line of its events.
func (c CLI) command(s *Session) sandbox.Command {
	invocation := c.invocation(s, s.Launch.Resumes)
	return sandbox.Command{
		Script: fmt.Sprintf(`%s "$@" 2>%s/stderr; code=$?; echo; tail -c 2000 %[2]s/stderr; echo; exit $code`, c.Program, cliHome),
		Args:   invocation.Args, Env: invocation.Env, Stdin: []byte(s.Turns[s.Launch.Turn-1].Text), Keep: keptEvents,
	}
}

// follower turns a launch's output into turns as it comes. A new worker reads it again from its start.
type follower struct {
	saver
	cli    CLI
	steps  adapter.Steps
	offset int
	stray  []string // the last lines that were not events

	announced    int // calls
	savedResults int
}

func (f *follower) look(ctx context.Context) error {
	before := f.offset
	_ = f.read(ctx) // a broken tunnel is for the wait to find
	if f.steps.Results > f.savedResults && f.saveTree(ctx) {
		f.savedResults = f.steps.Results
		_ = f.keepConversation(ctx)
	} else if f.offset > before {
		_ = f.Save(ctx, false)
	}
	// Left alone, some agents would go on trying for minutes, on the attempt's clock.
	if outage, ok := errors.AsType[gateway.Outage](f.cli.Gateway.Trouble()); ok {
		return outage
	}
	return nil
}

func (f *follower) read(ctx context.Context) error {
	more, err := f.Workspace.Tail(ctx, f.Launch.id(), f.offset)
	if more = more[:bytes.LastIndexByte(more, '\n')+1]; len(more) == 0 {
		return err
	}
	f.offset += len(more)
	for line := range bytes.Lines(more) {
		if event := gjson.ParseBytes(line); event.IsObject() {
			f.cli.Read(&f.steps, event)
		} else if words := text.Line(string(line), 200); words != "" {
			f.stray = append(f.stray[max(0, len(f.stray)-9):], words)
		}
	}
	f.Turns = append(f.Turns[:f.Launch.Turn], f.steps.Turns...)
	calls := callsIn(f.steps.Turns)
	for ; f.announced < len(calls); f.announced++ {
		f.Announce(Describe(calls[f.announced]))
	}
	return nil
}

func callsIn(turns []chat.Turn) (calls []chat.Call) {
	for _, turn := range turns {
		calls = append(calls, turn.Calls...)
	}
	return calls
}

// keepConversation saves the agent's own record of it. That is hostile input, which goes nowhere
// but into another agent's sandbox.
func (f *follower) keepConversation(ctx context.Context) error {
	listed, err := f.Workspace.Changes(ctx, cliHome)
	var paths []string
	for _, file := range listed {
		if doublestar.MatchUnvalidated(f.cli.CLI.Conversation, file.Path) && tree.SafePath(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	files, readErr := f.Workspace.Get(ctx, cliHome, paths, maxConversation)
	switch err = cmp.Or(err, readErr); {
	case errors.Is(err, tree.ErrTooLarge), errors.Is(err, sandbox.ErrTooManyChanges):
		files = nil // the next launch starts afresh
	case err != nil:
		return err
	}
	return f.cli.Keep(ctx, slices.DeleteFunc(files, func(file tree.File) bool { return file.Mode == tree.Removed || file.Mode == tree.Link }))
}
