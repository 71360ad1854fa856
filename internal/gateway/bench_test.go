package gateway

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

type noJournal struct{ io.Closer }

func (noJournal) append(string, run.Tally) error { return nil }

// BenchmarkFirstByte reports how much later a stream's first byte comes through the gateway than
// straight from the provider, both over loopback. As in a conversation, each call has one new turn.
func BenchmarkFirstByte(b *testing.B) {
	const turn = `{"role":"assistant","content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"go test ./..."}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"%s"}]}`
	for _, c := range []struct {
		kilobytes int
		journal   bool
	}{{50, false}, {200, false}, {50, true}} {
		var turns []string
		for n := range c.kilobytes / 2 {
			turns = append(turns, fmt.Sprintf(turn, fmt.Sprint(n)+strings.Repeat(`a line of a file, which is \"quoted\"\n`, 48)))
		}
		body := `{"model":"m","max_tokens":32000,"stream":true,"messages":[` + strings.Join(turns, ",") + `,NEW]}`
		b.Run(fmt.Sprintf("%dKB/journal=%t", c.kilobytes, c.journal), func(b *testing.B) {
			g := gatewayTo(b, "anthropic", func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				fmt.Fprint(w, `data: {"type":"message_delta","usage":{"input_tokens":1,"output_tokens":1}}`+"\n\n")
			})
			if g.Ledger.allowance.Cost = money.Max; !c.journal {
				g.Ledger.journal = noJournal{}
			}
			firstByte := func(base, body string) time.Duration {
				began := time.Now()
				reply, err := http.Post(base+"/v1/messages", "application/json", strings.NewReader(body))
				require.NoError(b, err)
				defer reply.Body.Close()
				_, _ = reply.Body.Read(make([]byte, 1))
				took := time.Since(began)
				_, _ = io.Copy(io.Discard, reply.Body)
				require.Equal(b, http.StatusOK, reply.StatusCode)
				return took
			}
			var added time.Duration
			through := serve(b, g.Handler().ServeHTTP).String()
			for b.Loop() {
				next := strings.Replace(body, "NEW", strings.Replace(turns[0], "a line", rand.Text(), 1), 1)
				added += firstByte(through, next) - firstByte(g.Endpoint.URL.String(), next)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(added.Seconds()*1000/float64(b.N), "ms-added/call")
		})
	}
}
