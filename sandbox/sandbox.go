// Package sandbox runs untrusted programs where they can reach nothing: no network, no host file
// and no key. Files, commands and relayed connections all travel over the engine's API, so a
// remote engine works as a local one does.
//
// Call Backend and Sandbox freely; implement them only by embedding, since they may gain methods.
package sandbox

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

var (
	// ErrNotFound means that an image or a sandbox does not exist, or no longer runs.
	ErrNotFound = errors.New("not found")
	// ErrInvalid means that a Spec cannot work on this engine, so trying again will not help.
	ErrInvalid = errors.New("the sandbox cannot start")
	// ErrRefused means that a sandbox runs, and is in no state to do what it was asked, as when a
	// task has filled its disk. Asking again will not help. One that its own task has ended gives both
	// this and ErrNotFound.
	ErrRefused = errors.New("the sandbox refuses")
	// ErrTakenOver means that another has attached to the sandbox, which now obeys only that one.
	ErrTakenOver = errors.New("another worker has the sandbox")
	// ErrTooManyChanges means that more files changed than Sandbox.Changes will list.
	ErrTooManyChanges = errors.New("too many files changed")
)

// Backend makes sandboxes.
type Backend interface {
	// Image describes an image that the engine has, or returns ErrNotFound.
	Image(ctx context.Context, name string) (Image, error)
	// Pull fetches an image. An empty platform means the engine's own.
	Pull(ctx context.Context, name, platform string) error
	// Build makes an image from a folder, with the docker command.
	Build(ctx context.Context, b Build) error
	// RemoveImage removes an image by its name, in the background.
	RemoveImage(name string)
	// DeleteImage removes one now. It gives ErrRefused if something is using it, and no error if it is gone.
	DeleteImage(ctx context.Context, name string) error
	// Install makes sure that the engine has the bundle with this name, for Spec.Bundle. Only if it
	// does not, write is called for the bundle's files. Any image that the engine has will do.
	Install(ctx context.Context, name, image string, write func(*tar.Writer) error) error
	// Start makes a sandbox with nothing running in it.
	Start(ctx context.Context, spec Spec) (Sandbox, error)
	// Attach finds a sandbox that another process started, or returns ErrNotFound. Its first use cuts off
	// whoever had the sandbox before.
	Attach(ctx context.Context, id string) (Sandbox, error)
	// List finds the sandboxes and services, running or not, that carry all of these labels.
	List(ctx context.Context, labels map[string]string) ([]Listed, error)
	// Remove removes what List has found. One that is gone is no error.
	Remove(ctx context.Context, id string) error
	// Images finds the images that carry all of these labels, as a snapshot does those of its sandbox.
	Images(ctx context.Context, labels map[string]string) ([]ListedImage, error)
	// RemoveAll removes the sandboxes that carry all of these labels.
	RemoveAll(ctx context.Context, labels map[string]string) error
	// Close waits for discarded sandboxes to be gone. The others keep running.
	Close() error
}

// Sandbox is one running container. It is safe for concurrent use.
type Sandbox interface {
	// ID is what Backend.Attach takes.
	ID() string
	// Run waits for a command. An error means that its end was never learned; it may still run.
	Run(ctx context.Context, c Command) (Exit, error)
	// Peek returns what the command with this ID has printed so far.
	Peek(ctx context.Context, id string) ([]byte, error)
	// Tail is Peek less the first from bytes. It gives nothing past half of the command's Keep.
	Tail(ctx context.Context, id string, from int) ([]byte, error)
	// StopAll ends every process that any command started.
	StopAll(ctx context.Context) error
	// StopCommands ends the commands that still run, and their descendants. A server that one has left
	// behind goes on.
	StopCommands(ctx context.Context) error
	// Suspend stops every process, and the commands' timeouts, until the next Attach is used. The sandbox lives
	// on for at least keep.
	Suspend(ctx context.Context, keep time.Duration) error

	// Write removes files.Paths from files.Dir and unpacks a tar archive there, following no link.
	Write(ctx context.Context, files Files, archive io.Reader) error
	// Read returns those of files.Paths that exist, as a tar archive. It is hostile input.
	Read(ctx context.Context, files Files) (io.ReadCloser, error)
	// Mark remembers the state of dir for Changes.
	Mark(ctx context.Context, dir string) error
	// Changes lists what was touched under dir since Mark, outside .git. Without a mark, it lists all.
	Changes(ctx context.Context, dir string) ([]Change, error)
	// Watch begins to note which of the files now under dir are opened. A sandbox can watch one folder.
	Watch(ctx context.Context, dir string) error
	// Uses lists the files that have been opened since Watch.
	Uses(ctx context.Context) ([]Use, error)
	// Search lists some of the files, anywhere, that were written in this sandbox and hold one of texts.
	Search(ctx context.Context, texts []string) ([]string, error)

	// Listen yields the connections made to a port of the sandbox's loopback, until ctx ends.
	Listen(ctx context.Context, port int) (net.Listener, error)
	// TakeCalls is Listen for calls that may be made again. One that a listener has not begun to answer
	// when it closes, or its process dies, goes whole to the next, so its caller only sees it take longer.
	TakeCalls(ctx context.Context, port int) (net.Listener, error)
	// Serve makes sure that these services run, and are ready, on the sandbox's loopback. Under gVisor
	// their connections pass through this process, so call it again after Attach.
	Serve(ctx context.Context, services []Service) error
	// StopServices removes the services, and all that they have stored.
	StopServices(ctx context.Context) error
	// Snapshot saves the file system as an image with this name.
	Snapshot(ctx context.Context, name string) error
	// Discard removes the sandbox and its services in the background. It is safe to repeat.
	Discard()
}

// Dialer is a Sandbox whose servers the worker can reach, as it can those of NewDocker's.
type Dialer interface {
	// Ports lists, in order, the TCP ports that something in the sandbox, or a service beside it, listens on.
	Ports(ctx context.Context) ([]int, error)
	// Dial connects to a port of the sandbox's loopback, until ctx ends. A closed port gives ErrRefused.
	Dial(ctx context.Context, port int) (net.Conn, error)
}

// Spec describes a sandbox.
type Spec struct {
	Image    string
	Runtime  string  // empty: the engine's default
	User     string  // runs the commands and owns the files, in Docker's syntax; empty: root
	CPUs     float64 // zero: 4, or all that the engine has if that is fewer
	Memory   int64   // bytes; zero: 4 GiB
	Labels   map[string]string
	Lifetime time.Duration // the sandbox removes itself after this long, whatever happens to its worker
	Bundle   string        // what Backend.Install made, read-only at BundleDir; empty: none
	// Scratch, unless it is empty, makes the sandbox read-only but for these folders, which start empty.
	Scratch []string
	// Ordinary gives it the capabilities of any Docker container, and lets programs such as sudo work.
	// It is not for one that will have services.
	Ordinary bool
}

// Listed is a container.
type Listed struct {
	ID     string
	Beside string // for a service, its sandbox
	Image  string // its id
	Labels map[string]string
}

// ListedImage is an image, by one of its names, or by its id if it has none.
type ListedImage struct {
	ID, Name string
	Created  time.Time
}

// BundleDir is where a sandbox finds its Spec.Bundle.
const BundleDir = bundleVolume + "/" + bundleLink

// Service is a server, such as a database, in a container of its own beside a sandbox.
type Service struct {
	Name    string
	Image   string
	Env     []string // KEY=value
	Command []string // empty: the image's
	Ready   string   // a script that exits 0 once it is; an open port is waited for in any case
}

// Build describes an image to make.
type Build struct {
	Tag        string
	Dir        string   // the context
	Dockerfile string   // under Dir
	Args       []string // KEY=value
	Label      string   // KEY=value; empty: none
	Platform   string
	Offline    bool // its steps get no network
}

// Image describes an image.
type Image struct {
	ID       string
	Platform string   // such as linux/amd64
	User     string   // empty: root
	Volumes  []string // folders that no snapshot keeps
	Env      []string // KEY=value
	Workdir  string   // empty: the root
	// Entrypoint and Health are not run by a sandbox, whose first process is the guest.
	Entrypoint []string
	Health     Health
}

// Health is an image's HEALTHCHECK. A zero value is one that the image leaves to the engine.
type Health struct {
	Test                           []string // as the engine has it: CMD or CMD-SHELL, and the rest
	Interval, Timeout, StartPeriod time.Duration
	Retries                        int
}

type (
	// Command is a shell script to run in a sandbox.
	Command = wire.Command
	// Exit is how a Command ended.
	Exit = wire.Exit
	// Change is a file or link that differs from when its folder was marked.
	Change = wire.Change
	// Use is a watched file that has been opened.
	Use = wire.Use
	// Files names paths under a folder of a sandbox.
	Files = wire.Files
)
