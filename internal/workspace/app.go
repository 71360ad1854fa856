package workspace

import (
	"context"
	"net"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/sandbox"
)

// nobody runs the browser, which has nothing to write but its picture.
const nobody = "65534:65534"

var errNoDialer = fault.Permanent("this backend cannot reach a server in a sandbox: turn the gate off, with gates: {boot: false}")

// Ports lists those that are open on the sandbox's loopback.
func (b Box) Ports(ctx context.Context) ([]int, error) {
	if dialer, ok := b.Sandbox.(sandbox.Dialer); ok {
		return dialer.Ports(ctx)
	}
	return nil, errNoDialer
}

// Dial connects to one of them.
func (b Box) Dial(ctx context.Context, port int) (net.Conn, error) {
	if dialer, ok := b.Sandbox.(sandbox.Dialer); ok {
		return dialer.Dial(ctx, port)
	}
	return nil, errNoDialer
}

// ForBrowser starts a sandbox of an image that the engine has, with no tree and no service. It gives
// sandbox.ErrNotFound for any other.
func (s *Site) ForBrowser(ctx context.Context, image string) (sandbox.Sandbox, error) {
	return s.Backend.Start(ctx, sandbox.Spec{
		Image: image, Runtime: s.Plan.Sandbox.Runtime, User: nobody, Scratch: []string{"/tmp"}, Labels: s.Labels(), Lifetime: s.Lifetime,
	})
}
