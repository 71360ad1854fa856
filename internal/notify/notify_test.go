package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/run"
)

const hostile = "<!channel> @here [see](http://evil.test) $(touch ran) `touch ran`; \"'"

var notice = Of("r", run.Request{N: 2, Topic: run.Question, Message: hostile})

func TestAnAgentsWordsReachACommandAsData(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, Target{Command: `printf %s "$PROOFLOOP_MESSAGE" >said`, Dir: dir}.Send(t.Context(), notice, nil))
	said, err := os.ReadFile(filepath.Join(dir, "said"))
	require.NoError(t, err)
	assert.Equal(t, hostile, string(said))
	assert.NoFileExists(t, filepath.Join(dir, "ran"))
}

func TestAWebhookGetsNoMarkup(t *testing.T) {
	var got Notice
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "r/2", r.Header.Get("Idempotency-Key"))
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&got))
	}))
	defer server.Close()
	require.NoError(t, Target{Webhook: server.URL, Command: "exit 1"}.Send(t.Context(), notice, nil), "one of the two is enough")
	assert.Equal(t, hostile, got.Request.Message)
	assert.NotRegexp(t, `<!|@here|\]\(`, got.Text)
}

func TestAFailureDoesNotGiveAwayTheWebhook(t *testing.T) {
	moved, gone := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound)), httptest.NewServer(nil)
	defer moved.Close()
	gone.Close()
	for address, want := range map[string]string{moved.URL: "answered 302", gone.URL: "cannot be reached", "": "HOOK must hold"} {
		err := Target{WebhookEnv: "HOOK"}.Send(t.Context(), notice, func(string) string { return address + "/secret" })
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}
