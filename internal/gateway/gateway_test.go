package gateway

import (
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
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/run"
)

func TestMain(m *testing.M) {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "200")
	m.Run()
}

const (
	key        = "sk-real-0123456789"
	geminiCall = "/v1beta/models/m:streamGenerateContent"
)

var (
	rates = price.Price{
		Rates:     price.Rates{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75},
		LongAbove: 15_000, Long: price.Rates{Input: 6, Output: 22.5, CacheRead: 0.6, CacheWrite: 7.5},
	}
	dollar = Allowance{Cost: money.Dollar}
)

func kindAt(path string) string {
	to, _ := routeOf(path)
	return to.kind
}

func serve(t testing.TB, provider http.HandlerFunc) *url.URL {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	base, err := url.Parse(server.URL)
	require.NoError(t, err)
	return base
}

func open(t require.TestingT, kind string, base *url.URL, journal string, allowance Allowance) *Gateway {
	ledger, err := OpenLedger(journal, allowance, rates, run.Tally{})
	require.NoError(t, err)
	return New(Config{
		Endpoint: plan.Endpoint{Kind: kind, URL: base, Key: key}, Model: "m", Ledger: ledger, Announce: func() error { return nil },
	})
}

func gatewayTo(t testing.TB, kind string, provider http.HandlerFunc) *Gateway {
	return open(t, kind, serve(t, provider), filepath.Join(t.TempDir(), "journal"), dollar)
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
		start       = `data: {"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":400,"cache_creation_input_tokens":200,"output_tokens":1}}}` + "\n\n"
		details     = `_tokens_details":{"cached_tokens":400,"cache_write_tokens":200}`
		chatUsage   = `"usage":{"prompt_tokens":700,"completion_tokens":50,"prompt` + details + `}`
		geminiUsage = `"usageMetadata":{"promptTokenCount":500,"cachedContentTokenCount":400,"candidatesTokenCount":20,"thoughtsTokenCount":30}`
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
		{"/v1/responses", `data: {"type":"response.created","response":{"usage":{"input_tokens":700,"output_tokens":0}}}` + "\n\n", false},
		{"/v1/chat/completions", `{"usage":{"prompt_tokens":700,"completion_tokens":5,"total_tokens":750,"prompt` + details + `}}`, true},
		{geminiCall, `data: {"candidates":[{"finishReason":"STOP"}],` + geminiUsage + "}\r\n\r\n", true},
		{geminiCall, `[{"candidates":[{}]},{"candidates":[{"finishReason":"STOP"}],` + geminiUsage + "}]", true},
		{geminiCall, `data: {"candidates":[{}],` + geminiUsage + "}\r\n\r\n", false},
	} {
		g := gatewayTo(t, kindAt(c.path), func(w http.ResponseWriter, _ *http.Request) {
			if strings.HasPrefix(c.reply, "data:") {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			fmt.Fprint(w, c.reply)
		})
		_, answer := post(g, c.path, `{"model":"m"}`)
		g.Close()
		assert.Equal(t, c.reply, answer)
		to, _ := routeOf(c.path)
		want := run.Spend{Cost: rates.Worst(13+promptOverhead, to.defaultOutput, false), UpperBound: true, Unreported: 13 + promptOverhead + to.defaultOutput}
		if c.whole && c.path == geminiCall {
			want = run.Spend{Cost: money.FromDollars(0.00117), Tokens: price.Usage{Input: 100, Output: 50, CacheRead: 400}}
		} else if c.whole {
			want = run.Spend{Cost: money.FromDollars(0.00192), Tokens: price.Usage{Input: 100, Output: 50, CacheRead: 400, CacheWrite: 200}}
		}
		assert.Equal(t, want, g.Ledger.Tally().Spend, c.reply)
	}
}

func TestAClosedOrReplacedGatewaySendsNothing(t *testing.T) {
	g := gatewayTo(t, "openai", func(http.ResponseWriter, *http.Request) { t.Error("a call was forwarded") })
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

func TestWhatIsNoModelIsCalledOnce(t *testing.T) {
	for says, status := range map[string]int{"<html>Sign in</html>": 200, `{"status":"ok"}`: 200, "moved": 307} {
		calls := 0
		g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, _ *http.Request) {
			calls++
			w.WriteHeader(status)
			fmt.Fprint(w, says)
		})
		post(g, "/v1/messages", `{"model":"m"}`)
		post(g, "/v1/messages", `{"model":"m"}`)
		assert.Equal(t, 1, calls, says)
		assert.ErrorContains(t, g.Err(), "check its base URL", says)
	}
}

func TestACrashLosesNoSpend(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	ledger, err := OpenLedger(path, dollar, rates, run.Tally{})
	require.NoError(t, err)
	first, err := ledger.reserve(t.Context(), demand{prompt: 1000, wanted: 1000, replies: 1})
	require.NoError(t, err)
	stale := ledger.Tally()
	ledger.settle(first, &price.Usage{Input: 1000})
	inFlight, err := ledger.reserve(t.Context(), demand{prompt: 1000, wanted: 1000, replies: 1})
	require.NoError(t, err)
	_, err = ledger.journal.(*journal).file.WriteString("\n" + `{"tally":{"seq":99,"cost_`)
	require.NoError(t, err)

	want := money.FromDollars(0.003) + inFlight.amount
	for range 2 {
		reopened, err := OpenLedger(path, dollar, rates, stale)
		require.NoError(t, err)
		assert.Equal(t, want, reopened.Tally().Cost)
	}
	require.NoError(t, os.Remove(path))
	elsewhere, err := OpenLedger(path, dollar, rates, ledger.Tally())
	require.NoError(t, err)
	assert.Equal(t, want, elsewhere.Tally().Cost, "the heartbeat stands in for the journal")
}
