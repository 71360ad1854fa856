package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/porter"
	"github.com/proofloop/proofloop/internal/purse"
	"github.com/proofloop/proofloop/internal/text"
)

// mcpOptions are the operator's. Nothing that a caller sends changes them.
type mcpOptions struct {
	flags         contract.Flags
	terms         purse.Terms
	dirs          []string
	file, address string
	overHTTP      bool
}

func (a *app) mcpCommand() *cobra.Command {
	o := mcpOptions{terms: purse.Terms{Budget: contract.DefaultBudget}}
	cmd := &cobra.Command{
		Use:   "mcp [--http [ADDRESS]]",
		Short: "Let an editor or another agent start, read and cancel runs, over MCP",
		Long: `Mcp serves the Model Context Protocol, on stdin and stdout or with --http. Callers can start a repair,
verify a change, and read or cancel a run, in the repos that you allow. Runs outlive this server.

--budget bounds all of their runs together: those under way, and those that ended in the last 24 hours.
A restart does not renew it.

Over HTTP, callers must send $PROOFLOOP_MCP_TOKEN as a bearer token if that is set. Any address but
127.0.0.1 needs it.`,
		Example: `  proofloop mcp
  proofloop mcp --repo ~/src/fares --repo ~/src/maps --budget 20
  PROOFLOOP_MCP_TOKEN=$(cat token) proofloop mcp --http 127.0.0.1:9000 -f ~/contracts/fares.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			// A flag whose value may be left out takes one only after "=", and leaves any other as an argument.
			if o.overHTTP = cmd.Flags().Changed("http"); o.overHTTP && len(args) == 1 && o.address == porter.DefaultAddress {
				o.address = args[0]
			} else if len(args) > 0 {
				return errors.New("mcp takes no arguments; did you mean --http ADDRESS, or --repo DIR?")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(func(ctx context.Context, _ []string) error { return a.mcp(ctx, o) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.address, "http", "", "serve HTTP at `ADDRESS`, and not stdio")
	flags.Lookup("http").NoOptDefVal = porter.DefaultAddress
	flags.StringArrayVar(&o.dirs, "repo", nil, "allow the repo whose root is `DIR`; may be repeated (default: the current one)")
	flags.StringVarP(&o.file, "file", "f", "", "give every run the contract in `FILE`, which is outside the repos, and trust it")
	flags.Func("budget", "the most that callers' runs may spend in a day, in `USD` (default 5)", func(usd string) (err error) {
		o.terms.Budget, err = money.Parse(usd)
		return err
	})
	flags.IntVar(&o.terms.Runs, "runs", 4, "let callers have at most `N` runs under way")
	flags.StringVar(&o.flags.Image, "image", "", "the Docker `IMAGE` of every run (default: the contract's, or detected from the repo)")
	flags.StringVar(&o.flags.Agent, "agent", "", "the `AGENT` of every repair (default: the contract's, or builtin)")
	flags.StringVar(&o.flags.Model, "model", "", "the model of every run, as `PROVIDER/ID` (default: the contract's, or by whichever key is set)")
	cobra.CheckErr(errors.Join(cmd.MarkFlagFilename("file", "yaml", "yml"), cmd.MarkFlagDirname("repo")))
	return cmd
}

func (a *app) mcp(ctx context.Context, o mcpOptions) (err error) {
	token := os.Getenv(porter.TokenEnv)
	if err := os.Unsetenv(porter.TokenEnv); err != nil { // no run's worker has a use for it
		return err
	}
	if o.terms.Runs < 1 {
		return fault.BadInput("--runs must be at least 1")
	}
	if o.overHTTP {
		if o.address, err = porter.Address(o.address, token); err != nil {
			return err
		}
	}
	repos, err := allowRepos(ctx, o.dirs)
	if err != nil {
		return err
	}
	if err := repos.checkOperators(o.file); err != nil {
		return err
	}
	server := a.mcpServer(ctx, o, repos)
	a.tell(fmt.Sprintf("callers may spend %s a day, on %s at once, in %s", o.terms.Budget, text.Count(o.terms.Runs, "run"), strings.Join(repos.roots(), ", ")))
	if o.overHTTP {
		return a.serveMCP(ctx, server, o.address, token)
	}
	if err := server.Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *app) serveMCP(ctx context.Context, server *mcp.Server, address, token string) error {
	const patience = 30 * time.Second // for a run that has been recorded to get its worker
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: name another address with --http", err)
	}
	a.tell(fmt.Sprintf("mcp: http://%s/mcp", listener.Addr()))
	if token == "" {
		a.tell("warning: " + porter.TokenEnv + " is not set, so any program on this machine can call")
	}
	web, failed := &http.Server{Handler: porter.Handler(server, token), ReadHeaderTimeout: time.Minute}, make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return cmp.Or(web.Shutdown(ctx), web.Close())
	}
}
