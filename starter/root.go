// Package starter is the command line: a file for each command, and no loop logic. Results go to
// stdout and progress to stderr. Commands return errors, and Main alone makes exit codes of them.
package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/telemetry"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/workers"
)

// verdict is an exit code whose reason has already been printed.
type verdict int

const (
	exitYes verdict = iota
	exitNo
	exitBadInput
	exitCouldNotRun
)

func (v verdict) Error() string { return fmt.Sprintf("exit code %d", int(v)) }

// app is what every command has.
type app struct {
	stdin          *os.File
	stdout, stderr *stream
	json           bool
	unattended     bool
	label          string // begins each line of progress
	launch         localserver.Launch

	began  bool // the arguments were accepted
	tenant home.Tenant
	home   home.Home // the tenant's part of it
	store  *store.Store

	queue   string          // of the fleet that the command is for; empty: none
	inHouse bool            // this process is all of that fleet, so its own engine and keys are the ones that count
	client  *workers.Client // nil until connect
	workers *workers.Fleet
	halting sync.Once
}

// fork gives one request of a server an app of its own, which shares the home, the store and the client. It has
// no terminal, so its runs never wait for somebody to type.
func (a *app) fork() *app {
	return &app{
		stdout: &stream{File: a.stderr.File}, stderr: &stream{File: a.stderr.File}, unattended: true,
		began: true, tenant: a.tenant, home: a.home, store: a.store, queue: a.queue, inHouse: a.inHouse, client: a.client,
	}
}

// Main runs the command line and returns its exit code.
func Main(launch localserver.Launch) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C is not waited on

	a := &app{stdin: os.Stdin, stdout: newStream(os.Stdout), stderr: newStream(os.Stderr), launch: launch}
	cmd, err := a.root().ExecuteContextC(ctx)
	if code, ok := errors.AsType[verdict](err); ok || err == nil {
		return int(code)
	}
	a.stderr.line("proofloop: " + text.Safe(err.Error()))
	switch {
	case fault.IsDiskFull(err):
		a.stderr.line("Free some space, as `proofloop gc` may, and run this again.")
		return int(exitCouldNotRun)
	case !a.began: // cobra refused it before any command ran
		a.stderr.line(fmt.Sprintf("See `%s --help`.", cmd.CommandPath()))
		return int(exitBadInput)
	case fault.IsBadInput(err):
		return int(exitBadInput)
	default:
		return int(exitCouldNotRun)
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "proofloop",
		Short: "Run coding agents in loops that end on evidence",
		Long: `proofloop runs coding agents in loops that end on evidence, never on the agent's word.

Exit codes: 0 yes (verified, or done); 1 any other verdict; 2 bad input, with nothing spent; 3 could not run.
State lives in $PROOFLOOP_HOME, by default proofloop in your state folder. $TEMPORAL_NAMESPACE chooses the tenant.`,
		Example: `  proofloop repair --check "go test ./..."
  proofloop verify --base main
  proofloop runs
  proofloop diff RUN && proofloop apply RUN`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.AddCommand(
		a.repairCommand(), a.verifyCommand(), a.runsCommand(), a.statusCommand(), a.watchCommand(), a.logsCommand(), a.diffCommand(),
		a.applyCommand(), a.cancelCommand(), a.resumeCommand(), a.historyCommand(), a.serverCommand(), a.doctorCommand(),
		a.initCommand(), a.receiptCommand(), a.reportCommand(), a.benchCommand(), a.optimizeCommand(),
		a.pauseCommand(), a.answerCommand(), a.approveCommand(), a.denyCommand(), a.gcCommand(), a.workerCommand(), a.serveCommand(), a.statsCommand(),
		a.assessCommand(), a.mcpCommand(),
	)
	return root
}

// action makes a command's RunE, which runs with the home open.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if a.began = true; cmd.Name() != "server" { // which would hold a span open for as long as it lives
			var flush func()
			ctx, flush = workers.Observe(ctx, version(), a.tell)
			defer flush()
		}
		ctx, end := telemetry.Span(ctx, cmd.CommandPath())
		err := a.open(ctx)
		if err == nil {
			err = run(ctx, args)
		}
		if a.client != nil {
			a.client.Close()
		}
		if code, isVerdict := errors.AsType[verdict](err); isVerdict && code <= exitNo {
			end(nil)
		} else {
			end(err)
		}
		return err
	}
}

func (a *app) open(ctx context.Context) (err error) {
	if a.tenant, err = workers.ChooseTenant(); err != nil {
		return err
	}
	root, err := home.Open()
	if err != nil {
		return err
	}
	if a.home, err = root.For(a.tenant); err != nil {
		return err
	}
	if address := strings.TrimSpace(os.Getenv(store.Env)); address != "" {
		a.store, err = store.OpenURL(ctx, address, a.tenant.Folder())
	} else {
		a.store, err = store.Open(a.home.Store())
	}
	return err
}

// attended reports whether a person is there to be asked.
func (a *app) attended() bool { return !a.unattended && term.IsTerminal(int(a.stderr.Fd())) }

// tell gives the user a line of progress.
func (a *app) tell(message string) { a.stderr.line(a.label + text.Safe(message)) }

// result prints a value as JSON if that was asked for, and otherwise calls plain.
func (a *app) result(value any, plain func()) error {
	if a.json {
		return a.stdout.encode(value)
	}
	plain()
	return nil
}
