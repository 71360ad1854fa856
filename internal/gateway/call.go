package gateway

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	tries      = 5
	firstPause = 500 * time.Millisecond
	// patience is the most that a gateway waits in all. It keeps an attempt inside its activity's timeout.
	patience     = 10 * time.Minute
	longestPause = time.Hour

	statusOriginTimeout = 524
)

// coolOffs are the pauses after so many broken calls in a row; one more ends the run. Each costs a
// whole reservation, so an agent's own quick retries would spend a budget in seconds.
var coolOffs = []time.Duration{0, 0, 5 * time.Second, 15 * time.Second, 45 * time.Second}

// Providers have no common code for these, so their wording is all there is to go by.
var (
	deadKey      = regexp.MustCompile(`API_KEY_INVALID|API key (not valid|expired)|insufficient_quota|credit balance is too low`)
	callersFault = regexp.MustCompile(`invalid_request|invalid_prompt|context_length|INVALID_ARGUMENT|content_filter`)
	moderated    = regexp.MustCompile(`(?i)moderation|flagged|content.(filter|policy)`)
)

// withheld are the headers that carry a key, choose who is billed, or would have the request read
// otherwise than it was checked. With no Accept-Encoding, the reply arrives where it can be metered.
var withheld = []string{
	"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Cookie", "Openai-Organization", "Openai-Project", "X-Goog-User-Project",
	"Accept-Encoding", "Content-Encoding", "Content-Length", "Expect", "Connection", "Upgrade",
	"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Goog-Fieldmask",
}

// call is a request whose worst case is reserved.
type call struct {
	*Gateway
	*request
	in     *http.Request
	sentAt time.Time
	served string // the model that its reply names
	// settle must be called once: with the usage, or with nil if the provider may have billed any.
	settle func(*price.Usage)
}

// forward sends the call, and again while the provider turns it away at no cost for a passing reason.
func (c *call) forward(ctx context.Context) (*http.Response, error) {
	body, host := c.body.encode(), c.Endpoint.URL.Host
	if !c.counts {
		c.watchRequest()
		c.Ledger.sending(c.Model, body)
	}
	for try := 1; ; try++ {
		c.sentAt = time.Now()
		reply, sent, err := c.send(ctx, body)
		switch {
		case err != nil && sent:
			defer c.settle(nil)
			return nil, c.broke(ctx, fmt.Errorf("the call to %s was cut: %w", host, err))
		case err != nil:
			err = fmt.Errorf("%s cannot be reached: %w", host, err)
			reply = refusal(c.in, http.StatusBadGateway, err.Error())
		case reply.StatusCode < http.StatusMultipleChoices:
			return c.relay(ctx, reply)
		default:
			var usage *price.Usage
			if reply, usage, err = c.readError(ctx, reply); err == nil || usage == nil {
				c.settle(usage)
				return reply, nil
			}
		}

		asked := retryAfter(reply.Header)
		pause := cmp.Or(asked, backoff(try))
		if try == tries || c.Waited()+pause > patience {
			_ = c.stumble(ctx, Outage{err, asked})
		} else if c.pause(ctx, err, pause) == nil {
			continue
		}
		c.settle(&price.Usage{})
		reply.Header.Set("X-Should-Retry", "false")
		return reply, nil
	}
}

// broke records a call that may have been billed and gave nothing.
func (c *call) broke(ctx context.Context, err error) error {
	switch {
	case c.counts:
	case ctx.Err() != nil:
		c.update(func() { c.silence = time.Since(c.sentAt) })
	case c.Ledger.countBroken(true) >= len(c.coolOffs):
		c.update(func() {
			c.fatal = fault.Permanent("%d calls in a row broke and were charged their worst case, so no more are risked: %v", len(c.coolOffs), err)
		})
	default:
		c.update(func() { c.trouble, c.lost = err, err })
	}
	return err
}

// coolOff holds a call back after others have broken.
func (c *call) coolOff(ctx context.Context) error {
	broken := c.Ledger.Tally().Broken
	if pause := c.coolOffs[min(broken, len(c.coolOffs)-1)]; pause > 0 {
		return c.pause(ctx, fmt.Errorf("%d calls in a row have broken", broken), pause)
	}
	return nil
}

func (c *call) pause(ctx context.Context, cause error, d time.Duration) error {
	if c.Tell != nil {
		c.Tell(text.Line(fmt.Sprintf("waiting %s: %v", text.Duration(d), cause), 160))
	}
	return c.wait(ctx, d)
}

// retryAfter is the pause that the provider asks for, or zero.
func retryAfter(header http.Header) time.Duration {
	for _, asked := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(header.Get(asked.name), 64); err == nil && n >= 0 {
			return time.Duration(min(n*float64(asked.unit), float64(longestPause)))
		}
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(max(0, time.Until(when)), longestPause)
	}
	return 0
}

func backoff(try int) time.Duration {
	pause := firstPause << (try - 1)
	return pause - rand.N(pause/4)
}

// send also reports whether the request may have reached the provider.
func (c *call) send(ctx context.Context, body []byte) (reply *http.Response, sent bool, err error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	out, err := http.NewRequestWithContext(traced, http.MethodPost, c.address(c.Endpoint.URL, c.in.URL.Query()), bytes.NewReader(body))
	if err != nil {
		return nil, false, err
	}
	out.Header = c.in.Header.Clone()
	if out.Header["Idempotency-Key"] != nil || out.Header["X-Idempotency-Key"] != nil {
		out.GetBody = nil // or the transport would itself repeat a call that was cut, on one reservation
	}
	for _, name := range withheld {
		out.Header.Del(name)
	}
	out.Header.Set("Content-Type", "application/json")
	c.authorize(out.Header)
	reply, err = http.DefaultTransport.RoundTrip(out)
	return reply, connected.Load(), err
}

func (c *call) authorize(header http.Header) {
	usual := map[string]string{contract.Anthropic: "X-Api-Key", contract.Gemini: "X-Goog-Api-Key", contract.OpenAI: "Authorization"}
	name, key := http.CanonicalHeaderKey(cmp.Or(c.Endpoint.KeyHeader, usual[c.Endpoint.Kind])), c.Endpoint.Key
	switch {
	case key == "":
	case name == "Authorization":
		header.Set(name, "Bearer "+key)
	default:
		header.Set(name, key)
	}
}

// readError reads a provider's refusal, and says what it cost and whether it is a passing one.
func (c *call) readError(ctx context.Context, reply *http.Response) (_ *http.Response, usage *price.Usage, passing error) {
	defer reply.Body.Close()
	data, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10))
	data = c.conceal(data, 1)
	said, status := fmt.Sprintf("(%s): %s", reply.Status, text.Line(string(data), 300)), reply.StatusCode
	host, usage := c.Endpoint.URL.Host, &price.Usage{}
	switch {
	case c.counts: // agents do without, and not every server has it
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden && !moderated.Match(data), deadKey.Match(data):
		c.update(func() { c.fatal = fault.Permanent("%s refused the key %s", host, said) })
	case status < http.StatusBadRequest: // the key must not follow it
		return c.wrongAddress(fault.Permanent("%s answered with a redirect (%s): check its base URL", host, reply.Status)), usage, nil
	case status == http.StatusGatewayTimeout, status == statusOriginTimeout:
		usage, passing = nil, c.broke(ctx, fmt.Errorf("%s gave up on a model that may have finished %s", host, said))
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusConflict:
		passing = fmt.Errorf("%s is not serving %s", host, said)
	default:
		c.update(func() { c.rejected, c.absent, c.trouble = host+" "+said, status == http.StatusNotFound, nil })
	}
	return response(status, c.concealHeader(reply.Header), data), usage, passing
}

// wrongAddress ends the run, since no call to this provider could work.
func (c *call) wrongAddress(why error) *http.Response {
	c.update(func() { c.fatal = why })
	return refusal(c.in, http.StatusBadGateway, "the provider's address is wrong")
}
