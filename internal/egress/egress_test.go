package egress

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/splice"
)

func hosts(t *testing.T, words string) (list []Host) {
	for word := range strings.FieldsSeq(words) {
		host, err := ParseHost(word)
		require.NoError(t, err)
		list = append(list, host)
	}
	return list
}

func TestNames(t *testing.T) {
	for listed, asked := range map[string]map[string]bool{
		"PyPI.org.":        {"pypi.org:443": true, "pypi.org:80": true, "pypi.org:22": false, "a.pypi.org:443": false, "evilpypi.org:443": false},
		"*.example.com":    {"a.b.example.com:443": true, "example.com:443": false, "badexample.com:443": false},
		"example.com:8443": {"example.com:8443": true, "example.com:443": false},
		"[::1]:81":         {"[::1]:81": true, "[::1]:82": false},
	} {
		for address, want := range asked {
			name, port, _ := net.SplitHostPort(address)
			assert.Equal(t, want, hosts(t, listed)[0].allows(name, port), "%s for %s", listed, address)
		}
	}
}

// This is on the rule alone: nothing is dialled.
func TestAnAddressOfTheMachineOrItsLinkMustBeListedLiterally(t *testing.T) {
	for _, c := range []struct {
		listed, to string
		want       bool
	}{
		{"pypi.org", "151.101.0.223:443", true}, {"mirror.corp", "10.1.2.3:443", true}, {"mirror.corp", "[fd12::1]:443", true},
		{"pypi.org", "127.0.0.1:443", false}, {"pypi.org", "127.8.9.1:80", false}, {"pypi.org", "[::1]:443", false},
		{"pypi.org", "0.0.0.0:80", false}, {"pypi.org", "[::]:80", false}, {"pypi.org", "[::ffff:127.0.0.1]:80", false},
		{"pypi.org", "169.254.169.254:80", false}, {"pypi.org", "[::ffff:169.254.169.254]:80", false}, {"pypi.org", "[fe80::1%eth0]:80", false},
		{"pypi.org", "[fd00:ec2::254]:80", false}, {"pypi.org", "224.0.0.1:80", false},
		{"127.0.0.1:3141", "127.0.0.1:3141", true}, {"127.0.0.1:3141 pypi.org", "127.0.0.1:443", false}, {"127.0.0.1", "127.0.0.2:80", false},
		{"localhost:3141", "[::1]:3141", true}, {"localhost", "169.254.169.254:80", false}, {"169.254.1.1", "169.254.1.1:80", true},
	} {
		assert.Equal(t, c.want, mayDial(hosts(t, c.listed), netip.MustParseAddrPort(c.to)), "%s for %s", c.listed, c.to)
	}
}

// get fetches a URL through the proxy, trusting what the server does.
func get(p *Proxy, server *httptest.Server, address string) string {
	front := httptest.NewServer(p)
	defer front.Close()
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives = func(*http.Request) (*url.URL, error) { return url.Parse(front.URL) }, true
	reply, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func TestTunnels(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a package") }))
	defer server.Close()
	address := server.Listener.Addr().String()
	company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "CONNECT example.com:443 Basic bWU6cGFzcw==", r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization"))
		out, _ := net.Dial("tcp", address)
		in, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(in, "HTTP/1.1 200 OK\r\n\r\n")
		splice.Join(in, out)
	}))
	defer company.Close()

	p := New(hosts(t, "example.com "+address), func(name string) string {
		return map[string]string{"https_proxy": "http://me:pass@" + company.Listener.Addr().String()}[name]
	})
	assert.Equal(t, "a package", get(p, server, server.URL))
	assert.Equal(t, "a package", get(p, server, "https://example.com"))
	assert.Contains(t, get(p, server, "https://other.invalid"), "Forbidden")
	assert.Equal(t, []Host{"other.invalid"}, p.Refused())

	_, err := New(hosts(t, "example.com"), func(string) string { return "" }).dial(context.Background(), "tcp", address)
	assert.ErrorContains(t, err, "reached only if listed")
}

func TestAuthoritiesLeaveKeysBehind(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	ours := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	file := filepath.Join(t.TempDir(), "bundle")
	require.NoError(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("key")}), ours...), 0o600))

	files, err := Authorities(func(string) string { return file })
	require.NoError(t, err)
	assert.Equal(t, 1, strings.Count(string(files[0].Content), string(ours)))
	assert.NotContains(t, string(files[0].Content), "PRIVATE")
}
