package embedded

import (
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/csrf"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"

	"github.com/proofloop/proofloop/internal/localserver"
)

// serveUI puts Temporal's UI together from its routes, since its own server cannot be made to look at a Host header.
func serveUI(address, frontend netip.AddrPort) (stop func() error, err error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		Host: loopback, Port: int(address.Port()), TemporalGRPCAddress: frontend.String(),
		EnableUI: true, DefaultNamespace: localserver.Namespace, HideLogs: true, DisableNewsFetch: true,
		CORS: config.CORS{CookieInsecure: true},
	})
	if err != nil {
		return nil, err
	}
	pages, err := ui.Assets()
	if err == nil {
		pages, err = fs.Sub(pages, "local")
	}
	if err != nil {
		return nil, err
	}
	const overTLS = false
	routes := echo.New()
	routes.Use(middleware.Recover(), middleware.Secure(), csrf.EnsureTokenCookie(overTLS), middleware.CSRFWithConfig(csrf.MiddlewareConfig(settings, overTLS)))
	route.SetHealthRoute(routes)
	route.SetRenderRoute(routes, "/")
	if err := errors.Join(route.SetAPIRoutes(routes, settings, nil), route.SetUIRoutes(routes, "", pages, settings)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: onlyLoopback(routes), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return server.Close, nil
}

// onlyLoopback keeps out a web page whose name has been pointed at this machine. Any port will do, as a
// forwarded one has another number.
func onlyLoopback(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(name); !address.IsLoopback() && !strings.EqualFold(name, "localhost") {
			http.Error(w, "proofloop's UI answers only to localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
