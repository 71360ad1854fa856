package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/proofloop/proofloop/internal/modeltest"
)

// tirelessModel plays any number of builtin agents at once, and keeps the bill. Each takes three steps, of which the
// last makes the fix only if the work of the others is still there. Its first reply gives a conversation a number,
// so a call that is bought again, or an agent that starts again, is told from the next.
type tirelessModel struct {
	mu    sync.Mutex
	calls []bought
	heard func(context.Context, bought) // may be nil
}

type bought struct {
	conversation, step int
	asked              time.Time
}

const thinking = 200 * time.Millisecond

var stepMark = regexp.MustCompile(`conversation-(\d+)-step-(\d)`)

func (m *tirelessModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	call := bought{conversation: len(m.calls) + 1, asked: time.Now()}
	if marks := stepMark.FindAllSubmatch(body, -1); marks != nil {
		call.conversation, _ = strconv.Atoi(string(marks[len(marks)-1][1]))
		call.step, _ = strconv.Atoi(string(marks[len(marks)-1][2]))
	}
	m.calls = append(m.calls, call)
	if m.mu.Unlock(); m.heard != nil {
		m.heard(r.Context(), call)
	}

	commands := []string{"touch one", "sleep 0.3; touch two", "test -e one && test -e two && touch fixed"}
	if bytes.Contains(body, []byte("rationale.json")) {
		commands = []string{`printf 'Do the task.\nBe thorough.\n' >prompt.md`, `echo '{"hypothesis": "haste", "fix": "care"}' >rationale.json`, "true"}
	} else if bytes.Contains(body, []byte("Be thorough.")) {
		commands[2] += " thorough"
	}
	reply := modeltest.Step{Say: "Done."}
	if call.step < len(commands) {
		reply = modeltest.Step{Shell: fmt.Sprintf("%s # conversation-%d-step-%d", commands[call.step], call.conversation, call.step+1)}
	}
	time.Sleep(thinking)
	r.Body = io.NopCloser(bytes.NewReader(body))
	modeltest.New([]modeltest.Step{reply}).ServeHTTP(w, r)
}

// audit gives the calls that were bought again, as each was first asked, and counts the agents that got past their first.
// One that is not the latest of its conversation is an error.
func (m *tirelessModel) audit() (again []bought, agents int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	latest := map[int]bought{}
	for _, call := range m.calls {
		switch last, known := latest[call.conversation]; {
		case known && call.step < last.step:
			return nil, 0, fmt.Errorf("conversation %d went back from step %d to %d", call.conversation, last.step, call.step)
		case known && call.step == last.step:
			again = append(again, last)
		}
		latest[call.conversation] = call
	}
	for _, last := range latest {
		if last.step == 0 {
			again = append(again, last)
		} else {
			agents++
		}
	}
	return again, agents, nil
}

// tireless serves that model at $MODEL_URL, and adds a line for each call to $WORK/calls. While there is a
// $WORK/hold, it keeps each agent waiting for its step 2.
func tireless(ts *testscript.TestScript, _ bool, _ []string) {
	log, err := os.Create(filepath.Join(ts.Getenv("WORK"), "calls"))
	ts.Check(err)
	hold := filepath.Join(ts.Getenv("WORK"), "hold")
	server := httptest.NewServer(&tirelessModel{heard: func(ctx context.Context, c bought) {
		fmt.Fprintf(log, "conversation %d step %d\n", c.conversation, c.step)
		for _, err := os.Stat(hold); c.step == 2 && err == nil && ctx.Err() == nil; _, err = os.Stat(hold) {
			time.Sleep(20 * time.Millisecond)
		}
	}})
	ts.Defer(func() { server.CloseClientConnections(); server.Close(); log.Close() })
	ts.Setenv("KEY", modeltest.Key)
	ts.Setenv("MODEL_URL", server.URL)
}
