// Package starter is the command line: a file for each command, and no loop logic. Results go to
// stdout and progress to stderr. Commands return errors, and Main alone makes exit codes of them.
package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/localserver"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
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
	launch         localserver.Launch

	began bool // the arguments were accepted
	home  home.Home
	store *store.Store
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
State lives in $PROOFLOOP_HOME, by default proofloop in your state folder.`,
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
	)
	return root
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

// action makes a command's RunE, which runs with the home open.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.began = true
		if err := a.open(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
}

func (a *app) open() (err error) {
	if a.home, err = home.Open(); err == nil {
		a.store, err = store.Open(a.home.Store())
	}
	return err
}

// tell gives the user a line of progress.
func (a *app) tell(message string) { a.stderr.line(text.Safe(message)) }
