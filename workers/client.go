// Package workers wires runs to Temporal: it finds or starts the server, starts workflows, and
// serves them.
//
// Its names are exported for the command line, not for other programs.
package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// watchInterval is how soon a server that has died is started again.
const watchInterval = time.Second

// Client is a connection to the Temporal that holds a home's runs.
type Client struct {
	temporal  client.Client
	home      home.Home
	namespace string
	address   string
	ui        string // empty on a cluster, whose UI could be anywhere
	release   func()
}

// Connect uses the cluster that Temporal's standard settings name. With none, it uses the home's
// embedded server, which it starts if need be, and keeps running until Close.
func Connect(ctx context.Context, h home.Home, tell func(string)) (*Client, error) {
	options, err := ClusterOptions()
	if err != nil {
		return nil, err
	}
	c := &Client{home: h, release: func() {}}
	embedded := options.HostPort == ""
	if embedded {
		if options.HostPort, err = c.useEmbedded(ctx, tell); err != nil {
			return nil, err
		}
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler)) // what matters comes back as an error
	if err := observe(&options); err != nil {
		c.release()
		return nil, err
	}
	c.namespace, c.address = cmp.Or(options.Namespace, client.DefaultNamespace), options.HostPort
	if c.temporal, err = client.DialContext(ctx, options); err != nil {
		c.release()
		return nil, fmt.Errorf("reach Temporal at %s: %w", options.HostPort, err)
	}
	if embedded && c.namespace != localserver.Namespace {
		if err := c.settle(ctx); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// ClusterOptions reads Temporal's standard settings. With no address among them, it gives only the namespace.
func ClusterOptions() (client.Options, error) {
	profile, err := readProfile()
	if err != nil || profile.Address == "" {
		return client.Options{Namespace: profile.Namespace}, err
	}
	return profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
}

func (c *Client) useEmbedded(ctx context.Context, tell func(string)) (address string, err error) {
	server := localserver.Server{Home: c.home}
	release, err := server.Use(ctx)
	if err != nil {
		return "", err
	}
	info, started, err := server.Ensure(ctx)
	if err != nil {
		release()
		return "", err
	}
	if started {
		tell(fmt.Sprintf("started the Temporal server in the background; it stops after %s idle, or at `proofloop server stop`",
			text.Duration(localserver.IdleLimit)))
	}

	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			select {
			case <-watching.Done():
				return
			case <-time.After(watchInterval):
				_, _, _ = server.Ensure(watching) // on the same port, so that the connection mends itself
			}
		}
	}()
	c.ui, c.release = info.UI, func() { stop(); release() }
	return info.Address, nil
}

// Close ends the connection.
func (c *Client) Close() {
	c.temporal.Close()
	c.release()
}

// index makes sure that the namespace has proofloop's search attributes, and reports whether it
// has. A cluster may forbid adding them, and runs do without.
func (c *Client) index(ctx context.Context) bool {
	operator := c.temporal.OperatorService()
	known, err := operator.ListSearchAttributes(ctx, &operatorservice.ListSearchAttributesRequest{Namespace: c.namespace})
	if err != nil {
		return false
	}
	missing := map[string]enums.IndexedValueType{}
	for _, key := range run.Keys {
		if _, ok := known.GetCustomAttributes()[key.GetName()]; !ok {
			missing[key.GetName()] = key.GetValueType()
		}
	}
	if len(missing) > 0 {
		_, _ = operator.AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: c.namespace, SearchAttributes: missing})
	}
	return len(missing) == 0 // a cluster takes a while to learn new ones, so they serve from the next run
}

// link is where a person can see a workflow.
func (c *Client) link(id, execution string) string {
	if c.ui == "" {
		return fmt.Sprintf("workflow %s in the namespace %s at %s", id, c.namespace, c.address)
	}
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/timeline", c.ui, url.PathEscape(c.namespace), url.PathEscape(id), execution)
}

// whileUnavailable repeats a call until there is a server to answer it. A worker that gave up
// would leave its run to a person, and the SDK retries only some calls, and those for a minute.
func whileUnavailable(ctx context.Context, call func() error) error {
	for {
		err := call()
		_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
		_, overslept := errors.AsType[*serviceerror.DeadlineExceeded](err) // as after Ctrl-Z
		if !unavailable && !overslept && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(watchInterval):
		}
	}
}
