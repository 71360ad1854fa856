package app

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"

	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	pageTime       = 20 * time.Second
	browserTime    = 90 * time.Second
	maxScreenshot  = 8 << 20
	noBrowser      = 127
	width, height  = 1280, 800
	browserOptions = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --hide-scrollbars --no-first-run " +
		"--disable-background-networking --virtual-time-budget=5000 --timeout=20000"
)

// shoot prints the picture of $1, or else why there is none. Chromium's own sandbox needs rights that its container lacks.
var shoot = fmt.Sprintf(`for name in chromium-headless-shell headless-shell chromium chromium-browser google-chrome; do
	browser=$(command -v $name) && break
done || exit %d
export HOME=/tmp
"$browser" %s --window-size=%d,%d --explicitly-allowed-ports="$2" --screenshot=/tmp/page.png "$1" >/tmp/log 2>&1
cat /tmp/page.png 2>/dev/null || { cat /tmp/log; exit 1; }`, noBrowser, browserOptions, width, height)

// ErrNoBrowser means that an image has no Chromium.
var ErrNoBrowser = errors.New("there is no Chromium")

// Page gives the path of a page to look at: the root, or else the health path. An API has none.
func (a *Running) Page(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, pageTime)
	defer cancel()
	for _, path := range []string{"/", a.Recipe.Health} {
		if a.get(ctx, a.Recipe.Port, path).isPage() {
			return path
		}
	}
	return ""
}

func (a answer) isPage() bool { return a.html && a.status/100 == 2 }

// Screenshot gives a PNG of a page, logged in, from the Chromium in a sandbox of its own. That has no network, and
// shares no loopback with the app: one port is relayed, so a page cannot reach even the app's services.
func (a *Running) Screenshot(ctx context.Context, browser sandbox.Sandbox, path string) ([]byte, error) {
	listener, err := browser.Listen(ctx, a.Recipe.Port)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	relay := &http.Server{ErrorLog: quiet, Handler: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "app" },
		Transport: a.Client.Transport, ErrorLog: quiet,
	}}
	go func() { _ = relay.Serve(listener) }()
	defer relay.Close()

	exit, err := browser.Run(ctx, sandbox.Command{Script: shoot, Args: []string{a.URL(path), strconv.Itoa(a.Recipe.Port)}, Timeout: browserTime, Keep: maxScreenshot})
	switch {
	case err != nil:
		return nil, err
	case exit.Code == noBrowser:
		return nil, ErrNoBrowser
	case exit.Code != 0:
		return nil, fmt.Errorf("the browser %s: %s", ending(exit), text.LastLine(string(exit.Output), 160))
	}
	if size, err := png.DecodeConfig(bytes.NewReader(exit.Output)); err != nil || exit.Omitted > 0 || size.Width > width || size.Height > height {
		return nil, errors.New("the browser gave no picture that can be kept")
	}
	return exit.Output, nil
}
