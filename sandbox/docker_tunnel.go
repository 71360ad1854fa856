package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// quietTime is how long a tunnel may be silent before it is pinged, and then before it is given up.
const quietTime = 15 * time.Second

// errDial marks a tunnel that the engine would not open, as against one that broke inside the sandbox.
var errDial = errors.New("reach the guest")

// tunnel multiplexes every request to a sandbox's guest over one stream. That of a fresh container is
// its own stdio, which spares the engine starting a runtime for an exec. Stdio serves only
// once: after a break, and for any other worker, the next request dials an exec.
func (d *docker) tunnel(id, lock string, fresh bool) *http.Transport {
	var unused atomic.Bool
	unused.Store(fresh)
	transport := &http.Transport{
		Protocols:          new(http.Protocols),
		MaxConnsPerHost:    1,
		DisableCompression: true,
		HTTP2:              &http.HTTP2Config{SendPingTimeout: quietTime, PingTimeout: quietTime},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return d.dial(ctx, id, lock, unused.Swap(false))
		},
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return transport
}

func (d *docker) dial(ctx context.Context, id, lock string, stdio bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	stream, err := d.openStream(ctx, id, lock, stdio)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDial, err)
	}
	stdout, w := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(w, io.Discard, stream.Reader)
		w.CloseWithError(err)
	}()
	return streamConn{stream.Conn, stdout}, nil
}

func (d *docker) openStream(ctx context.Context, id, lock string, stdio bool) (types.HijackedResponse, error) {
	if stdio {
		return d.api.ContainerAttach(ctx, id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true})
	}
	exec, err := d.api.ContainerExecCreate(ctx, id, container.ExecOptions{
		Cmd: []string{wire.Guest, "bridge", lock}, AttachStdin: true, AttachStdout: true,
	})
	if err != nil {
		return types.HijackedResponse{}, err
	}
	return d.api.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{})
}

// streamConn is a stream less the frames that the engine puts around its output.
type streamConn struct {
	net.Conn
	stdout *io.PipeReader
}

func (c streamConn) Read(p []byte) (int, error) { return c.stdout.Read(p) }

func (c streamConn) Close() error {
	c.stdout.Close()
	return c.Conn.Close()
}
