package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/run"
)

const (
	messagesCall  = "/v1/messages"
	chatCall      = "/v1/chat/completions"
	responsesCall = "/v1/responses"
)

// watched makes one call with these fields. Several replies are the events of a stream.
func watched(t *testing.T, path, fields string, replies ...string) run.Calls {
	g := gatewayTo(t, kindAt(path), func(w http.ResponseWriter, _ *http.Request) {
		if len(replies) == 1 {
			fmt.Fprint(w, replies[0])
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: "+strings.Join(replies, "\n\ndata: ")+"\n\n")
	})
	g.Watch = Watch{Prompt: "Be brief.\nSay \"é\".\n", Canaries: []string{"yellow-bird", `blue "tit"`}}
	status, answer := post(g, path, `{"model":"m",`+strings.ReplaceAll(fields, "PROMPT", `"Be brief.\r\n Say \"\u00e9\"."`)+`}`)
	g.Close()
	require.Equal(t, http.StatusOK, status, answer)
	return g.Ledger.Tally().Calls
}

func TestThePromptIsConfirmedOnlyWhereItOpensTheConversation(t *testing.T) {
	for _, c := range []struct {
		path, fields string
		want         bool
	}{
		{messagesCall, `"system":PROMPT`, true},
		{messagesCall, `"system":[{"type":"text","text":"You are an agent."},{"type":"text","text":PROMPT}]`, true},
		{chatCall, `"messages":[{"role":"system","content":PROMPT},{"role":"assistant","content":"Yes."}]`, true},
		{responsesCall, `"instructions":PROMPT`, true},
		{responsesCall, `"input":PROMPT`, true},
		{responsesCall, `"input":[{"role":"developer","content":[{"type":"input_text","text":PROMPT}]}]`, true},
		{geminiCall, `"system_instruction":{"parts":[{"text":PROMPT}]}`, true},
		{geminiCall, `"contents":[{"role":"user","parts":[{"text":PROMPT}]}]`, true},

		{messagesCall, `"system":"Be brief."`, false},
		{messagesCall, `"metadata":{"user_id":PROMPT}`, false},
		{messagesCall, `"messages":[{"role":"assistant","content":"cat"},{"role":"user","content":PROMPT}]`, false},
		{chatCall, `"messages":[{"role":"assistant","content":"cat"},{"role":"tool","content":PROMPT}]`, false},
		{responsesCall, `"input":[{"type":"function_call"},{"type":"function_call_output","output":PROMPT}]`, false},
		{geminiCall, `"contents":[{"role":"model","parts":[]},{"role":"user","parts":[{"text":PROMPT}]}]`, false},
	} {
		assert.Equal(t, c.want, watched(t, c.path, c.fields, `{"usage":{}}`).Prompted, c.fields)
	}
}

func TestCanariesAreSeenInRequestsAndReplies(t *testing.T) {
	for _, c := range []struct {
		fields, reply string
		want          []int
	}{
		{`"system":"yellow bird"`, `{"content":"blue tit"}`, nil},
		{`"messages":[{"role":"assistant"},{"role":"tool","content":"a yellow\u002dbird"}]`, `{"content":""}`, []int{0}},
		{`"system":""`, `{"choices":[{"arguments":"{\"text\":\"blue \\\"tit\\\"\"}"}]}`, []int{1}},
		{`"system":"blue \"tit\""`, `{"content":[{"input":{"paths":["yellow-bird"]}}]}`, []int{0, 1}},
	} {
		assert.Equal(t, c.want, watched(t, chatCall, c.fields, c.reply).Canaries, c.fields+c.reply)
	}
}

func TestACanaryIsSeenHoweverAStreamSplitsIt(t *testing.T) {
	for path, event := range map[string]string{
		messagesCall:  `{"type":"content_block_delta","delta":{"type":"input_json_delta","partial_json":%q}}`,
		chatCall:      `{"id":"c","choices":[{"delta":{"content":%q}}]}`,
		responsesCall: `{"type":"response.output_text.delta","delta":%q}`,
		geminiCall:    `{"candidates":[{"content":{"role":"model","parts":[{"text":%q}]}}]}`,
	} {
		stream := func(pieces ...string) []int {
			for i, piece := range pieces {
				pieces[i] = fmt.Sprintf(event, piece)
			}
			return watched(t, path, `"stream":true`, pieces...).Canaries
		}
		assert.Equal(t, []int{0}, stream(strings.Split("I have seen a yellow-bird.", "")...), path)
		assert.Equal(t, []int{0}, stream("I have seen a yellow-bir", "d."), path)
		assert.Empty(t, stream("yellow-", "black", "bird"), path)
	}
}
