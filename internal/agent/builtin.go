package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	maxSteps  = 250
	maxTokens = 16_384
	// A step is stale when it did nothing that an earlier one had not, with the same results.
	staleWarning = 2
	staleLimit   = 4

	goOn      = "Your last reply was empty or cut off, and called no tool. Go on in smaller steps, or call declare_outcome."
	repeating = "\n\n[You are repeating yourself: these calls gave these same results before. Try something else, or call declare_outcome.]"
)

// Builtin is a tool loop. It runs in the worker, so the sandbox needs nothing but a shell.
type Builtin struct{ Model chat.Model }

// Work implements Agent.
func (b Builtin) Work(ctx context.Context, s *Session) error {
	if len(s.Turns) == s.Inherited {
		s.Turns = append(s.Turns, chat.Turn{Role: chat.User, Text: s.Prompt})
	}
	timed, cancel := s.timed(ctx)
	defer cancel()
	note, err := (&loop{Session: s, model: b.Model, maxTokens: maxTokens}).run(timed)
	if err != nil && ctx.Err() == nil && timed.Err() != nil {
		note, err = outOfTime, nil
	}
	if note != "" {
		s.Notes = append(s.Notes, note)
	}
	return err
}

type loop struct {
	*Session
	model      chat.Model
	maxTokens  int64
	signatures []string // of the steps, once they are complete
}

// run decides each step from the transcript alone, so it can begin at any of them. It returns a
// note if the agent did not end of its own accord.
func (l *loop) run(ctx context.Context) (note string, err error) {
	for note == "" && err == nil {
		switch last := &l.Turns[len(l.Turns)-1]; {
		case slices.ContainsFunc(last.Calls, pending):
			err = l.callTools(ctx, last)
		case l.Claim.Kind != "":
			return "", nil
		case last.Role == chat.Assistant && len(last.Calls) == 0 && !last.Cut && strings.TrimSpace(last.Text) != "":
			return "", nil // it has had its last word; the tree is verified all the same
		case l.staleSteps() >= staleLimit:
			return "the agent was stopped for repeating itself", nil
		case len(l.steps()) >= maxSteps:
			return fmt.Sprintf("the agent was stopped after %d steps", maxSteps), nil
		default:
			l.nudge(last)
			note, err = l.ask(ctx)
		}
	}
	return note, err
}

func (l *loop) nudge(last *chat.Turn) {
	switch {
	case last.Role != chat.Assistant:
	case len(last.Calls) == 0:
		l.Turns = append(l.Turns, chat.Turn{Role: chat.User, Text: goOn})
	case l.staleSteps() >= staleWarning:
		call := &last.Calls[len(last.Calls)-1]
		call.Result = strings.TrimSuffix(call.Result, repeating) + repeating
	}
}

// ask buys one reply, and saves it before anything is done about it.
func (l *loop) ask(ctx context.Context) (note string, err error) {
	if _, err := l.Workspace.Peek(ctx, ""); err != nil { // with no sandbox to act in, a reply is not worth buying
		return "", err
	}
	if size(l.window()) > maxWindow {
		l.compact()
	}
	reply, err := l.model.Reply(ctx, chat.Request{System: l.System, Tools: l.tools(), Turns: l.window(), MaxTokens: l.maxTokens})
	if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
		return l.refused(refusal)
	} else if err != nil {
		return "", fmt.Errorf("call %s: %w", l.Rung.Model, err)
	}
	l.nameCalls(reply.Calls)
	if l.Turns = append(l.Turns, reply); len(reply.Calls) == 0 {
		l.Announce(text.Line(reply.Text, 160))
	}
	return "", l.Save(context.WithoutCancel(ctx), false)
}

func (l *loop) refused(refusal *chat.Refusal) (note string, err error) {
	said := text.Line(refusal.Error(), 400)
	switch {
	case refusal.Status == http.StatusPaymentRequired:
		return outOfBudget, nil
	case refusal.ContextFull():
		if l.shrink() {
			return "", nil
		}
		return "the task does not fit in the model's context", nil
	case refusal.Passing():
		return "", fmt.Errorf("call %s: %s", l.Rung.Model, said)
	case len(l.steps()) == 0 && l.Inherited == 0:
		return "", l.refusedAtOnce(said)
	default:
		return "the provider refused a call: " + said, nil // what the agent has done is worth verifying
	}
}

// nameCalls gives each call an id of its own and a name, which some servers fail to.
func (l *loop) nameCalls(calls []chat.Call) {
	taken := map[string]bool{"": true}
	for _, turn := range l.Turns {
		for _, call := range turn.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		if taken[calls[i].ID] {
			calls[i].ID = fmt.Sprintf("call_%d_%d", len(l.Turns), i)
		}
		calls[i].Name, taken[calls[i].ID] = cmp.Or(calls[i].Name, "unnamed"), true
	}
}

// staleSteps counts the stale steps in a row at the transcript's end, so it catches cycles too.
func (l *loop) staleSteps() (stale int) {
	seen := map[string]bool{"": true} // a step that calls nothing is stale from the first
	for i, step := range l.steps() {
		if i == len(l.signatures) {
			l.signatures = append(l.signatures, signature(step))
		}
		if stale++; !seen[l.signatures[i]] {
			stale = 0
		}
		seen[l.signatures[i]] = true
	}
	return stale
}

func signature(step chat.Turn) (s string) {
	for _, call := range step.Calls {
		s += call.Name + call.Args + diagnostic.Fingerprint([]byte(strings.TrimSuffix(call.Result, repeating)))
	}
	return s
}
