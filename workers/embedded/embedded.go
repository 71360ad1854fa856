// Package embedded runs the real Temporal server and its web UI in this process, on one SQLite
// file and on loopback only. Linking it is slow, so only main imports it.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"github.com/proofloop/proofloop/internal/localserver"
)

const (
	loopback    = "127.0.0.1"
	clusterName = "active"
)

// settings trade the limits that protect a shared cluster for the latency that one user feels.
var settings = dynamicconfig.StaticClient{
	dynamicconfig.EnableServerVersionCheck.Key():                     false, // it would phone home
	dynamicconfig.TransferProcessorMaxPollRPS.Key():                  1000,  // the default adds 50 ms to every hop
	dynamicconfig.TimerProcessorMaxPollRPS.Key():                     1000,
	dynamicconfig.TimerProcessorMaxTimeShift.Key():                   10 * time.Millisecond,
	dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): 1000,
	dynamicconfig.ForceSearchAttributesCacheRefreshOnRead.Key():      true,
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():           1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key():          1,
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key():               time.Duration(0), // a run may be reopened at once
	dynamicconfig.HistoryCacheHostLevelMaxSize.Key():                 500,              // the default keeps every trial of the last hour
}

// Launch is a localserver.Launch. The caller holds the lock that keeps other servers off dir.
func Launch(ctx context.Context, dir string, last localserver.Info) (localserver.Info, func() error, error) {
	// The server would take the user's tracing settings for its own, and refuses some of them.
	if err := os.Unsetenv("OTEL_TRACES_EXPORTER"); err != nil {
		return last, nil, err
	}
	database, err := openDatabase(dir)
	if err != nil {
		return last, nil, fmt.Errorf("open Temporal's database: %w", err)
	}
	addresses, err := freeAddresses(strings.TrimPrefix(last.UI, "http://"), last.Address, "", "", "")
	if err != nil {
		return last, nil, err
	}
	uiAddress, frontend := addresses[0], addresses[1]
	server, err := newServer(database, addresses[1:])
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return last, nil, fmt.Errorf("start Temporal: %w", err)
	}

	stopUI, err := serveUI(uiAddress, frontend)
	if err != nil {
		return last, nil, errors.Join(fmt.Errorf("start Temporal's UI: %w", err), server.Stop())
	}
	stop := func() error { return errors.Join(stopUI(), server.Stop()) }
	if err := awaitListener(ctx, frontend); err != nil {
		return last, nil, errors.Join(err, stop())
	}
	return localserver.Info{Address: frontend.String(), UI: "http://" + uiAddress.String()}, stop, nil
}

// newServer takes an address for each service, the frontend's first. Membership is static: with
// the default, a restart on new ports would wait a minute for the old members to expire.
func newServer(database *config.SQL, addresses []netip.AddrPort) (temporal.Server, error) {
	frontend := addresses[0].String()
	cfg := &config.Config{
		Services: map[string]config.Service{},
		Persistence: config.Persistence{
			DefaultStore: "sqlite", VisibilityStore: "sqlite", NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{"sqlite": {SQL: database}},
		},
		Global: config.Global{Membership: config.Membership{MaxJoinDuration: 30 * time.Second, BroadcastAddress: loopback}},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		PublicClient:        config.PublicClient{HostPort: frontend},
	}
	hosts := map[primitives.ServiceName]static.Hosts{}
	for i, name := range []primitives.ServiceName{
		primitives.FrontendService, primitives.HistoryService, primitives.MatchingService, primitives.WorkerService,
	} {
		cfg.Services[string(name)] = config.Service{RPC: config.RPC{GRPCPort: int(addresses[i].Port()), BindOnIP: loopback}}
		hosts[name] = static.SingleLocalHost(addresses[i].String())
	}
	return temporal.NewServer(
		temporal.WithConfig(cfg), temporal.ForServices(temporal.DefaultServices), temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(settings), temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		// A healthy server logs errors that nobody can act on. What it dies of goes to stderr.
		temporal.WithLogger(log.NewZapLogger(log.BuildZapLogger(log.Config{Level: "fatal", Format: "console"}))),
	)
}

// freeAddresses finds a free port of loopback for each address, its own if it can. The server
// would end the process over a port that is taken.
func freeAddresses(preferred ...string) (found []netip.AddrPort, err error) {
	for _, address := range preferred {
		wish, _ := netip.ParseAddrPort(address) // none is port 0, which is any
		listener, err := net.Listen("tcp", fmt.Sprintf("%s:%d", loopback, wish.Port()))
		if err != nil {
			listener, err = net.Listen("tcp", loopback+":0")
		}
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close() // held until all are found, so that no two are the same
		found = append(found, netip.MustParseAddrPort(listener.Addr().String()))
	}
	return found, nil
}

func awaitListener(ctx context.Context, address netip.AddrPort) error {
	for {
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			return conn.Close()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}
