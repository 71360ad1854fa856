package workspace

import (
	"context"
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/egress"
	"github.com/proofloop/proofloop/sandbox"
)

// Network is a sandbox's way to some hosts.
type Network struct {
	*egress.Proxy
	Env   []string // for the commands that are to use it
	Close func()
}

// Connect lets the sandbox reach hosts, until the Network is closed. With none it still serves, so
// that what was asked for can be named.
func (b Box) Connect(ctx context.Context, hosts []egress.Host) (*Network, error) {
	return b.ConnectAsking(ctx, hosts, nil)
}

// ConnectAsking is Connect, with the proxy's Ask. A connection that is held for that goes to the next Network.
func (b Box) ConnectAsking(ctx context.Context, hosts []egress.Host, ask func(egress.Host) bool) (_ *Network, err error) {
	n, listen := &Network{Proxy: egress.New(hosts, b.Getenv), Env: egress.Env("")}, b.Listen
	if n.Ask = ask; ask != nil {
		listen = b.TakeCalls
	}
	if len(hosts) > 0 || ask != nil {
		if err := b.trust(ctx); err != nil {
			return nil, err
		}
		n.Env = egress.Env(RunDir)
	}
	if n.Close, err = n.Serve(ctx, listen); err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// trust gives the sandbox the worker's authorities, together with its image's.
func (b Box) trust(ctx context.Context) error {
	own, err := b.Run(ctx, sandbox.Command{Script: `cat "$@" "$SSL_CERT_FILE" "$NODE_EXTRA_CA_CERTS" 2>/dev/null`, Args: egress.SystemBundles, Keep: 8 << 20})
	if err != nil {
		return err
	}
	files, err := egress.Authorities(b.Getenv, own.Output)
	if err != nil {
		return err
	}
	return b.Put(ctx, RunDir, files)
}

// Refusal names hosts that were refused, and the line under key that would allow them.
func Refusal(key string, allowed, refused []egress.Host) string {
	var names []string
	for _, host := range refused {
		names = append(names, string(host))
	}
	return fmt.Sprintf("was refused %s. To allow that, put in the contract, under sandbox, %s",
		strings.Join(names, ", "), egress.Line(key, allowed, refused))
}

// StartServices makes sure that the contract's services run beside the sandbox.
func (w *Workspace) StartServices(ctx context.Context) error {
	var services []sandbox.Service
	for _, s := range w.site.Plan.Sandbox.Services {
		if err := w.site.fetch(ctx, s.Image, s.ImageID); err != nil {
			return err
		}
		services = append(services, sandbox.Service{Name: s.Name, Image: s.ImageID, Env: s.Env, Command: s.Command, Ready: s.Ready})
	}
	return w.Serve(ctx, services)
}

// RenewServices gives the next check services that no other has used. What one run left in a
// database could otherwise pass the next, or fail it.
func (w *Workspace) RenewServices(ctx context.Context) error {
	if len(w.site.Plan.Sandbox.Services) == 0 {
		return nil
	}
	if err := w.StopServices(ctx); err != nil {
		return err
	}
	return w.StartServices(ctx)
}
