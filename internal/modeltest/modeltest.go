// Package modeltest is a model provider for tests: it plays a script, in the format that it is
// called in, and refuses the malformed histories that real providers refuse.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Key is the only key that the provider takes.
const Key = "sk-test-0123456789"

// Every reply reports this usage.
const (
	InputTokens      = 100
	CacheReadTokens  = 400
	CacheWriteTokens = 200
	OutputTokens     = 50
)

// Step is one reply.
type Step struct {
	Say   string `yaml:"say"`
	Think bool   `yaml:"think"` // add reasoning, in the formats that have it
	Calls []Call `yaml:"calls"`
	Shell string `yaml:"shell"` // a command, for whichever shell tool the request offers
	Cut   bool   `yaml:"cut"`

	Status int    `yaml:"status"` // an error, with Say as its message
	Break  bool   `yaml:"break"`  // drop the connection in the middle of the reply
	Hang   bool   `yaml:"hang"`   // never answer
	Wait   string `yaml:"wait"`   // answer only once this file exists
	Expect string `yaml:"expect"` // must be in the request
	Reject string `yaml:"reject"` // must not be
	Times  int    `yaml:"times"`  // zero: once
}

// Call is a call of a tool. Args that are a string are sent as they are, JSON or not.
type Call struct {
	Tool string `yaml:"tool"`
	Args any    `yaml:"args"`
}

func (c Call) arguments() string {
	if raw, ok := c.Args.(string); ok {
		return raw
	}
	data, _ := json.Marshal(c.Args)
	return string(data)
}

// Provider is an http.Handler.
type Provider struct {
	// Seen, if set, is told of each request, numbered from 1.
	Seen func(n int, path string, body []byte)

	mu    sync.Mutex
	steps []Step
	calls int
}

// New makes a provider that plays steps in order.
func New(steps []Step) *Provider {
	p := &Provider{}
	for _, step := range steps {
		for range cmp.Or(step.Times, 1) {
			p.steps = append(p.steps, step)
		}
	}
	return p
}

func (p *Provider) next(path string, body []byte) (step Step, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls++; p.Seen != nil {
		p.Seen(p.calls, path, body)
	}
	if p.calls > len(p.steps) {
		return Step{Status: http.StatusBadRequest, Say: "the script has ended"}, p.calls
	}
	return p.steps[p.calls-1], p.calls
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	step, n := p.next(r.URL.Path, body)
	key := cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	reply := formatAt(r.URL.Path)
	switch problem := unanswered(body); {
	case key != Key:
		step = Step{Status: http.StatusUnauthorized, Say: "incorrect API key: " + key}
	case reply == nil:
		step = Step{Status: http.StatusNotFound, Say: "no such path"}
	case problem != "":
		step = Step{Status: http.StatusBadRequest, Say: problem}
	case !strings.Contains(string(body), step.Expect):
		step = Step{Status: http.StatusBadRequest, Say: fmt.Sprintf("request %d lacks %q", n, step.Expect)}
	case step.Reject != "" && strings.Contains(string(body), step.Reject):
		step = Step{Status: http.StatusBadRequest, Say: fmt.Sprintf("request %d has %q", n, step.Reject)}
	case step.Shell != "":
		step.Calls = []Call{shellCall(string(body), step.Shell)}
	}

	for step.Wait != "" && r.Context().Err() == nil {
		if _, err := os.Stat(step.Wait); err == nil {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case step.Hang:
		<-r.Context().Done()
	case step.Status != 0:
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(step.Status)
		_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "error", "message": step.Say}})
	default:
		whole, events := reply(step, n)
		switch {
		case gjson.GetBytes(body, "stream").Bool(), r.URL.Query().Get("alt") == "sse":
			stream(w, events, step.Break)
		case step.Break:
			panic(http.ErrAbortHandler)
		default:
			_ = json.NewEncoder(w).Encode(whole)
		}
	}
}

func stream(w http.ResponseWriter, events []object, breaks bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "data: %s\n\n", data)
		if _ = http.NewResponseController(w).Flush(); breaks {
			panic(http.ErrAbortHandler)
		}
	}
}

// shellCall runs a command with the tool that the agent has for it.
func shellCall(request, command string) Call {
	offers := func(tool string) bool { return strings.Contains(request, `"name":"`+tool+`"`) }
	if offers("exec") { // Codex's newer models reach their tools from JavaScript
		return Call{"exec", "text(await tools.exec_command(" + Call{Args: object{"cmd": command}}.arguments() + "))"}
	}
	if offers("exec_command") {
		return Call{"exec_command", object{"cmd": command}}
	}
	for _, tool := range []string{"Bash", "bash", "run_shell_command"} {
		if offers(tool) {
			return Call{tool, object{"command": command, "description": "Run it"}}
		}
	}
	return Call{"shell", object{"command": command}}
}
