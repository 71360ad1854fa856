// Package gateway is the only way from an agent to a model, and the only source of cost. It holds
// the real key, reserves each call's worst case before forwarding it, and settles on the usage that
// the provider reports. When in doubt it refuses the call or charges the reservation.
package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// DrainTime is how long a worker that is told to stop waits for calls that are paid for.
	DrainTime = 30 * time.Second
	// maxBody bounds a request, and a reply or one event of it.
	maxBody = 32 << 20
)

// Config is what one attempt may call.
type Config struct {
	Endpoint plan.Endpoint
	Model    string // the provider's id for it; empty: nothing may be called
	Ledger   *Ledger
	// Announce runs between a reservation and its call, which is not sent if it fails. It puts the
	// reservation where it would survive the loss of this host.
	Announce func() error
}

// Gateway is an http.RoundTripper for agents in the worker, and has a Handler for those in sandboxes.
type Gateway struct {
	Config
	open  context.Context
	cut   context.CancelFunc
	calls sync.RWMutex // each call holds a share until it is settled
	fatal atomic.Pointer[error]
}

// New opens a gateway.
func New(config Config) *Gateway {
	open, cut := context.WithCancel(context.Background())
	return &Gateway{Config: config, open: open, cut: cut}
}

// Close cuts the calls in flight and refuses all others. Once it returns, the ledger is final.
func (g *Gateway) Close() {
	g.cut()
	g.calls.Lock()
	defer g.calls.Unlock()
}

// Drain holds back new calls, lets those in flight finish for up to DrainTime, and then calls stop,
// which must end the calls' contexts.
func (g *Gateway) Drain(stop func()) {
	const delivery = 200 * time.Millisecond // for a settled reply to reach its agent
	defer time.AfterFunc(DrainTime, stop).Stop()
	g.calls.Lock()
	defer g.calls.Unlock()
	time.Sleep(delivery)
	stop()
}

// Err says why no call can work, such as a key that the provider refused.
func (g *Gateway) Err() error {
	if err := g.fatal.Load(); err != nil {
		return *err
	}
	return nil
}

// Handler serves the gateway over HTTP.
func (g *Gateway) Handler() http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: g, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
}

// RoundTrip makes one model call.
func (g *Gateway) RoundTrip(in *http.Request) (*http.Response, error) {
	f, body, refused := g.admit(in)
	if refused != nil {
		return refused, nil
	}
	ctx, cancel := context.WithCancel(in.Context())
	g.calls.RLock()
	stop := context.AfterFunc(g.open, cancel)
	finish := func() { stop(); cancel(); g.calls.RUnlock() }
	if g.open.Err() != nil {
		finish()
		return refusal(http.StatusForbidden, "permission_error", "the attempt is over"), nil
	}

	wanted := body.takeLimit(f)
	h, err := g.Ledger.reserve(ctx, body.mostTokens(), wanted)
	if err != nil {
		finish()
		if errors.Is(err, errOverBudget) {
			return refusal(http.StatusPaymentRequired, "billing_error", errOverBudget.Error()), nil
		}
		return nil, err
	}
	var once sync.Once
	settle := func(usage *price.Usage) { once.Do(func() { g.Ledger.settle(h, usage); finish() }) }
	if err := g.Announce(); err != nil {
		settle(&price.Usage{})
		return nil, fmt.Errorf("record the reservation: %w", err)
	}
	body.bound(f, g.Model, h.output)
	return g.forward(ctx, f, in.Header, body, settle)
}

func (g *Gateway) admit(in *http.Request) (format, request, *http.Response) {
	var data []byte
	if in.Body != nil {
		defer in.Body.Close()
		data, _ = io.ReadAll(io.LimitReader(in.Body, maxBody)) // what is cut short will not parse
	}
	f, known := formats[in.URL.Path]
	switch {
	case g.Model == "":
		return f, nil, refusal(http.StatusForbidden, "permission_error", "this rung names no model")
	case g.Err() != nil:
		return f, nil, refusal(http.StatusForbidden, "permission_error", g.Err().Error())
	case !known || in.Method != http.MethodPost || f.kind != g.Endpoint.Kind:
		return f, nil, refusal(http.StatusNotFound, "not_found_error", "this rung's model is not served at "+in.URL.Path)
	}
	body, err := parseRequest(data, g.Model)
	if err != nil {
		return f, nil, refusal(http.StatusForbidden, "permission_error", err.Error())
	}
	return f, body, nil
}

// forward sends a call whose cost is reserved, and sees to it that settle is called.
func (g *Gateway) forward(ctx context.Context, f format, header http.Header, body request, settle func(*price.Usage)) (*http.Response, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	out, err := http.NewRequestWithContext(traced, http.MethodPost, g.Endpoint.URL.JoinPath(f.upstream).String(), bytes.NewReader(body.encode()))
	var reply *http.Response
	if err == nil {
		g.authorize(out, header)
		reply, err = http.DefaultTransport.RoundTrip(out)
	}
	switch {
	case err != nil && connected.Load():
		settle(nil)
		return nil, err
	case err != nil:
		settle(&price.Usage{})
		return nil, err
	case reply.StatusCode >= http.StatusMultipleChoices:
		return g.relayError(reply, settle), nil
	case strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"):
		reply.Body = meterStream(ctx, reply.Body, f, settle)
		return reply, nil
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxBody))
	var m meter
	f.read(&m, data)
	settle(m.result())
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
		// Each try would be charged its worst case, and none could work.
		g.fatal.Store(new(fault.Permanent("%s answered with a web page, not as a model's API: check its base URL", g.Endpoint.URL.Host)))
		return refusal(http.StatusBadGateway, "api_error", "the provider's address is wrong"), nil
	}
	return response(reply.StatusCode, reply.Header, data), nil
}

// authorize passes on only the headers that cannot change a call's price.
func (g *Gateway) authorize(out *http.Request, sent http.Header) {
	out.Header.Set("Content-Type", "application/json")
	for _, name := range []string{"Accept", "Anthropic-Version", "User-Agent"} {
		if value := sent.Get(name); value != "" {
			out.Header.Set(name, value)
		}
	}
	switch key := g.Endpoint.Key; {
	case key == "":
	case g.Endpoint.Kind == contract.Anthropic:
		out.Header.Set("X-Api-Key", key)
	default:
		out.Header.Set("Authorization", "Bearer "+key)
	}
}

// relayError hands on a provider's refusal, which costs nothing, without the key that some echo.
func (g *Gateway) relayError(reply *http.Response, settle func(*price.Usage)) *http.Response {
	defer reply.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10))
	if g.Endpoint.Key != "" {
		data = bytes.ReplaceAll(data, []byte(g.Endpoint.Key), []byte("[key]"))
	}
	const originTimeout = 524
	usage := &price.Usage{}
	switch reply.StatusCode {
	case http.StatusGatewayTimeout, originTimeout:
		usage = nil // a proxy gave up on a model that may have finished
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		g.fatal.Store(new(fault.Permanent("%s refused the key (%s): %s", g.Endpoint.URL.Host, reply.Status, text.Line(string(data), 300))))
	}
	settle(usage)
	return response(reply.StatusCode, reply.Header, data)
}

// refusal has a body that the SDKs of both kinds can read, and tells them not to try again.
func refusal(status int, kind, message string) *http.Response {
	body, _ := json.Marshal(map[string]any{
		"type": "error", "error": map[string]string{"type": kind, "code": kind, "message": "proofloop: " + message},
	})
	return response(status, http.Header{"Content-Type": {"application/json"}, "X-Should-Retry": {"false"}}, body)
}

func response(status int, header http.Header, body []byte) *http.Response {
	header.Del("Content-Length")
	return &http.Response{
		StatusCode: status, Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
