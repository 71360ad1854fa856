package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
)

// dialect is how one format asks for a limit and for several replies, and reports in and out tokens.
type dialect struct{ path, limit, ask, usage string }

var dialects = []dialect{
	{"/v1/messages", "max_tokens", `"max_tokens":%s,"n":%d`,
		`{"type":"message_delta","usage":{"cache_creation_input_tokens":%d,"output_tokens":%d,"cache_creation":{"ephemeral_1h_input_tokens":HOUR}}}`},
	{"/v1/responses", "max_output_tokens", `"max_output_tokens":%s,"n":%d`,
		`{"type":"response.completed","usage":{"input_tokens":%d,"output_tokens":%d,"input_tokens_details":{"cache_write_tokens":%[1]d}}}`},
	{"/v1/chat/completions", "max_tokens", `"max_completion_tokens":%s,"N":%d`,
		`{"usage":{"prompt_tokens":%d,"completion_tokens":%d,"prompt_tokens_details":{"cache_write_tokens":%[1]d}}}`},
	{geminiCall, "generationConfig.maxOutputTokens", `"generation_config":{"max_output_tokens":%s,"candidate_count":%d}`,
		`{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,"thoughtsTokenCount":%d}}`},
}

// greedy is a provider that bills as much as it may, and often loses the reply.
func greedy(dollars, tokens *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		call := gjson.ParseBytes(body)
		d, fate := dialects[call.Get("dialect").Int()], call.Get("fate").Str
		if fate == "overloaded" {
			w.Header().Set("Retry-After-Ms", "0.01")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		in := int64(len(body))
		usage := price.Usage{CacheWrite: in, Output: cmp.Or(call.Get(d.limit).Int(), 1<<30) * call.Get("replies").Int() * call.Get("share").Int() / 100}
		if d.path == geminiCall {
			usage.Input, usage.CacheWrite = in, 0
		} else if d.path == "/v1/messages" && call.Get("cache_control.ttl").Str == "1h" {
			usage.HourWrite = in
		}
		dollars.Add(int64(rates.Cost(usage)))
		tokens.Add(usage.Total())

		reply := strings.Replace(fmt.Sprintf(d.usage, in, usage.Output), "HOUR", fmt.Sprint(usage.HourWrite), 1)
		if strings.Contains(fate, "stream") {
			w.Header().Set("Content-Type", "text/event-stream")
			reply = "data: " + reply + "\n\n"
		}
		switch fate {
		case "answered", "streamed":
			fmt.Fprint(w, reply)
		case "stream cut":
			fmt.Fprint(w, reply[:len(reply)-4])
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "cut":
			panic(http.ErrAbortHandler)
		case "no usage":
			fmt.Fprint(w, `{"output":[]}`)
		case "proxy timeout":
			w.WriteHeader(http.StatusGatewayTimeout)
		}
	}
}

// Calls run at once, across restarts. The bill never passes what the ledger says, nor the ledger
// its allowance or its lease.
func TestTheCapHolds(t *testing.T) {
	var billed, used atomic.Int64
	base, dir, runs := serve(t, greedy(&billed, &used)), t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		billed.Store(0)
		used.Store(0)
		runs++
		which := rapid.IntRange(0, len(dialects)-1).Draw(t, "dialect")
		request := rapid.Custom(func(t *rapid.T) string {
			replies := rapid.SampledFrom([]int{1, 1, 4}).Draw(t, "replies")
			return fmt.Sprintf(`{"model":"m","dialect":%d,"fate":%q,"share":%d,"replies":%d,%s,"cache_control":{"ttl":%q},"pad":%q}`, which,
				rapid.SampledFrom([]string{"answered", "streamed", "cut", "stream cut", "no usage", "stream without usage", "proxy timeout", "overloaded"}).Draw(t, "fate"),
				rapid.SampledFrom([]int{1, 50, 100}).Draw(t, "share"), replies,
				fmt.Sprintf(dialects[which].ask, rapid.SampledFrom([]string{"1", "300", "4000", "128000", "-1", "1e99", "null", `"9"`}).Draw(t, "limit"), replies),
				rapid.SampledFrom([]string{"5m", "1h"}).Draw(t, "ttl"), strings.Repeat("x", rapid.IntRange(0, 20_000).Draw(t, "size")))
		})
		allowance := Allowance{
			Cost:   money.USD(100-rapid.Int64Range(0, 100).Draw(t, "cents")) * money.Dollar / 100,
			Tokens: rapid.SampledFrom([]int64{0, 30_000}).Draw(t, "tokens"),
		}
		most := allowance.Cost
		if rapid.Bool().Draw(t, "shares a budget") {
			most = min(most, money.USD(rapid.Int64Range(0, 100).Draw(t, "cents to be had"))*money.Dollar/100)
			allowance.Lease = &Lease{Extend: func(_ context.Context, need money.USD) (money.USD, error) { return min(need, most), nil }}
		}
		for _, requests := range rapid.SliceOfN(rapid.SliceOfN(request, 1, 8), 1, 3).Draw(t, "workers") {
			g := open(t, kindAt(dialects[which].path), base, filepath.Join(dir, fmt.Sprint(runs)), allowance)
			g.coolOffs = make([]time.Duration, 100)
			var calls sync.WaitGroup
			for _, body := range requests {
				calls.Go(func() { post(g, dialects[which].path, body) })
			}
			calls.Wait()
			g.Close()
			require.NoError(t, g.Ledger.Close())

			tally := g.Ledger.Tally()
			require.Empty(t, g.Refusals())
			require.Zero(t, tally.Held)
			require.LessOrEqual(t, money.USD(billed.Load()), tally.Cost)
			require.LessOrEqual(t, tally.Cost, most)
			require.LessOrEqual(t, used.Load(), tally.TokensUsed())
			require.LessOrEqual(t, tally.TokensUsed(), cmp.Or(allowance.Tokens, 1<<60))
			if !tally.UpperBound {
				require.Equal(t, money.USD(billed.Load()), tally.Cost)
			}
		}
	})
}
