package porter

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestOnlyLoopbackDoesWithoutAToken(t *testing.T) {
	for _, typed := range []string{"9000", ":9000", "localhost:9000", "127.0.0.1:9000"} {
		address, err := Address(typed, "")
		require.NoError(t, err)
		assert.Equal(t, "127.0.0.1:9000", address)
	}
	for _, typed := range []string{"0.0.0.0:9000", "[::]:9000", "[::1]:9000", "127.0.0.1.example:9000"} {
		_, err := Address(typed, "")
		require.ErrorContains(t, err, TokenEnv)
		address, err := Address(typed, "secret")
		require.NoError(t, err)
		assert.Equal(t, typed, address)
	}
	for _, bad := range [][2]string{{"", ""}, {"127.0.0.1", ""}, {":99999", ""}, {"http://localhost:9000", ""}, {"9000", " "}, {"9000", "two words"}} {
		_, err := Address(bad[0], bad[1])
		assert.True(t, fault.IsBadInput(err), bad)
	}
}

func TestWhoIsLetIn(t *testing.T) {
	const ping = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	for name, c := range map[string]struct {
		token, method, host, origin, sent string
		status                            int
	}{
		"a program":                 {status: http.StatusOK},
		"its own origin":            {host: "localhost:1", origin: "http://localhost:1", status: http.StatusOK},
		"a page":                    {origin: "https://pages.example", status: http.StatusForbidden},
		"a page that only reads":    {method: http.MethodGet, origin: "https://pages.example", status: http.StatusForbidden},
		"a page on another port":    {host: "localhost:1", origin: "http://localhost:2", status: http.StatusForbidden},
		"a page with no origin":     {origin: "null", status: http.StatusForbidden},
		"a rebound name":            {host: "rebound.example", origin: "http://rebound.example", status: http.StatusForbidden},
		"the token":                 {token: "secret", sent: "Bearer secret", status: http.StatusOK},
		"no token":                  {token: "secret", status: http.StatusUnauthorized},
		"a part of the token":       {token: "secret", sent: "Bearer secre", status: http.StatusUnauthorized},
		"a page that has the token": {token: "secret", sent: "Bearer secret", origin: "https://pages.example", status: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(Handler(mcp.NewServer(&mcp.Implementation{Name: "test"}, nil), c.token))
			defer server.Close()
			request, err := http.NewRequest(cmp.Or(c.method, http.MethodPost), server.URL, strings.NewReader(ping))
			require.NoError(t, err)
			request.Host = c.host
			for key, value := range map[string]string{
				"Content-Type": "application/json", "Accept": "application/json, text/event-stream", "Origin": c.origin, "Authorization": c.sent,
			} {
				if value != "" {
					request.Header.Set(key, value)
				}
			}
			response, err := server.Client().Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			assert.Equal(t, c.status, response.StatusCode)
		})
	}
}
