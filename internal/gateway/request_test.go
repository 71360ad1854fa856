package gateway

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/money"
)

func TestWhatCannotBeBoundedOrReachesOutIsNotSent(t *testing.T) {
	content := func(block string) string { return `"messages":[{"role":"user","content":[` + block + `]}]` }
	for path, fields := range map[string][]string{
		"/v1/chat/completions": {
			`"model":"other"`, `"MODEL":"other"`, `"mode\u006c":"other"`, `"n":17`, `"n":"2"`, `"n_predict":99999`, `"service_tier":"priority"`,
			`"Service_Tier":"priority"`, `"web_search_options":{}`, `"tools":[{"type":"function","type":"web_search"}]`, `"max_tokens":1,"maxTokens":9999`,
			content(`{"type":"image_url","image_url":{"url":"https://example.invalid/a.png"}}`), content(`{"image_url":"https://example.invalid"}`),
			content(`{"type":"image_url","image_url":{"url":"image/,x"}}`), content(`{"type":"file","file":{"file_id":"f"}}`),
			content(`{"type":"image_url","image_url":{"url":"https://example.invalid"},"source":{"media_type":"image/png","data":"AA"}}`),
			`"deep":` + strings.Repeat("[", 20<<20),
			`"messages":` + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		},
		"/v1/responses": {
			`"previous_response_id":"r"`, `"tools":[{"type":"web_search"}]`, `"tools":[{"type":"mcp","server_url":"https://example.invalid"}]`,
			`"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"code_interpreter"}]}]}]`,
			`"input":[{"id":"msg_stored"}]`, `"input":[{"type":"item_reference","id":"r"}]`, `"context_management":[{"type":"compaction"}]`,
			`"input":[{"type":"function_call_output","output":[{"type":"input_file","file_url":"https://example.invalid"}]}]`,
		},
		"/v1/messages": {
			`"tools":[{"type":"web_fetch_20250910","name":"web_fetch"}]`, `"mcp_servers":[{}]`, `"speed":"fast"`, `"cache_control":{"ttl":"24h"}`,
			`"context_management":{"edits":[{"type":"compact_20260112"}]}`, content(`{"type":"document","source":{"type":"base64","data":"AA"}}`),
			content(`{"type":"tool_result","content":[{"type":"image","source":{"type":"url","url":"https://example.invalid"}}]}`),
			content(`{"type":"image","source":{"type":"url","url":"https://example.invalid","media_type":"image/png","data":"AA"}}`),
		},
		geminiCall: {
			`"tools":[{"googleSearch":{}}]`, `"tools":[{"functionDeclarations":[],"url_context":{}}]`, `"tools":{"code_execution":{}}`,
			`"tools":[{"input_schema":{},"urlContext":{}}]`, `"tools":[{"type":"function","googleSearch":{}}]`,
			`"cached_content":"c"`, `"contents":[{"parts":[{"file_data":{"file_uri":"https://example.invalid"}}]}]`,
			`"contents":[{"parts":[{"inlineData":{"mimeType":"application/pdf","data":"AA"}}]}]`,
			`"generationConfig":{"responseModalities":["IMAGE"]}`, `"generationConfig":{},"generation_config":{"maxOutputTokens":99999}`,
		},
	} {
		g := gatewayTo(t, kindAt(path), func(http.ResponseWriter, *http.Request) {})
		for _, field := range fields {
			status, _ := post(g, path, `{"model":"m",`+field+`}`)
			assert.Equal(t, http.StatusForbidden, status, "%.200s", field)
		}
		for _, body := range []string{`null`, `not json`, `{"model":"m"} {}`, `{"model":"other"}`, `{"model":{}}`} {
			status, _ := post(g, path, body)
			assert.Equal(t, http.StatusForbidden, status, body)
		}
		for _, other := range []string{"/v1/files", "/v1/responses/../files", "/v1beta/models/other:generateContent", "/v1beta/models/m/../x:generateContent"} {
			status, _ := post(g, other, `{"model":"m"}`)
			assert.Contains(t, []int{http.StatusNotFound, http.StatusForbidden}, status, other)
		}
		assert.Zero(t, g.Ledger.Tally().Seq)
	}
}

func TestAllElsePassesUnchanged(t *testing.T) {
	image := `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + strings.Repeat("A", 1<<20) + `"}}`
	body := `{"z":{"b":1.50,"a":"\u003c"},"model":"m","max_tokens":99,"messages":[{"content":[` + image + `]}],"a":null}`
	g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		assert.Equal(t, body, string(got))
		assert.Equal(t, "/v1/messages?beta=true", r.RequestURI)
		assert.Equal(t, []string{"a", "b"}, r.Header.Values("X-Unknown"))
		assert.Equal(t, []string{key}, r.Header.Values("X-Api-Key"))
		assert.Empty(t, r.Header.Get("Authorization"))
		w.Header().Set("X-Echo", "yours is "+key)
		fmt.Fprintf(w, `{"content":%q}`, key)
	})
	request := httptest.NewRequest(http.MethodPost, "/v1/messages?beta=true&key=dummy", strings.NewReader(body))
	request.Header = http.Header{"X-Unknown": {"a", "b"}, "X-Api-Key": {"dummy"}, "Authorization": {"Bearer dummy"}}
	reply := httptest.NewRecorder()
	g.Handler().ServeHTTP(reply, request)
	assert.Equal(t, "yours is [key]", reply.Header().Get("X-Echo"))
	assert.JSONEq(t, `{"content":"[key]"}`, reply.Body.String())
}

func TestARepeatedMessageCostsWhatItFirstDid(t *testing.T) {
	const image = `{"content":[{"type":"image","source":{"media_type":"image/png","data":"AA"},"cache_control":{"ttl":"1h"}}]}`
	body, seen := `{"model":"m","messages":[`+image+`,`+image+`]}`, newMemo()
	for range 2 {
		r, err := parseRequest([]byte(body), routes["/v1/messages"], "m", seen)
		require.NoError(t, err)
		assert.Equal(t, int64(len(body)+promptOverhead+2*(imageTokens-2)), r.prompt)
		assert.True(t, r.hourCache)
	}
}

func TestTheLimitIsCutToWhatIsLeft(t *testing.T) {
	for _, c := range [][3]string{
		{"/v1/messages", `{"model":"m","max_tokens":64000,"thinking":{"budget_tokens":31999}}`, `{"model":"m","max_tokens":6393,"thinking":{"budget_tokens":6137}}`},
		{"/v1/chat/completions", `{"model":"m","n":2,"stream":true,"service_tier":"auto"}`,
			`{"model":"m","n":2,"stream":true,"service_tier":"default","max_tokens":3198,"stream_options":{"include_usage":true}}`},
		{geminiCall, `{"generation_config":{"topK":1}}`, `{"generationConfig":{"topK":1,"maxOutputTokens":6402}}`},
	} {
		base := serve(t, func(w http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "[%s]", got)
		})
		_, sent := post(open(t, kindAt(c[0]), base, filepath.Join(t.TempDir(), "journal"), Allowance{Cost: money.Dollar / 10}), c[0], c[1])
		assert.Equal(t, "["+c[2]+"]", sent)
	}
}

func TestCountingTokensIsFree(t *testing.T) {
	g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"input_tokens":7}`) })
	_, answer := post(g, "/v1/messages/count_tokens", `{"model":"m"}`)
	g.Close()
	assert.JSONEq(t, `{"input_tokens":7}`, answer)
	assert.Zero(t, g.Ledger.Tally())
}

func TestAnEventArrivesBeforeTheNextIsSent(t *testing.T) {
	read := make(chan struct{})
	g := gatewayTo(t, "anthropic", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "event: first\n")
		_ = http.NewResponseController(w).Flush()
		<-read
	})
	reply, err := http.Post(serve(t, g.Handler().ServeHTTP).JoinPath("v1/messages").String(), "", strings.NewReader(`{"model":"m"}`))
	require.NoError(t, err)
	defer reply.Body.Close()
	line, _ := bufio.NewReader(reply.Body).ReadString('\n')
	close(read)
	assert.Equal(t, "event: first\n", line)
}
