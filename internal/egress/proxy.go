package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/internal/splice"
)

const (
	// port is on the sandbox's own loopback, next to the gateway's.
	port        = 28412
	dialTimeout = 30 * time.Second
	maxNamed    = 10
)

var errRefused = errors.New("not on the sandbox's list of hosts")

// Proxy serves one sandbox.
type Proxy struct {
	// Ask, if set, hears of a host that is not listed. If it says so, the request is held until the proxy stops,
	// and never answered. It does not hear of the worker's own machine or link, which only a contract can open.
	Ask func(Host) (hold bool)

	hosts    []Host
	upstream func(*url.URL) (*url.URL, error)
	plain    *httputil.ReverseProxy

	mu          sync.Mutex
	refused     []Host
	unreachable []string
}

// New makes a proxy to hosts, which goes through the proxies that this environment names.
func New(hosts []Host, getenv func(string) string) *Proxy {
	p := &Proxy{hosts: hosts, upstream: upstreamOf(getenv)}
	p.plain = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.Host, r.Out.URL.RawQuery = "", r.In.URL.RawQuery },
		Transport:     plainTransport{p},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler:  func(w http.ResponseWriter, r *http.Request, err error) { p.fail(w, r.URL, err) },
	}
	return p
}

// Serve answers a sandbox's connections until stop is called.
func (p *Proxy) Serve(ctx context.Context, listen func(context.Context, int) (net.Listener, error)) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	stop = func() { cancel(); server.Close() }
	listener, err := listen(ctx, port)
	if err != nil {
		return stop, err
	}
	go func() { _ = server.Serve(listener) }()

	// Programs never ask a proxy for loopback, so a listed port of the worker's appears on the sandbox's own.
	for _, host := range p.hosts {
		if name, at := host.split(); at != "" && (name == "localhost" || name == "127.0.0.1") {
			number, _ := strconv.Atoi(at)
			if listener, err = listen(ctx, number); err != nil {
				return stop, err
			}
			go splice.Forward(listener, func() (net.Conn, error) { return p.dial(ctx, "tcp", string(host)) })
		}
	}
	return stop, nil
}

// Refused lists the first hosts that were asked for and are not allowed.
func (p *Proxy) Refused() []Host {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Unreachable says why the first allowed hosts that did not answer did not.
func (p *Proxy) Unreachable() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.unreachable)
}

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80"}[u.Scheme], "443")
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, _ := At(r.URL.Hostname(), "").split()
	switch {
	case name == "":
		http.Error(w, "proofloop: this is a proxy", http.StatusBadRequest)
	case !slices.ContainsFunc(p.hosts, func(h Host) bool { return h.allows(name, portOf(r.URL)) }):
		if host := At(r.URL.Hostname(), portOf(r.URL)); p.Ask != nil && host.literal() && !host.Local() && p.Ask(host) {
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		}
		p.fail(w, r.URL, errRefused)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		p.plain.ServeHTTP(w, r)
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	out, err := p.connect(r.Context(), net.JoinHostPort(r.URL.Hostname(), portOf(r.URL)))
	if err != nil {
		p.fail(w, r.URL, err)
		return
	}
	in, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		out.Close()
		return
	}
	_, _ = io.WriteString(in, "HTTP/1.1 200 Connection established\r\n\r\n")
	splice.Join(readAhead{in, buffered}, out)
}

// dial applies the address rule at the last moment, so that no second look-up can differ.
func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || !mayDial(p.hosts, to) {
			return fmt.Errorf("%s is on the worker's machine or link, and is reached only if listed as it is", resolved)
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

func (p *Proxy) fail(w http.ResponseWriter, u *url.URL, err error) {
	host, status := At(u.Hostname(), portOf(u)), http.StatusBadGateway
	message := fmt.Sprintf("%s: %v", host, err)
	p.mu.Lock()
	switch {
	case errors.Is(err, errRefused):
		if status = http.StatusForbidden; host.literal() {
			p.refused = firstFew(p.refused, host)
		}
	case !errors.Is(err, context.Canceled):
		p.unreachable = firstFew(p.unreachable, message)
	}
	p.mu.Unlock()
	http.Error(w, "proofloop: "+message, status)
}

func firstFew[T comparable](list []T, item T) []T {
	if len(list) < maxNamed && !slices.Contains(list, item) {
		return append(list, item)
	}
	return list
}
