package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// quietTime is how long a tunnel may be silent before it is pinged, and then before it is given up.
const quietTime = 15 * time.Second

// errDial marks a tunnel that the engine would not open, as against one that broke inside the sandbox.
var errDial = errors.New("reach the guest")

// tunnel multiplexes every request to a sandbox's guest over one exec stream. A task can kill the
// stream's bridge, in which case the next request dials again.
func (d *docker) tunnel(id, lock string) *http.Transport {
	transport := &http.Transport{
		Protocols:          new(http.Protocols),
		MaxConnsPerHost:    1,
		DisableCompression: true,
		HTTP2:              &http.HTTP2Config{SendPingTimeout: quietTime, PingTimeout: quietTime},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return d.dial(ctx, id, lock)
		},
	}
	transport.Protocols.SetUnencryptedHTTP2(true)
	return transport
}

func (d *docker) dial(ctx context.Context, id, lock string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	exec, err := d.api.ContainerExecCreate(ctx, id, container.ExecOptions{
		Cmd: []string{wire.Guest, "bridge", lock}, AttachStdin: true, AttachStdout: true,
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDial, err)
	}
	stream, err := d.api.ContainerExecAttach(ctx, exec.ID, container.ExecAttachOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errDial, err)
	}
	stdout, w := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(w, io.Discard, stream.Reader)
		w.CloseWithError(err)
	}()
	return execConn{stream.Conn, stdout}, nil
}

// execConn is an exec's stream, less the frames that the engine puts around its output.
type execConn struct {
	net.Conn
	stdout *io.PipeReader
}

func (c execConn) Read(p []byte) (int, error) { return c.stdout.Read(p) }

func (c execConn) Close() error {
	c.stdout.Close()
	return c.Conn.Close()
}
