// Package porter decides where an MCP server listens, and whom it lets in. A server on loopback is within reach of
// every web page that its user opens, so no page is let in, token or not.
package porter

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/proofloop/proofloop/internal/fault"
)

const (
	// TokenEnv names the variable that holds the bearer token.
	TokenEnv = "PROOFLOOP_MCP_TOKEN"
	// DefaultAddress is next to those of `serve` and of a worker's health.
	DefaultAddress = loopback + ":8752"

	loopback = "127.0.0.1"
)

var tokenSyntax = regexp.MustCompile(`^[!-~]*$`)

// Address gives what to bind for HOST:PORT, or for a port alone. Only 127.0.0.1 will do without a token.
func Address(typed, token string) (string, error) {
	host, port, err := net.SplitHostPort(typed)
	if err != nil {
		host, port = "", typed
	}
	if host = cmp.Or(host, loopback); strings.EqualFold(host, "localhost") { // which a resolver could point anywhere
		host = loopback
	}
	switch _, err := strconv.ParseUint(port, 10, 16); {
	case err != nil:
		return "", fault.BadInput("--http takes HOST:PORT or a port, such as %s, not %q", DefaultAddress, typed)
	case !tokenSyntax.MatchString(token):
		return "", fault.BadInput("%s must be printable ASCII with no space, or no client could send it", TokenEnv)
	case host != loopback && token == "":
		return "", fault.BadInput("to listen on %s, which is not %s, set %s to a secret that callers will send as a bearer token", host, loopback, TokenEnv)
	}
	return net.JoinHostPort(host, port), nil
}

// Handler serves MCP to those who have the token, if there is one. It keeps no sessions, so a client outlives a
// restart. On loopback, the SDK refuses a Host that is not, which is how a rebound name shows.
func Handler(server *mcp.Server, token string) http.Handler {
	var handler http.Handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	if token != "" {
		handler = auth.RequireBearerToken(verifier(token), &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(handler)
	}
	return ownOrigin(handler)
}

// verifier compares hashes, so that its time shows not even the token's length.
func verifier(token string) auth.TokenVerifier {
	ours := sha256.Sum256([]byte(token))
	return func(_ context.Context, sent string, _ *http.Request) (*auth.TokenInfo, error) {
		if theirs := sha256.Sum256([]byte(sent)); subtle.ConstantTimeCompare(ours[:], theirs[:]) == 0 {
			return nil, auth.ErrInvalidToken
		}
		return &auth.TokenInfo{}, nil
	}
}

// ownOrigin is for every method, as MCP asks. http.CrossOriginProtection lets any GET through.
func ownOrigin(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for _, origin := range r.Header.Values("Origin") {
			if !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host) {
				http.Error(w, "proofloop answers no web page of another origin", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}
