// Package gateway is the only way from an agent to a model, and the only source of cost. It holds
// the real key, reserves each call's worst case before forwarding it, and settles on the usage that
// the provider reports. When in doubt it refuses the call or charges the reservation.
package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/telemetry"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// DrainTime is how long a worker that is told to stop waits for calls that are paid for.
	DrainTime = 30 * time.Second
	// maxBody bounds a request, and a reply or one event of it.
	maxBody = 32 << 20
	// maxCalls bounds what a sandbox can make the worker hold in memory. Further calls wait.
	maxCalls = 32
)

// Config is what one attempt may call.
type Config struct {
	Endpoint plan.Endpoint
	Model    string // the provider's id for it; empty: nothing may be called
	Ledger   *Ledger
	// Announce runs between a reservation and its call, which is not sent if it fails. It puts the
	// reservation where it would survive the loss of this host.
	Announce func() error
	// Tell, if set, hears of each wait for the provider.
	Tell  func(string)
	Watch Watch
}

// Gateway is an http.RoundTripper for agents in the worker, and has a Handler for those in sandboxes.
type Gateway struct {
	Config
	health
	seen     *memo
	coolOffs []time.Duration
	open     context.Context
	cut      context.CancelFunc
	calls    sync.RWMutex // each call holds a share until it is settled
}

// New opens a gateway.
func New(config Config) *Gateway {
	open, cut := context.WithCancel(context.Background())
	g := &Gateway{Config: config, open: open, cut: cut, coolOffs: coolOffs, seen: newMemo()}
	if config.Ledger.cut {
		g.trouble = errors.New("a call was cut when its worker died")
		g.observed().Spent(open, config.Ledger.charged)
	}
	return g
}

func (g *Gateway) observed() telemetry.Model {
	return telemetry.Model{Kind: g.Endpoint.Kind, ID: g.Model, Host: g.Endpoint.URL.Hostname()}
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

// Handler serves the gateway over HTTP.
func (g *Gateway) Handler() http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: g, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	}
	slots := make(chan struct{}, maxCalls)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		slots <- struct{}{}
		defer func() { <-slots }()
		proxy.ServeHTTP(w, r)
	})
}

// RoundTrip makes one model call.
func (g *Gateway) RoundTrip(in *http.Request) (*http.Response, error) {
	r, refused := g.admit(in)
	if refused != nil {
		return refused, nil
	}
	ctx, cancel := context.WithCancel(in.Context())
	g.calls.RLock()
	stop := context.AfterFunc(g.open, cancel)
	finish := func() { stop(); cancel(); g.calls.RUnlock() }
	c := &call{Gateway: g, request: r, in: in, settle: func(*price.Usage) { finish() }}
	if g.open.Err() != nil {
		finish()
		return refusal(in, http.StatusForbidden, "the attempt is over"), nil
	}
	if r.counts {
		return c.forward(ctx)
	}

	var h hold
	err := c.coolOff(ctx)
	if err == nil {
		h, err = g.Ledger.reserve(ctx, r.demand)
	}
	if err != nil {
		finish()
		if errors.Is(err, errOutOfMoney) || errors.Is(err, errOutOfTokens) {
			g.update(func() { g.short = text.Line(err.Error(), 200) })
			return refusal(in, http.StatusPaymentRequired, err.Error()), nil
		}
		return nil, g.stumble(ctx, err)
	}
	observe := g.observed().Call(ctx)
	c.settle = func(usage *price.Usage) {
		observe(telemetry.Outcome{Served: c.served, Usage: usage, Cost: g.Ledger.settle(h, usage)})
		finish()
	}
	if err := g.Announce(); err != nil {
		defer c.settle(&price.Usage{})
		return nil, g.stumble(ctx, fmt.Errorf("record the reservation: %w", err))
	}
	// Where nothing is at stake, a limit of ours could only be too long for a small model's context.
	if r.asked || g.Ledger.bounds() {
		r.limit(g.Model, h.output)
	}
	r.settleTerms(g.Endpoint.URL.Hostname())
	return c.forward(ctx)
}

func (g *Gateway) admit(in *http.Request) (*request, *http.Response) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(in.ContentLength, 0), maxBody)+bytes.MinRead))
	if in.Body != nil {
		defer in.Body.Close()
		_, _ = body.ReadFrom(io.LimitReader(in.Body, maxBody+1)) // what is cut short will not parse
	}
	to, known := routeOf(in.URL.Path)
	switch {
	case g.Model == "":
		return nil, g.turnAway(in, "this rung names no model")
	case g.Err() != nil:
		return nil, refusal(in, http.StatusForbidden, g.Err().Error())
	case !known || in.Method != http.MethodPost || to.kind != g.Endpoint.Kind:
		return nil, refusal(in, http.StatusNotFound, "this rung's model is not served at "+in.URL.Path)
	case body.Len() > maxBody:
		return nil, refusal(in, http.StatusRequestEntityTooLarge, fmt.Sprintf("a request may be %d MiB", maxBody>>20))
	}
	r, err := parseRequest(body.Bytes(), to, g.Model, g.seen)
	if err != nil {
		return nil, g.turnAway(in, err.Error())
	}
	return r, nil
}

// turnAway refuses a call for what it asks, and keeps the reason for the user.
func (g *Gateway) turnAway(in *http.Request, why string) *http.Response {
	g.noteRefusal(why)
	return refusal(in, http.StatusForbidden, why)
}
