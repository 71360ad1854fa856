package gateway

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/run"
)

func TestTheServedModelIsReadFromEveryFormat(t *testing.T) {
	for _, c := range [][2]string{
		{"/v1/messages", `data: {"type":"message_start","message":{"model":"served"}}` + "\n\n"},
		{"/v1/messages", `{"model":"served","content":[]}`},
		{"/v1/chat/completions", `data: {"model":"","choices":[]}` + "\n\n" + `data: {"model":"served","choices":[]}` + "\n\n"},
		{"/v1/responses", `data: {"type":"response.created","response":{"model":"served"}}` + "\n\n"},
		{geminiCall, `[{"candidates":[],"modelVersion":"served"}]`},
	} {
		g := gatewayTo(t, kindAt(c[0]), func(w http.ResponseWriter, _ *http.Request) {
			if strings.HasPrefix(c[1], "data:") {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			fmt.Fprint(w, c[1])
		})
		post(g, c[0], `{"model":"m"}`)
		assert.Equal(t, []string{"served"}, g.Ledger.Tally().Calls.Served, c[1])
	}
}

func TestCallsAreJournaledBeforeTheyLeaveAndStayBounded(t *testing.T) {
	journal, chain, n := filepath.Join(t.TempDir(), "journal"), "", 0
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		chain, n = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s%x", chain, sha256.Sum256(body)))), n+1
		written, err := ReadJournal(journal) // all that a worker killed now would leave
		assert.NoError(t, err)
		assert.Equal(t, []any{n, chain}, []any{written.Calls.Count, written.Calls.Requests})
		fmt.Fprintf(w, `{"model":"m-%d","usage":{"input_tokens":1,"output_tokens":1}}`, n)
	})
	for range 12 { // each by a new worker
		g := open(t, "anthropic", base, journal, dollar)
		post(g, "/v1/messages", `{"model":"m"}`)
		post(g, "/v1/messages", `{"model":"another"}`)
		require.NoError(t, g.Ledger.Close())
	}
	written, err := ReadJournal(journal)
	require.NoError(t, err)
	served := []string{"m-1", "m-2", "m-3", "m-4", "m-5", "m-6", "m-7", "m-8", "…"}
	assert.Equal(t, run.Calls{Count: 12, Requested: []string{"m"}, Served: served, Requests: chain}, written.Calls)
}
