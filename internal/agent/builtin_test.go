package agent

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/sandbox"
)

type modelFunc func(context.Context, chat.Request) (chat.Turn, error)

func (f modelFunc) Reply(ctx context.Context, r chat.Request) (chat.Turn, error) { return f(ctx, r) }

// echoing answers each command with itself, and a time that is never the same.
type echoing struct {
	Workspace
	ran []string
}

func (w *echoing) Run(_ context.Context, c sandbox.Command) (sandbox.Exit, error) {
	w.ran = append(w.ran, c.Script)
	return sandbox.Exit{Output: fmt.Appendf(nil, "%s\nin 0.%ds", c.Script, len(w.ran))}, nil
}

func (*echoing) Peek(context.Context, string) ([]byte, error) { return nil, nil }

func session() *Session {
	return &Session{
		Prompt: "the packet", Workspace: &echoing{}, TimeLeft: func() time.Duration { return time.Hour }, Transcript: &Transcript{},
		Save: func(context.Context, bool) error { return nil }, Announce: func(string) {},
	}
}

func shellStep(command string) (chat.Turn, error) {
	return chat.Turn{Role: chat.Assistant, Calls: []chat.Call{{Name: "shell", Args: fmt.Sprintf(`{"command":%q}`, command)}}}, nil
}

var lastWord = chat.Turn{Role: chat.Assistant, Text: "Done."}

func TestACycleIsWarnedOfAndThenStopped(t *testing.T) {
	s, calls, warned := session(), 0, 0
	require.NoError(t, Builtin{modelFunc(func(_ context.Context, r chat.Request) (chat.Turn, error) {
		if last := r.Turns[len(r.Turns)-1]; len(last.Calls) > 0 && strings.Contains(last.Calls[0].Result, "repeating yourself") {
			warned++
		}
		calls++
		return shellStep([]string{"ls", "pwd"}[calls%2])
	})}.Work(t.Context(), s))
	assert.Equal(t, []string{"the agent was stopped for repeating itself"}, s.Notes)
	assert.Equal(t, 6, calls)
	assert.Equal(t, 2, warned)
	assert.NotEqual(t, s.Turns[1].Calls[0].ID, s.Turns[2].Calls[0].ID)
}

func TestTheSameCheckAfterEachNewEditIsNoCycle(t *testing.T) {
	s, calls := session(), 0
	require.NoError(t, Builtin{modelFunc(func(context.Context, chat.Request) (chat.Turn, error) {
		if calls++; calls > 20 {
			return lastWord, nil
		}
		return shellStep([]string{"make test", fmt.Sprint("edit ", calls)}[calls%2])
	})}.Work(t.Context(), s))
	assert.Empty(t, s.Notes)
}

func TestASmallContext(t *testing.T) {
	for limit, want := range map[int][]string{5000: nil, 5: {"the task does not fit in the model's context"}} {
		s, steps := session(), 0
		require.NoError(t, Builtin{modelFunc(func(_ context.Context, r chat.Request) (chat.Turn, error) {
			assert.True(t, strings.HasPrefix(r.Turns[0].Text, "the packet"))
			if size(r.Turns) > limit {
				return chat.Turn{}, &chat.Refusal{Status: 400, Body: "the request exceeds the available context size"}
			}
			if steps++; steps > 10 {
				return lastWord, nil
			}
			return shellStep(strings.Repeat(fmt.Sprint(steps), 1000))
		})}.Work(t.Context(), s))
		assert.Equal(t, want, s.Notes)
	}
}

func TestASavedReplyIsNotBoughtAgain(t *testing.T) {
	s := session()
	s.Turns = []chat.Turn{{Role: chat.User, Text: s.Prompt}, {Role: chat.Assistant, Calls: []chat.Call{
		{Name: "shell", Args: `{"command":"first"}`, Result: "done"},
		{Name: "shell", Args: `{"command":"second"}`},
		{Name: "declare_outcome", Args: `{"outcome":"cannot_satisfy","reason":"why\u001b[2J","check":"c"}`},
	}}}
	next := s.Continue()
	require.NoError(t, Builtin{}.Work(t.Context(), s))
	assert.Equal(t, []string{"second"}, s.Workspace.(*echoing).ran)
	assert.Equal(t, "why", s.Claim.Reason)
	assert.True(t, next.Turns[1].Calls[1].Failed, "a conversation that goes on answers the calls that were cut short")
}

func TestEndings(t *testing.T) {
	refuse := func(status int) modelFunc {
		return func(context.Context, chat.Request) (chat.Turn, error) {
			return chat.Turn{}, &chat.Refusal{Status: status}
		}
	}
	err := Builtin{refuse(503)}.Work(t.Context(), session())
	require.Error(t, err)
	assert.False(t, fault.IsPermanent(err), "an outage is infrastructure")
	assert.True(t, fault.IsPermanent(Builtin{refuse(404)}.Work(t.Context(), session())))

	late := session()
	late.TimeLeft = func() time.Duration { return 0 }
	require.NoError(t, Builtin{modelFunc(func(ctx context.Context, _ chat.Request) (chat.Turn, error) {
		return chat.Turn{}, ctx.Err()
	})}.Work(t.Context(), late))
	assert.Equal(t, []string{outOfTime}, late.Notes)

	silent := session()
	require.NoError(t, Builtin{modelFunc(func(context.Context, chat.Request) (chat.Turn, error) {
		return chat.Turn{Role: chat.Assistant}, nil
	})}.Work(t.Context(), silent))
	assert.Equal(t, []string{"the agent was stopped for repeating itself"}, silent.Notes)
}
