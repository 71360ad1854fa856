package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "60")
	m.Run()
}

var rates = price.Price{Rates: price.Rates{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75}}

func serve(t *testing.T, provider http.HandlerFunc) *url.URL {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	base, err := url.Parse(server.URL)
	require.NoError(t, err)
	return base
}

func open(t require.TestingT, kind string, base *url.URL, journal string, allowance money.USD, known run.Tally) *Gateway {
	ledger, err := OpenLedger(journal, allowance, rates, known)
	require.NoError(t, err)
	return New(Config{
		Endpoint: plan.Endpoint{Kind: kind, URL: base, Key: "real-key"}, Model: "m", Ledger: ledger, Announce: func() error { return nil },
	})
}

func gatewayTo(t *testing.T, kind string, provider http.HandlerFunc) *Gateway {
	return open(t, kind, serve(t, provider), filepath.Join(t.TempDir(), "journal"), money.Dollar, run.Tally{})
}

func post(g *Gateway, path, body string) (status int, answer string) {
	response, err := g.RoundTrip(httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func TestUsageIsReadFromEveryFormat(t *testing.T) {
	const (
		start     = `data: {"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":400,"cache_creation_input_tokens":200,"output_tokens":1}}}` + "\n\n"
		details   = `_tokens_details":{"cached_tokens":400,"cache_write_tokens":200}`
		chatUsage = `"usage":{"prompt_tokens":700,"completion_tokens":50,"prompt` + details + `}`
	)
	for _, c := range []struct {
		path, reply string
		whole       bool
	}{
		{"/v1/messages", start + `data: {"type":"message_delta","usage":{"output_tokens":50}}` + "\n\n", true},
		{"/v1/messages", start, false},
		{"/v1/messages", `{"usage":{"input_tokens":-5,"output_tokens":50}}`, false},
		{"/v1/chat/completions", `{"choices":[{"message":{}}],` + chatUsage + `}`, true},
		{"/v1/chat/completions", `data: {"choices":[],` + chatUsage + "}\n\ndata: [DONE]\n\n", true},
		{"/v1/chat/completions", `data: {"choices":[{"delta":{}}],` + chatUsage + "}\n\n", false},
		{"/v1/chat/completions", `{"usage":{"prompt_tokens":0,"completion_tokens":0}}`, false},
		{"/v1/responses", `data: {"response":{"usage":{"input_tokens":700,"output_tokens":50,"input` + details + "}}}\n\n", true},
		{"/v1/responses", `{"output":[]}`, false},
	} {
		g := gatewayTo(t, formats[c.path].kind, func(w http.ResponseWriter, _ *http.Request) {
			if strings.HasPrefix(c.reply, "data:") {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			fmt.Fprint(w, c.reply)
		})
		_, answer := post(g, c.path, `{"model":"m"}`)
		g.Close()
		assert.Equal(t, c.reply, answer)
		want := run.Spend{Cost: rates.Worst(14+promptOverhead, defaultOutput), UpperBound: true}
		if c.whole {
			want = run.Spend{Cost: money.FromDollars(0.00192), Tokens: price.Usage{Input: 100, Output: 50, CacheRead: 400, CacheWrite: 200}}
		}
		assert.Equal(t, want, g.Ledger.Tally().Spend, c.reply)
	}
}

func TestWhatCannotBeBoundedIsNotSent(t *testing.T) {
	g := gatewayTo(t, "openai", func(http.ResponseWriter, *http.Request) { t.Error("a call was forwarded") })
	for _, body := range []string{
		`null`, `not json`, `{"model":"other"}`, `{"model":"m","model":"other"}`, `{"model":{}}`,
		`{"model":"m","n":4}`, `{"model":"m","service_tier":"priority"}`, `{"model":"m","previous_response_id":"r"}`,
		`{"model":"m","tools":[{"type":"web_search"}]}`, `{"model":"m","cache_control":{"type":"ephemeral","ttl":"1h"}}`,
		`{"model":"m","messages":[{"content":[{"type":"tool_result","content":[{"type":"image"}]}]}]}`,
	} {
		status, _ := post(g, "/v1/chat/completions", body)
		assert.Equal(t, http.StatusForbidden, status, body)
	}
	for _, path := range []string{"/v1/files", "/v1/messages", "/v1/responses/../files"} {
		status, _ := post(g, path, `{"model":"m"}`)
		assert.Equal(t, http.StatusNotFound, status, path)
	}

	g.Announce = func() error { return errors.New("this worker was replaced") }
	_, answer := post(g, "/v1/responses", `{"model":"m"}`)
	assert.Contains(t, answer, "this worker was replaced")
	g.Close()
	_, answer = post(g, "/v1/responses", `{"model":"m"}`)
	assert.Contains(t, answer, "the attempt is over")
	assert.Zero(t, g.Ledger.Tally().Abandoned().Cost)
}

func TestCloseCutsAStreamThatNobodyReads(t *testing.T) {
	g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "event: ping\n\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	response, err := g.RoundTrip(httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(`{"model":"m"}`)))
	require.NoError(t, err)
	defer response.Body.Close()
	g.Close()
	assert.Zero(t, g.Ledger.Tally().Held)
	assert.True(t, g.Ledger.Tally().UpperBound)
}

func TestAWebPageIsPaidForOnce(t *testing.T) {
	calls := 0
	g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, _ *http.Request) {
		calls++
		fmt.Fprint(w, "<html>Sign in</html>")
	})
	post(g, "/v1/messages", `{"model":"m"}`)
	post(g, "/v1/messages", `{"model":"m"}`)
	assert.Equal(t, 1, calls)
	assert.ErrorContains(t, g.Err(), "check its base URL")
}

func TestACrashLosesNoSpend(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	ledger, err := OpenLedger(path, money.Dollar, rates, run.Tally{})
	require.NoError(t, err)
	first, err := ledger.reserve(t.Context(), 1000, 1000)
	require.NoError(t, err)
	stale := ledger.Tally()
	ledger.settle(first, &price.Usage{Input: 1000})
	inFlight, err := ledger.reserve(t.Context(), 1000, 1000)
	require.NoError(t, err)
	_, err = ledger.journal.file.WriteString("\n" + `{"tally":{"seq":99,"cost_`)
	require.NoError(t, err)

	want := money.FromDollars(0.003) + inFlight.amount
	for range 2 {
		reopened, err := OpenLedger(path, money.Dollar, rates, stale)
		require.NoError(t, err)
		assert.Equal(t, want, reopened.Tally().Cost)
	}
	require.NoError(t, os.Remove(path))
	elsewhere, err := OpenLedger(path, money.Dollar, rates, ledger.Tally())
	require.NoError(t, err)
	assert.Equal(t, want, elsewhere.Tally().Cost, "the heartbeat stands in for the journal")
}

// The provider bills as much as it may, and often loses the reply. Calls run at once, across
// restarts. The bill never passes what the ledger says, nor the ledger its allowance.
func TestTheCapHolds(t *testing.T) {
	var billed atomic.Int64
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var call struct {
			Fate      string
			Share     int64
			MaxTokens int64 `json:"max_tokens"`
		}
		_ = json.Unmarshal(body, &call)
		if call.Fate == "overloaded" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		usage := price.Usage{CacheWrite: int64(len(body)), Output: cmp.Or(call.MaxTokens, 1<<30) * call.Share / 100}
		billed.Add(int64(rates.Cost(usage)))
		switch call.Fate {
		case "cut":
			panic(http.ErrAbortHandler)
		case "proxy timeout":
			w.WriteHeader(http.StatusGatewayTimeout)
		case "answered":
			fmt.Fprintf(w, `{"usage":{"cache_creation_input_tokens":%d,"output_tokens":%d}}`, usage.CacheWrite, usage.Output)
		}
	})
	request := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`{"model":"m","fate":%q,"share":%d,"max_tokens":%s,"pad":%q}`,
			rapid.SampledFrom([]string{"answered", "answered", "cut", "no usage", "proxy timeout", "overloaded"}).Draw(t, "fate"),
			rapid.SampledFrom([]int{1, 50, 100}).Draw(t, "share"),
			rapid.SampledFrom([]string{"1", "300", "4000", "128000", "-1", "1e99", "null", `"9"`}).Draw(t, "limit"),
			strings.Repeat("x", rapid.IntRange(0, 20_000).Draw(t, "size")))
	})
	dir, runs := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		billed.Store(0)
		runs++
		allowance := money.USD(rapid.Int64Range(0, 100).Draw(t, "cents")) * money.Dollar / 100
		for _, requests := range rapid.SliceOfN(rapid.SliceOfN(request, 1, 8), 1, 3).Draw(t, "workers") {
			g := open(t, "anthropic", base, filepath.Join(dir, fmt.Sprint(runs)), allowance, run.Tally{})
			var calls sync.WaitGroup
			for _, body := range requests {
				calls.Go(func() { post(g, "/v1/messages", body) })
			}
			calls.Wait()
			g.Close()
			require.NoError(t, g.Ledger.Close())

			tally := g.Ledger.Tally()
			require.Zero(t, tally.Held)
			require.LessOrEqual(t, money.USD(billed.Load()), tally.Cost)
			require.LessOrEqual(t, tally.Cost, allowance)
			if !tally.UpperBound {
				require.Equal(t, money.USD(billed.Load()), tally.Cost)
			}
		}
	})
}
