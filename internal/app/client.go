package app

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	maxBody      = 1 << 20
	maxRedirects = 10
)

func address(port int) string { return fmt.Sprint("http://127.0.0.1:", port) }

// client dials one port of the sandbox, so no URL and no redirect can send the worker anywhere else.
func (a *Running) client(port func() int) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: loggedIn{a, &http.Transport{
			DialContext: func(context.Context, string, string) (net.Conn, error) { return a.place.Dial(a.ctx, port()) },
			// A server with one thread would serve no other connection while one is kept.
			DisableKeepAlives: true, MaxResponseHeaderBytes: maxBody,
		}},
	}
}

// loggedIn adds to each request the headers from logging in. A request's own stand.
type loggedIn struct {
	app  *Running
	next http.RoundTripper
}

func (l loggedIn) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range l.app.headers {
		if own := r.Header.Values(name); name == "Cookie" {
			r.Header.Set(name, strings.Join(append(own, values...), "; "))
		} else if len(own) == 0 {
			r.Header[name] = values
		}
	}
	return l.next.RoundTrip(r)
}

var loginHeader = regexp.MustCompile(`(?im)^(?:set-(cookie): *([^;\r\n]+)|(cookie|authorization|x-[\w-]+): *([^\r\n]+))`)

// headersIn reads what a login printed: headers to send, or those of a response that sets cookies.
func headersIn(output []byte) http.Header {
	headers := http.Header{}
	for _, m := range loginHeader.FindAllStringSubmatch(string(output), -1) {
		if value := strings.TrimSpace(m[2] + m[4]); httpguts.ValidHeaderFieldValue(value) {
			headers.Add(m[1]+m[3], value)
		}
	}
	return headers
}

// answer is where a GET ended, once its redirects within the app were followed.
type answer struct {
	status int // zero: nothing answered
	html   bool
	body   string // its start
}

func (a *Running) get(ctx context.Context, port int, path string) answer {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address(port)+path, nil)
	if err != nil {
		return answer{}
	}
	request.Header.Set("Accept", "text/html, */*")
	client := a.client(func() int { return port })
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		if len(before) >= maxRedirects || next.URL.Scheme != "http" || strings.Replace(next.URL.Host, "localhost", "127.0.0.1", 1) != request.URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err != nil {
		return answer{}
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if kind == "" {
		kind, _, _ = mime.ParseMediaType(http.DetectContentType(body))
	}
	return answer{response.StatusCode, kind == "text/html" || kind == "application/xhtml+xml", string(body)}
}
