package sandbox

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

func (s *dockerSandbox) Listen(ctx context.Context, port int) (net.Listener, error) {
	if _, err := call[bool](ctx, s, wire.RouteListen, port); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	return &listener{sandbox: s, port: port, ctx: ctx, cancel: cancel}, nil
}

// listener turns the tunnel around: each Accept is a request that the guest answers when a task
// connects, and whose two bodies then carry the connection. Closing it cuts those too.
type listener struct {
	sandbox *dockerSandbox
	port    int
	ctx     context.Context
	cancel  context.CancelFunc
}

func (l *listener) Accept() (net.Conn, error) {
	for l.ctx.Err() == nil {
		ours, theirs := net.Pipe()
		incoming, err := l.sandbox.send(l.ctx, wire.RouteAccept, l.port, theirs)
		if err == nil {
			go func() {
				defer incoming.Close()
				defer theirs.Close()
				_, _ = io.Copy(theirs, incoming)
			}()
			return ours, nil
		}
		ours.Close()
		if err := l.sandbox.engine.running(l.ctx, l.sandbox.id); err != nil {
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

func (l *listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }
