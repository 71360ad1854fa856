// Package wire is what the worker and the guest say to each other: HTTP/2 over one stream of the engine's,
// with gob bodies, because file names and output are bytes and JSON would mend them into UTF-8.
//
// Like the guest it imports only the standard library, so that both build offline from source.
package wire

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// Where the guest lives in a sandbox. BinDir is a read-only volume, so no task can replace it.
const (
	BinDir         = "/proofloop/bin"
	Guest          = BinDir + "/proofloop-guest"
	OutcomeCommand = BinDir + "/proofloop-outcome"
	RunDir         = "/proofloop/run"
	OutcomeFile    = RunDir + "/outcome.json"
)

// Boot is what the guest is started with, as JSON. Tasks can read it.
type Boot struct {
	Lifetime time.Duration
	User     string
	Lock     string // what Lock makes of the key that every request must carry
	// Memory is set where the kernel would end the whole sandbox rather than its largest task.
	Memory int64
	// Unwired means that the engine has given the sandbox no /etc/hosts.
	Unwired bool
}

// KeyHeader carries a sandbox's key, which is in a label of its container, where no task can see it.
const KeyHeader = "Key"

// HolderHeader tells apart those who have the key. The guest obeys the one that came last, and answers the
// others with 409.
const HolderHeader = "Holder"

// Lock gives a key's public counterpart. It also names the guest's socket.
func Lock(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// The guest's routes. Each takes a POST.
const (
	RouteRun     = "/run"
	RoutePeek    = "/peek"
	RouteTail    = "/tail"
	RouteSearch  = "/search"
	RouteWatch   = "/watch"
	RouteUses    = "/uses"
	RoutePorts   = "/ports"
	RouteDial    = "/dial"
	RouteStopAll = "/stop-all"
	RouteStop    = "/stop"
	RouteSuspend = "/suspend"
	RouteWrite   = "/write"
	RouteRead    = "/read"
	RouteMark    = "/mark"
	RouteChanges = "/changes"
	RouteListen  = "/listen"
	RouteAccept  = "/accept"
)

// Port is one of a sandbox's loopback.
type Port struct {
	Number int
	Calls  bool // it carries calls that may be made again if they are not answered
}

// Command is a shell script to run in a sandbox, by bash where the image has it and else by sh.
type Command struct {
	// ID names the command. Running an ID again joins the first run rather than starting a
	// second, which is how a new worker finds an agent that outlived the old one. Optional.
	ID      string
	Script  string
	Args    []string // the script's $1, $2, ...; with no Script, a program and its arguments
	Dir     string
	User    string   // in Docker's syntax; empty: the sandbox's
	Env     []string // KEY=value, on top of the image's
	Stdin   []byte
	Timeout time.Duration // zero: none
	Keep    int           // bytes of output to keep, half from each end; zero: 64 KiB
}

// Exit is how a Command ended. A non-zero code is data, not an error.
type Exit struct {
	Code        int // 128 plus the signal's number when a signal ended it
	TimedOut    bool
	OutOfMemory bool
	Output      []byte // stdout and stderr together
	Omitted     int64  // bytes left out of the middle of Output
	Duration    time.Duration
}

// Tail asks for what a command has printed after its first From bytes.
type Tail struct {
	ID   string
	From int
}

// Change is a file or link that differs from when its folder was marked.
type Change struct {
	Path    string
	Added   bool
	Removed bool
}

// Use is a watched file that has been opened.
type Use struct {
	Path   string
	Copied bool // a new file, anywhere, has its name and its content
}

// Changes answers RouteChanges.
type Changes struct {
	List    []Change
	TooMany bool // List was cut at MaxChanges
}

// MaxChanges bounds a listing. It is high because ignored build output is listed too.
const MaxChanges = 500_000

// Files names paths under Dir: those to read, or those to remove before a write.
type Files struct {
	Dir   string
	Paths []string
	Age   time.Duration // how far to backdate what is written
	// Owner, in Docker's syntax, owns what a write makes, and folders that exist keep theirs. With none,
	// the sandbox's user is given every folder on the way.
	Owner string
	Whole bool // a read takes folders too, with all that is in them
}

// Outcome is the content of OutcomeFile.
type Outcome struct {
	Kind   string   `json:"kind"`
	Check  string   `json:"check,omitempty"`
	Reason string   `json:"reason,omitempty"`
	Fixes  []string `json:"fixes,omitempty"`

	Confidence *float64 `json:"confidence,omitempty"`
}
