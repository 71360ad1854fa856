package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/money"
)

func TestWhatAProviderSaysDecidesWhatIsTriedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		status, times int
		says, after   string
		wantCalls     int
		want          string
	}{
		"a rate limit that passes":  {429, 2, "slow down", "0.02", 3, "well"},
		"an overload that lasts":    {529, 9, "overloaded", "0.001", tries, "outage 1ms"},
		"a wait beyond patience":    {429, 9, "come back later", "1800", 1, "outage 30m0s"},
		"a bad key":                 {401, 9, "bad key " + key, "", 1, "fatal"},
		"Gemini's bad key":          {400, 9, "API_KEY_INVALID", "", 1, "fatal"},
		"an account with no credit": {429, 9, "insufficient_quota", "", 1, "fatal"},
		"a flagged prompt":          {403, 9, "flagged by moderation", "", 1, "rejected"},
		"a bad request":             {400, 9, "no such model", "", 1, "rejected"},
	} {
		calls := 0
		g := gatewayTo(t, "openai", func(w http.ResponseWriter, _ *http.Request) {
			if calls++; calls <= c.times {
				w.Header().Set("Retry-After", c.after)
				http.Error(w, c.says, c.status)
				return
			}
			fmt.Fprint(w, `{"usage":{"input_tokens":1,"output_tokens":0}}`)
		})
		_, answer := post(g, "/v1/responses", `{"model":"m"}`)
		var got string
		switch outage, lasts := errors.AsType[Outage](g.Trouble()); {
		case lasts:
			got = fmt.Sprint("outage ", outage.RetryAfter)
		case g.Err() != nil:
			got, answer = "fatal", answer+g.Err().Error()
		case g.Rejected() != "":
			got = "rejected"
		case g.Waited() >= 40*time.Millisecond:
			got = "well"
		}
		assert.Equal(t, c.want, got, name)
		assert.Equal(t, c.wantCalls, calls, name)
		assert.NotContains(t, answer, key, name)
		assert.False(t, g.Ledger.Tally().UpperBound, name)
	}
}

func TestAStreamThatBreaksIsTroubleUnlessTheCallWasAtFault(t *testing.T) {
	for events, want := range map[string]bool{
		`{"type":"response.created"}`: true,
		`{"type":"response.failed","response":{"error":{"code":"server_error"}}}`:            true,
		`{"type":"error","code":"rate_limit_exceeded"}`:                                      true,
		`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`: false,
		`{"type":"response.completed","response":{"error":null}}`:                            false,
	} {
		g := gatewayTo(t, "openai", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\n", events)
		})
		post(g, "/v1/responses", `{"model":"m"}`)
		assert.Equal(t, want, g.Trouble() != nil, events)
	}
}

func TestAnOverloadBeforeAnyOutputCostsOnlyWhatWasCounted(t *testing.T) {
	const (
		start    = `data: {"type":"message_start","message":{"usage":{"input_tokens":1000,"output_tokens":0}}}` + "\n\n"
		block    = `data: {"type":"content_block_start"}` + "\n\n"
		overload = `data: {"type":"error","error":{"type":"overloaded_error"}}` + "\n\n"
	)
	for events, want := range map[string]string{overload: "$0.00", start + overload: "$0.0030", start + block + overload: "$0.25"} {
		g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, events)
		})
		post(g, "/v1/messages", `{"model":"m"}`)
		assert.Equal(t, want, g.Ledger.Tally().Cost.String(), events)
		assert.ErrorContains(t, g.Trouble(), "overloaded_error")
	}
}

func TestCallsThatKeepBreakingAreSlowedAndThenStopped(t *testing.T) {
	calls, journal := 0, filepath.Join(t.TempDir(), "journal")
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		calls++
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	for range 3 { // each a try of the activity
		g := open(t, "anthropic", base, journal, Allowance{Cost: money.Max})
		g.coolOffs = []time.Duration{0, 0, 0, 0, 10 * time.Millisecond}
		post(g, "/v1/messages", `{"model":"m"}`)
		if post(g, "/v1/messages", `{"model":"m"}`); calls == 5 {
			require.ErrorContains(t, g.Err(), "5 calls in a row broke")
			assert.GreaterOrEqual(t, g.Waited(), 10*time.Millisecond)
		}
	}
	assert.Equal(t, 5, calls)
}

func TestEachAgentIsRefusedInTheWayThatStopsIt(t *testing.T) {
	g := open(t, "openai", nil, filepath.Join(t.TempDir(), "journal"), Allowance{})
	for originator, want := range map[string]int{"": http.StatusPaymentRequired, "codex_exec": http.StatusTooManyRequests} {
		request := httptest.NewRequest(http.MethodPost, "/v1/responses", strings.NewReader(`{"model":"m"}`))
		request.Header.Set("Originator", originator)
		reply := httptest.NewRecorder()
		g.Handler().ServeHTTP(reply, request)
		require.Equal(t, want, reply.Code)
		assert.Equal(t, originator != "", strings.Contains(reply.Body.String(), `"type":"insufficient_quota"`))
		assert.Equal(t, "false", reply.Header().Get("X-Should-Retry"))
	}
}
