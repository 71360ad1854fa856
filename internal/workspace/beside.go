package workspace

import (
	"context"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/sandbox"
)

// RunIn runs a command in the container of one of the sandbox's services.
func (b Box) RunIn(ctx context.Context, service string, c sandbox.Command) (sandbox.Exit, error) {
	if served, ok := b.Sandbox.(sandbox.Served); ok {
		return served.RunIn(ctx, service, c)
	}
	return sandbox.Exit{}, fault.Permanent("this backend cannot run a query in a service's container: use a client in the boundary's run")
}
