package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/proxy"
)

// upstreamOf finds the company's proxy for a URL. The user chose it, so no rule applies to its
// address; and it resolves the names, so the rule on theirs is left to it.
func upstreamOf(getenv func(string) string) func(*url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	return (&httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}).ProxyFunc()
}

// plainTransport carries the requests that are not tunnels.
type plainTransport struct{ *Proxy }

func (t plainTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	via, err := t.upstream(r.URL)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DialContext: t.dial, DisableKeepAlives: true, DisableCompression: true}
	if via != nil {
		transport.Proxy, transport.DialContext = http.ProxyURL(via), nil
	}
	return transport.RoundTrip(r)
}

// connect reaches an address, through the company's proxy if there is one for it.
func (p *Proxy) connect(ctx context.Context, address string) (net.Conn, error) {
	via, err := p.upstream(&url.URL{Scheme: "https", Host: address})
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return p.dial(ctx, "tcp", address)
	case strings.HasPrefix(via.Scheme, "socks5"):
		socks, err := proxy.FromURL(via, &net.Dialer{Timeout: dialTimeout})
		if err != nil {
			return nil, err
		}
		return socks.Dial("tcp", address)
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), portOf(via)))
	if err != nil {
		return nil, fmt.Errorf("reach your proxy: %w", err)
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname()})
	}
	tunnel, err := askForTunnel(conn, via.User, address)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("your proxy at %s: %w", via.Host, err)
	}
	return tunnel, nil
}

func askForTunnel(conn net.Conn, user *url.Userinfo, address string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := cmp.Or(conn.SetDeadline(time.Now().Add(dialTimeout)), request.Write(conn)); err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(conn)
	answer, err := http.ReadResponse(buffered, request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", answer.Status)
	}
	return readAhead{conn, buffered}, conn.SetDeadline(time.Time{})
}

// readAhead is a connection of which some has been read into a buffer.
type readAhead struct {
	net.Conn
	buffered io.Reader
}

func (c readAhead) Read(p []byte) (int, error) { return c.buffered.Read(p) }
