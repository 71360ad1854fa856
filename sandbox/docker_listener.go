package sandbox

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

func (s *dockerSandbox) Listen(ctx context.Context, port int) (net.Listener, error) {
	return s.listen(ctx, wire.Port{Number: port})
}

func (s *dockerSandbox) TakeCalls(ctx context.Context, port int) (net.Listener, error) {
	return s.listen(ctx, wire.Port{Number: port, Calls: true})
}

func (s *dockerSandbox) listen(ctx context.Context, port wire.Port) (net.Listener, error) {
	if _, err := call[bool](ctx, s, wire.RouteListen, port.Number); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	return &listener{sandbox: s, port: port, ctx: ctx, cancel: cancel}, nil
}

// listener turns the tunnel around: each Accept is a request that the guest answers when a task
// connects, and whose two bodies then carry the connection. Closing it cuts those too.
type listener struct {
	sandbox *dockerSandbox
	port    wire.Port
	ctx     context.Context
	cancel  context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	for l.ctx.Err() == nil {
		conn, err := l.sandbox.stream(l.ctx, wire.RouteAccept, l.port)
		if err == nil || errors.Is(err, ErrTakenOver) {
			return conn, err
		}
		if _, err := l.sandbox.engine.running(l.ctx, l.sandbox.id); err != nil {
			return nil, err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.cancel()
	return nil
}

func (l *listener) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port.Number}
}

func (s *dockerSandbox) Ports(ctx context.Context) ([]int, error) {
	return call[[]int](ctx, s, wire.RoutePorts, true)
}

func (s *dockerSandbox) Dial(ctx context.Context, port int) (net.Conn, error) {
	return s.stream(ctx, wire.RouteDial, wire.Port{Number: port})
}

// stream makes a request whose two bodies carry a connection to or from a port.
func (s *dockerSandbox) stream(ctx context.Context, route string, port wire.Port) (net.Conn, error) {
	ours, theirs := net.Pipe()
	// The transport closes a request's body once the guest has finished, when some of its answer may be unread.
	outgoing, feed := io.Pipe()
	go func() {
		_, _ = io.Copy(feed, theirs)
		feed.CloseWithError(ctx.Err()) // the guest tells a connection that was closed from one that was cut
	}()
	incoming, err := s.send(ctx, route, port, outgoing)
	if err != nil {
		ours.Close()
		return nil, err
	}
	go func() {
		defer incoming.Close()
		defer theirs.Close()
		_, _ = io.Copy(theirs, incoming)
	}()
	return ours, nil
}
