package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	resultBytes   = 24_000
	shellTimeout  = 2 * time.Minute
	parallelCalls = 8
)

var tools = []chat.Tool{
	tool("shell", "Run a command in a new shell in the repository's root. Long output loses its middle. "+
		"Calls in one step run in order, except that reads and read_only commands run together.",
		required("command", "The command."),
		optional("read_only", "boolean", "True if it changes nothing, as with grep, ls or git diff."),
		optional("timeout_seconds", "integer", "Default: 120.")),
	tool("read", "Read a text file, with line numbers.",
		required("path", "Relative to the repository's root."),
		optional("offset", "integer", "The first line to read, from 1."),
		optional("limit", "integer", "How many lines to read.")),
	tool("edit", "Replace one exact piece of a file. With an empty old_text, create a new file.",
		required("path", "Relative to the repository's root."),
		required("old_text", "Must be in the file exactly once, whitespace included, without line numbers."),
		required("new_text", "What takes its place.")),
	tool(DeclareTool, "End the attempt.",
		required("outcome", "ready: verify my changes. cannot_satisfy: a check cannot be met honestly. "+
			"needs_input: only a person can say how to go on.", "ready", "cannot_satisfy", "needs_input"),
		required("reason", "What you changed and why; or the conflict; or the question."),
		optional("check", "string", "For cannot_satisfy: the name of the check."),
		optional("fixes", "string", "For ready: tests that you have seen fail without your change and pass with it, one name on each line."),
		optional("confidence", "number", "From 0 to 1: how likely it is that your changes will pass.")),
}

// tools are those that the rung needs. It is the sandbox that keeps a read-only one from writing.
func (l *loop) tools() []chat.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t chat.Tool) bool { return l.Rung.ReadOnly && t.Name == "edit" })
}

// args are those of all the tools.
type args struct {
	Command  string  `json:"command"`
	ReadOnly bool    `json:"read_only"`
	Timeout  float64 `json:"timeout_seconds"`
	Path     string  `json:"path"`
	Offset   int     `json:"offset"`
	Limit    int     `json:"limit"`
	OldText  string  `json:"old_text"`
	NewText  *string `json:"new_text"`
	Outcome  string  `json:"outcome"`
	Reason   string  `json:"reason"`
	Check    string  `json:"check"`
	Fixes    string  `json:"fixes"`

	Confidence *float64 `json:"confidence"`
}

func parse(call chat.Call) (a args, err error) {
	if err := json.Unmarshal([]byte(call.Args), &a); err != nil {
		return a, mistakef("The arguments do not fit the tool's schema (%v). If they were cut off, send less at once.", err)
	}
	return a, nil
}

// mistake is the model's, and goes back to it as the call's result.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, a ...any) error { return mistake(fmt.Sprintf(format, a...)) }

// pending reports whether a call has yet to be made. No result is empty.
func pending(call chat.Call) bool { return call.Result == "" }

func changesFiles(call chat.Call) bool {
	a, _ := parse(call)
	return call.Name != "read" && (call.Name != "shell" || !a.ReadOnly)
}

// callTools makes the turn's next call, together with any after it that only read.
func (l *loop) callTools(ctx context.Context, turn *chat.Turn) error {
	first := slices.IndexFunc(turn.Calls, pending)
	end := first + 1
	for end < len(turn.Calls) && !changesFiles(turn.Calls[first]) && !changesFiles(turn.Calls[end]) {
		end++
	}
	batch := slices.Clone(turn.Calls[first:end])
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for i := range batch {
		l.Announce(Describe(batch[i]))
		group.Go(func() (err error) {
			// Under this id, a command that outlived its worker is joined rather than run again.
			id := fmt.Sprintf("%d.%d", len(l.Turns), first+i)
			batch[i].Result, err = l.call(groupCtx, id, batch[i])
			if m, ok := errors.AsType[mistake](err); ok {
				batch[i].Result, batch[i].Failed, err = string(m), true, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	copy(turn.Calls[first:], batch)
	return l.Save(ctx, changesFiles(batch[0]) && batch[0].Name != DeclareTool)
}

func (l *loop) call(ctx context.Context, id string, call chat.Call) (string, error) {
	a, err := parse(call)
	if err != nil {
		return "", err
	}
	switch call.Name {
	case "shell":
		return l.shell(ctx, id, a)
	case "read":
		return l.read(ctx, a)
	case "edit":
		if l.Rung.ReadOnly {
			return "", mistake("The files are read-only.")
		}
		return l.edit(ctx, id, a)
	case DeclareTool:
		return l.declareOutcome(a)
	default:
		return "", mistakef("There is no tool %q. The tools are shell, read, edit and declare_outcome.", call.Name)
	}
}

func (l *loop) shell(ctx context.Context, id string, a args) (string, error) {
	if strings.TrimSpace(a.Command) == "" {
		return "", mistake("shell needs a command.")
	}
	timeout := shellTimeout
	if a.Timeout > 0 {
		timeout = time.Duration(min(a.Timeout, 24*60*60) * float64(time.Second))
	}
	exit, err := l.Workspace.Run(ctx, sandbox.Command{ID: id, Script: a.Command, Env: l.environment(), Timeout: timeout, Keep: resultBytes})
	ending := fmt.Sprintf("[exit code %d]", exit.Code)
	switch {
	case exit.TimedOut:
		ending = "[killed after " + text.Duration(timeout) + "]"
	case exit.OutOfMemory:
		ending = "[killed: out of memory]"
	}
	return strings.TrimLeft(strings.TrimRight(text.Safe(string(exit.Output)), "\n")+"\n"+ending, "\n"), err
}

func (l *loop) declareOutcome(a args) (string, error) {
	switch {
	case !slices.Contains([]string{"ready", string(run.CannotSatisfy), string(run.NeedsInput)}, a.Outcome):
		return "", mistake("outcome must be ready, cannot_satisfy or needs_input.")
	case a.Outcome != "ready" && strings.TrimSpace(a.Reason) == "":
		return "", mistakef("%s needs a reason.", a.Outcome)
	}
	l.declare(run.Claim{Kind: a.Outcome, Check: a.Check, Reason: a.Reason, Fixes: strings.Split(a.Fixes, "\n"), Confidence: a.Confidence})
	return "Recorded.", nil
}

type parameter struct {
	name     string
	required bool
	schema   map[string]any
}

// required is a string that the model must give.
func required(name, description string, values ...string) parameter {
	p := optional(name, "string", description)
	if p.required = true; len(values) > 0 {
		p.schema["enum"] = values
	}
	return p
}

func optional(name, kind, description string) parameter {
	return parameter{name: name, schema: map[string]any{"type": kind, "description": description}}
}

func tool(name, description string, parameters ...parameter) chat.Tool {
	properties, needed := map[string]any{}, []string{}
	for _, p := range parameters {
		if properties[p.name] = p.schema; p.required {
			needed = append(needed, p.name)
		}
	}
	return chat.Tool{Name: name, Description: description, Schema: map[string]any{"type": "object", "properties": properties, "required": needed}}
}
