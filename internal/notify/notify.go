// Package notify tells a person that a run waits for them, by a command or a webhook. An agent's words reach
// either only as data: never in a command line, and never as a chat's markup.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Timeout is for a command and a webhook together.
const Timeout = 30 * time.Second

// Target is a contract's notify.
type Target struct {
	Command    string `json:"command,omitempty"`
	Dir        string `json:"dir,omitempty"` // the contract's folder, on the machine that submitted it
	Webhook    string `json:"webhook,omitempty"`
	WebhookEnv string `json:"webhook_env,omitempty"`
}

// Notice is what is sent, as JSON.
type Notice struct {
	Version int         `json:"version"`
	ID      string      `json:"id"` // the same if it is sent again
	RunID   string      `json:"run_id"`
	Text    string      `json:"text"` // for a chat
	Request run.Request `json:"request"`
}

// HowToReply gives the commands that reply to a request.
func HowToReply(id string, r run.Request) string {
	if r.Topic == run.Question {
		return fmt.Sprintf("`proofloop answer %s TEXT`", id)
	}
	return fmt.Sprintf("`proofloop approve %s --request %d`, or `proofloop deny %[1]s`", id, r.N)
}

// markup is what chats take for a mention or a link.
var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "] (")

// Of is the notice of a run's request.
func Of(id string, r run.Request) Notice {
	said := fmt.Sprintf("proofloop run %s waits: %s\nReply with %s", id, markup.Replace(r.Message), HowToReply(id, r))
	return Notice{run.Version, fmt.Sprintf("%s/%d", id, r.N), id, said, r}
}

// URL is the webhook's, or empty if there is none.
func (t Target) URL(getenv func(string) string) (string, error) {
	if t.WebhookEnv == "" {
		return t.Webhook, nil
	}
	address := strings.TrimSpace(getenv(t.WebhookEnv))
	if hook, err := url.Parse(address); err != nil || hook.Scheme != "http" && hook.Scheme != "https" {
		return "", fmt.Errorf("%s must hold the webhook's http or https URL, in the shell of the run's worker", t.WebhookEnv)
	}
	return address, nil
}

// Send succeeds if the command or the webhook does: either way, somebody has been told.
func (t Target) Send(ctx context.Context, n Notice, getenv func(string) string) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	var sends []func() error
	if t.Command != "" {
		sends = append(sends, func() error { return t.run(ctx, n, body) })
	}
	if t.Webhook+t.WebhookEnv != "" {
		sends = append(sends, func() error { return t.post(ctx, n, body, getenv) })
	}
	done := make(chan error)
	for _, send := range sends {
		go func() { done <- send() }()
	}
	var errs []error
	for range sends {
		if err := <-done; err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) < len(sends) {
		return nil
	}
	return errors.Join(errs...)
}

func (t Target) run(ctx context.Context, n Notice, body []byte) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", t.Command)
	if _, err := os.Stat(t.Dir); err == nil { // a fleet's worker has no such folder
		cmd.Dir = t.Dir
	}
	cmd.Stdin, cmd.WaitDelay, cmd.SysProcAttr = bytes.NewReader(body), time.Second, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Env = append(cmd.Environ(), "PROOFLOOP_RUN="+n.RunID, "PROOFLOOP_REQUEST="+strconv.Itoa(n.Request.N),
		"PROOFLOOP_KIND="+string(n.Request.Topic), "PROOFLOOP_MESSAGE="+n.Request.Message)
	if output, err := cmd.CombinedOutput(); err != nil && !errors.Is(err, exec.ErrWaitDelay) { // which is what it has left running
		return fmt.Errorf("the notify command failed (%w): %s", cmp.Or(ctx.Err(), err), cmp.Or(text.LastLine(string(output), 200), "no output"))
	}
	return nil
}

func (t Target) post(ctx context.Context, n Notice, body []byte, getenv func(string) string) error {
	address, err := t.URL(getenv)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", n.ID)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }} // one would drop the body
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook at %s cannot be reached: %w", request.URL.Host, errors.Unwrap(err)) // without its path, which is its secret
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the webhook at %s answered %d", request.URL.Host, response.StatusCode)
	}
	return nil
}
