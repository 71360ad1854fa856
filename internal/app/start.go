package app

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

// leastStepTime is for each of install, seed and login. A build with cold caches takes minutes.
const leastStepTime = 3 * time.Minute

// Place is a sandbox with a tree in it, such as a *workspace.Workspace.
type Place interface {
	sandbox.Dialer
	Run(ctx context.Context, c sandbox.Command) (sandbox.Exit, error)
	Peek(ctx context.Context, id string) ([]byte, error)
	Dir(inTree string) string
	RenewServices(ctx context.Context) error
}

// Failure is the error of an app that did not boot. Any other error means that the answer was never learned.
type Failure struct {
	Reason string // a clause, such as "`npm start` exited 1"
	Output []byte // of the command at fault
	Log    []byte // of all that ran
}

func (f *Failure) Error() string {
	telling := f.Output
	if lines := thrown.FindAll(f.Output, -1); lines != nil {
		telling = lines[len(lines)-1]
	}
	if last := text.LastLine(string(telling), 160); last != "" {
		return f.Reason + ": " + last
	}
	return f.Reason
}

// thrown finds the line of a crash that says why. Node and Go print a stack after it.
var thrown = regexp.MustCompile(`(?m)^([\w.]*(Error|Exception)\b|panic: ).*`)

// Running is an app that has answered its health path. It runs until its sandbox's processes are stopped.
type Running struct {
	// Recipe is the one that it was started by, with the port and the health path that were found.
	Recipe Recipe
	Status int // of the health path
	// Client reaches the app, whatever host a URL names, and nothing else. It is logged in if the recipe logs in,
	// follows no redirect, and has no timeout.
	Client *http.Client

	place   Place
	ctx     context.Context // of its connections
	close   context.CancelFunc
	id      string    // of the start's command
	up      time.Time // when it was first healthy
	ended   chan struct{}
	exit    sandbox.Exit // set, as lost is, before ended closes
	lost    error
	headers http.Header // from logging in
	log     []byte      // of the commands before the start
}

// Start installs, seeds and starts an app on fresh services, waits until it is healthy, and logs in. If the app is
// at fault, the error is a *Failure.
func Start(ctx context.Context, place Place, recipe Recipe) (*Running, error) {
	a := &Running{Recipe: recipe, place: place, id: rand.Text(), ended: make(chan struct{})}
	a.ctx, a.close = context.WithCancel(ctx)
	err := a.boot(a.ctx)
	if err == nil {
		return a, nil
	}
	defer a.Close()
	if errors.Is(err, sandbox.ErrRefused) { // which would happen again on every try
		err = &Failure{Reason: "it broke its sandbox", Output: []byte(err.Error())}
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Log = fmt.Appendf(a.Log(ctx), "[no boot: %s]\n", failure.Reason)
	}
	return nil, err
}

// Close cuts the connections to the app.
func (a *Running) Close() { a.close() }

// URL is that of one of the app's paths, which starts with a slash.
func (a *Running) URL(path string) string { return address(a.Recipe.Port) + path }

// Log gives the commands, and what they have printed so far.
func (a *Running) Log(ctx context.Context) []byte {
	if a.Client == nil {
		return slices.Clip(a.log)
	}
	return logged(slices.Clip(a.log), a.Recipe.Start, a.output(ctx))
}

func (a *Running) output(ctx context.Context) []byte {
	output, _ := a.place.Peek(ctx, a.id) // no verdict depends on it
	return output
}

func (a *Running) boot(ctx context.Context) error {
	if err := a.place.RenewServices(ctx); err != nil {
		return err
	}
	for _, command := range []string{a.Recipe.Install, a.Recipe.Seed} {
		output, err := a.step(ctx, command)
		if a.log = logged(a.log, command, output); err != nil {
			return err
		}
	}
	taken, err := a.place.Ports(ctx)
	if err != nil {
		return err
	} else if slices.Contains(taken, a.Recipe.Port) {
		return &Failure{Reason: fmt.Sprintf("port %d was open before the start, so what answers there is not the app", a.Recipe.Port)}
	}
	a.launch(ctx)
	if err := a.await(ctx, taken); err != nil {
		return err
	}
	output, err := a.step(ctx, a.Recipe.Login)
	a.headers = headersIn(output)
	return err
}

// launch runs the start, and goes on waiting for a server that it has put in the background.
func (a *Running) launch(ctx context.Context) {
	a.Client = a.client(func() int { return a.Recipe.Port })
	command := a.command(a.Recipe.Start + "\n" + `code=$?; [ $code = 0 ] || exit $code; wait`)
	command.ID = a.id
	go func() {
		defer close(a.ended)
		a.exit, a.lost = a.place.Run(ctx, command)
	}()
}

// step runs a command of the recipe to its end, if there is one.
func (a *Running) step(ctx context.Context, script string) (output []byte, err error) {
	if script == "" {
		return nil, nil
	}
	command := a.command(script)
	command.Timeout = max(leastStepTime, a.Recipe.Timeout)
	exit, err := a.place.Run(ctx, command)
	if err == nil && (exit.Code != 0 || exit.TimedOut) {
		err = &Failure{Reason: quoted(script) + " " + ending(exit), Output: exit.Output}
	}
	return exit.Output, err
}

func (a *Running) command(script string) sandbox.Command {
	// Python would keep what it prints to itself, until an exit that a server never makes.
	return sandbox.Command{Script: a.Recipe.script(a.place.Dir("."), script), Dir: cmp.Or(a.Recipe.Dir, "."), Env: []string{"PYTHONUNBUFFERED=1"}}
}

func ending(exit sandbox.Exit) string {
	switch {
	case exit.TimedOut:
		return "had not ended after " + text.Duration(exit.Duration)
	case exit.OutOfMemory:
		return "ran out of memory"
	default:
		return fmt.Sprint("exited ", exit.Code)
	}
}

func quoted(command string) string { return "`" + text.Line(redacted(command), 100) + "`" }

func logged(log []byte, command string, output []byte) []byte {
	if command == "" {
		return log
	}
	return append(log, append(bytes.TrimRight(fmt.Appendf(nil, "$ %s\n%s", redacted(command), output), "\n"), '\n')...)
}
