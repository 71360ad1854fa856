package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/text"
)

// realKey is the length from which a key is looked for in what a model says. A shorter one is a
// local server's stand-in, such as "ollama", and would be found in honest text.
const realKey = 16

// relay hands on a reply that the provider has begun, and meters it before the agent can read it.
func (c *call) relay(ctx context.Context, reply *http.Response) (*http.Response, error) {
	header := c.concealHeader(reply.Header)
	if strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") {
		streamed := response(reply.StatusCode, header, nil)
		streamed.Body, streamed.ContentLength = c.stream(ctx, reply.Body), -1
		return streamed, nil
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxBody))
	m := meter{ended: true, lookout: lookout{canaries: c.Watch.Canaries}}
	if m.take(c.format, data); err == nil && !c.counts && !isReply(data) {
		defer c.settle(nil)
		return c.wrongAddress(fault.Permanent("%s did not answer as a model's API does: check its base URL (it sent %s)",
			c.Endpoint.URL.Host, text.Line(string(c.conceal(data, 1)), 100))), nil
	}
	if c.conclude(ctx, &m, err); err != nil {
		return nil, err
	}
	return response(reply.StatusCode, header, c.conceal(data, realKey)), nil
}

// stream passes events on as each line of them arrives, and settles when they end or are cut.
func (c *call) stream(ctx context.Context, upstream io.ReadCloser) io.ReadCloser {
	out, w := io.Pipe()
	go func() {
		defer upstream.Close()
		ctx, leave := context.WithCancel(ctx)
		defer leave()
		// A reader that has stopped reading must not keep the call from being cut.
		keepOpen := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		m := meter{lookout: lookout{canaries: c.Watch.Canaries}}
		lines := bufio.NewScanner(upstream)
		lines.Buffer(nil, maxBody)
		lines.Split(wholeLines)
		for ctx.Err() == nil && lines.Scan() {
			for line := range bytes.Lines(lines.Bytes()) {
				if event, ok := bytes.CutPrefix(line, []byte("data:")); ok {
					m.take(c.format, event)
				}
			}
			if _, err := w.Write(c.conceal(lines.Bytes(), realKey)); err != nil {
				leave()
			}
		}
		keepOpen()
		c.conclude(ctx, &m, lines.Err())
		w.CloseWithError(lines.Err())
	}()
	return out
}

// wholeLines splits after the last line that has arrived.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// isReply tells a reply in any format from, say, a page that asks to sign in.
func isReply(data []byte) bool {
	return json.Valid(data) && slices.ContainsFunc([]string{"usage", "content", "output", "choices", "candidates", "usageMetadata", "promptFeedback", "error", "0"},
		func(field string) bool { return gjson.GetBytes(data, field).Exists() })
}

// conclude records how a reply ended, and settles it.
func (c *call) conclude(ctx context.Context, m *meter, err error) {
	usage := m.result()
	if m.failure != "" {
		err = errors.New(text.Line(string(c.conceal([]byte(m.failure), 1)), 300))
	}
	broken := fmt.Errorf("the reply from %s broke off: %w", c.Endpoint.URL.Host, cmp.Or(err, io.ErrUnexpectedEOF))
	switch {
	case c.counts:
	case m.failure == "" && m.ended && (err == nil || m.final):
		c.Ledger.countBroken(false)
		c.recovered()
	case usage == nil:
		_ = c.broke(ctx, broken)
	default:
		_ = c.stumble(ctx, broken)
	}
	if !c.counts {
		c.Ledger.showing(false, m.lookout.found)
		c.served = text.Line(string(c.conceal([]byte(m.model), realKey)), 100)
		c.Ledger.servedBy(c.served)
	}
	c.settle(usage)
}

// conceal removes the key, which some servers repeat, if it has at least this many bytes.
func (c *call) conceal(data []byte, least int) []byte {
	if key := []byte(c.Endpoint.Key); len(key) >= least && bytes.Contains(data, key) {
		return bytes.ReplaceAll(data, key, []byte("[key]"))
	}
	return data
}

func (c *call) concealHeader(header http.Header) http.Header {
	header.Del("Set-Cookie")
	for _, values := range header {
		for i, value := range values {
			values[i] = string(c.conceal([]byte(value), realKey))
		}
	}
	return header
}

// refusal has a body that the clients of every format can read, and stops each at its first try.
func refusal(in *http.Request, status int, message string) *http.Response {
	kind := map[int]string{
		http.StatusPaymentRequired: "billing_error", http.StatusForbidden: "permission_error",
		http.StatusNotFound: "not_found_error", http.StatusRequestEntityTooLarge: "request_too_large", http.StatusBadGateway: "api_error",
	}[status]
	if status == http.StatusPaymentRequired && strings.HasPrefix(in.Header.Get("Originator"), "codex") {
		status, kind = http.StatusTooManyRequests, "insufficient_quota" // Codex would repeat a 402 five times
	}
	failure := map[string]any{"type": kind, "code": kind, "message": "proofloop: " + message}
	if geminiPath.MatchString(in.URL.Path) {
		failure["code"], failure["status"] = status, "FAILED_PRECONDITION"
	}
	body, _ := json.Marshal(map[string]any{"type": "error", "error": failure})
	return response(status, http.Header{"Content-Type": {"application/json"}, "X-Should-Retry": {"false"}}, body)
}

func response(status int, header http.Header, body []byte) *http.Response {
	header.Del("Content-Length")
	return &http.Response{
		StatusCode: status, Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
