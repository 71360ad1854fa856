package app_test

import (
	"bytes"
	"context"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// server takes its port, and then PATH=STATUS pairs. It prints each request.
const server = `
import http.server, os, sys
routes = dict(route.split("=") for route in sys.argv[2:])
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, _, location = routes.get(self.path, routes.get("*", "404")).partition(">")
        print("saw", self.server.server_port, self.path, self.headers["Cookie"])
        self.send_response(int(status))
        self.send_header("Location", location)
        self.end_headers()
        page = self.path == "/" and os.path.exists("page.html")
        self.wfile.write(open("page.html", "rb").read() if page else f"{self.headers['Cookie']} {self.headers['Authorization']}".encode())
http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
`

// place is a sandbox with the server in /tmp.
type place struct {
	workspace.Box
	site *workspace.Site
}

func (place) Dir(inTree string) string            { return path.Join("/tmp", inTree) }
func (place) RenewServices(context.Context) error { return nil }

func (p place) Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
	c.Dir, c.Env = p.Dir(c.Dir), append(c.Env, "GIVEN=given")
	return p.Box.Run(ctx, c)
}

func newPlace(t *testing.T, files ...tree.File) place {
	backend, err := sandbox.NewDocker()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, backend.Close()) })
	box, err := backend.Start(t.Context(), sandbox.Spec{Image: contract.DefaultImage, Lifetime: 10 * time.Minute})
	require.NoError(t, err, "`make test` provides the engine and the image")
	t.Cleanup(box.Discard)
	p := place{workspace.Box{Sandbox: box}, &workspace.Site{Backend: backend, Plan: &plan.Plan{}, Lifetime: 10 * time.Minute}}
	require.NoError(t, p.Put(t.Context(), "/tmp", append(files, tree.File{Path: "serve", Mode: tree.Executable, Content: []byte("#!/usr/bin/python3" + server)})))
	return p
}

func TestWhatCountsAsUp(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	for want, recipe := range map[string]app.Recipe{
		"8000 /healthz 200": {Start: "./serve $PORT /=200 /healthz=200 /health=404 /api/health=200 '*=404'", Health: "/healthz"},
		"81 /healthz 204":   {Start: "./serve 81 /healthz=204"},
		"82 / 200":          {Start: "./serve $PORT '*=200' &", Port: 82},
		"87 / 200":          {Start: "./serve 87 /=200 '*=500'"},
		"83 / 401":          {Start: "./serve 83 '*=401'"},
		"84 /old 200":       {Start: "./serve 84 '/old=302>http://localhost:84/new' /new=200", Health: "/old"},
		"86 /up 200":        {Start: "./serve 86 /up=200", Health: "/up", Port: 85, PortFound: true},
	} {
		running, err := app.Start(t.Context(), p, recipe)
		require.NoError(t, err, want)
		assert.Equal(t, want, fmt.Sprint(running.Recipe.Port, " ", running.Recipe.Health, " ", running.Status))
		running.Close()
		require.NoError(t, p.StopAll(t.Context()))
	}
}

func TestWhyAnAppDidNotBoot(t *testing.T) {
	t.Parallel()
	p, brief := newPlace(t), 2*time.Second
	for want, recipe := range map[string]app.Recipe{
		"`echo no table; exit 3` exited 3: no table": {Seed: "echo no table; exit 3", Start: "./serve 80 '*=200'"},
		"exited 1: Error: Cannot find module":        {Start: "node gone.js"},
		"^`KEY=\\${KEY} false .*:\\${\\w+}@db`":      {Start: "KEY=hunter2 false postgres://app:hunter3@db"},
		"`nonesuch` exited 127: .*not found":         {Start: "nonesuch"},
		"exited 0, and left no port open: done":      {Start: "echo done"},
		"opened no port in 2s: waiting":              {Start: "echo waiting; sleep 600", Timeout: brief},
		"GET /health gives 500":                      {Start: "./serve 80 /=200 /health=500"},
		"GET /up gives 404":                          {Start: "./serve 80 /=200", Health: "/up"},
		"GET /up gives 302":                          {Start: "./serve 81 '*=200' & ./serve 80 '/up=302>http://127.0.0.1:81/'", Port: 80, Health: "/up"},
		"opened port 81, and in 10s not 80":          {Start: "./serve 81 '*=200'", Port: 80, Timeout: 10 * time.Second},
		"port 80 was open before the start":          {Seed: "./serve 80 '*=200' & until : </dev/tcp/127.0.0.1/80; do sleep .1; done", Start: "sleep 600", Port: 80},
		"`echo refused; false` exited 1: refused":    {Start: "./serve 80 '*=200'", Login: "echo refused; false"},
		"opened port 80, but gave no answer in HTTP": {Start: `python3 -c 'import socket; s = socket.create_server(("", 80)); input()' < <(sleep 600)`, Port: 80, Timeout: 5 * time.Second},
	} {
		_, err := app.Start(t.Context(), p, recipe)
		var failure *app.Failure
		require.ErrorAs(t, err, &failure, want)
		assert.Regexp(t, want, failure.Error())
		assert.Contains(t, string(failure.Log), "[no boot: "+failure.Reason)
		assert.NotContains(t, string(failure.Log), "hunter")
		require.NoError(t, p.StopAll(t.Context()))
	}
}

func TestWhatAilsAnAppThatHasBooted(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	for want, recipe := range map[string]app.Recipe{
		"^<nil>$":                            {Start: "./serve 80 /health=200"},
		"GET / gives 500":                    {Start: "./serve 80 /health=200 /=500"},
		"exited 3 soon after it was healthy": {Start: "./serve 80 /health=200 & until [ -e crash ]; do sleep .05; done; exit 3", Login: "touch crash; sleep 1"},
	} {
		running, err := app.Start(t.Context(), p, recipe)
		require.NoError(t, err, want)
		ailment, err := running.Ailment(t.Context())
		require.NoError(t, err)
		assert.Regexp(t, want, fmt.Sprint(ailment))
		running.Close()
		require.NoError(t, p.StopAll(t.Context()))
	}
}

func TestRequestsAreLoggedInAndReachOnlyTheApp(t *testing.T) {
	t.Parallel()
	running, err := app.Start(t.Context(), newPlace(t), app.Recipe{
		Env: []string{"GIVEN", "PASSWORD"}, Seed: "echo $PASSWORD >password", Start: "./serve $PORT '*=200'",
		Login: `[ -n "$PASSWORD" ] && grep -qx $PASSWORD password && printf 'HTTP/1.1 200 OK\r\nSet-Cookie: id=7; Path=/\r\nAuthorization: %s\r\n' $GIVEN`,
	})
	require.NoError(t, err)
	defer running.Close()
	outside, calls := counting(t)
	for _, url := range []string{running.URL("/me"), outside + "/me"} {
		response, err := running.Client.Get(url)
		require.NoError(t, err)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		assert.Equal(t, "id=7 given", string(body))
	}
	assert.Zero(t, calls.Load())
}

// counting is a server on the worker's loopback.
func counting(t *testing.T) (url string, connections *atomic.Int32) {
	connections = new(atomic.Int32)
	s := httptest.NewUnstartedServer(http.NotFoundHandler())
	s.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	s.Start()
	t.Cleanup(s.Close)
	return s.URL, connections
}

func TestAPageReachesNothingButItsApp(t *testing.T) {
	t.Parallel()
	outside, calls := counting(t)
	// It turns green once each of its calls has ended, if only the first got through. On 8001 is a neighbour of the app's.
	page := `<!doctype html><body style="background: red"><script>
Promise.allSettled(["/own", "http://127.0.0.1:8001/neighbour", "` + outside + `/outside"].map(url => fetch(url, {mode: "no-cors"})))
	.then(all => { if (all.map(r => r.status).join() == "fulfilled,rejected,rejected") document.body.style.background = "#0f0" })</script>`
	p := newPlace(t, tree.File{Path: "page.html", Mode: tree.Regular, Content: []byte(page)})
	running, err := app.Start(t.Context(), p, app.Recipe{
		Start: "./serve 8001 '*=200' & until : </dev/tcp/127.0.0.1/8001; do sleep .1; done; ./serve $PORT '*=200'", Port: 6000, Login: "echo Cookie: id=7",
	})
	require.NoError(t, err)
	defer running.Close()
	require.Equal(t, "/", running.Page(t.Context()))
	browser, err := p.site.ForBrowser(t.Context(), contract.DefaultBrowser)
	require.NoError(t, err, "`make test` provides the image")
	defer browser.Discard()

	shot, err := running.Screenshot(t.Context(), browser, "/")
	require.NoError(t, err)
	picture, err := png.Decode(bytes.NewReader(shot))
	require.NoError(t, err)
	assert.Equal(t, color.RGBA{G: 255, A: 255}, color.RGBAModel.Convert(picture.At(640, 400)))
	assert.Contains(t, string(running.Log(t.Context())), "saw 6000 /own id=7")
	assert.NotContains(t, string(running.Log(t.Context())), "saw 8001")
	assert.Zero(t, calls.Load())

	_, err = running.Screenshot(t.Context(), newPlace(t), "/")
	assert.ErrorIs(t, err, app.ErrNoBrowser)
}
