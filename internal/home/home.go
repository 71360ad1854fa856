// Package home lays out PROOFLOOP_HOME, the folder that holds all of proofloop's state.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/proofloop/proofloop/internal/fault"
)

// Env names the variable that chooses the home.
const Env = "PROOFLOOP_HOME"

// Home is the absolute path of a home, or of one tenant's part of it.
type Home string

// Open finds the home and makes it, private to its user, if it is not there.
func Open() (Home, error) {
	dir := os.Getenv(Env)
	if dir == "" {
		state, err := stateDir()
		if err != nil {
			return "", fmt.Errorf("find a folder for proofloop's state (set %s): %w", Env, err)
		}
		dir = filepath.Join(state, "proofloop")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("make the home (set %s to use another): %w", Env, err)
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	return Home(dir), keepPrivate(dir)
}

// folders are all that a home has. Each is private to its user, whatever the home is.
var folders = []string{"keys", "mcp", "repos", "results", "runs", "serve", "server", "store", tenantsFolder, "trusted"}

// keepPrivate closes a home to other users. A folder that has other things in it is not proofloop's to
// change, and will do unless others could put their own folders in the place of its.
func keepPrivate(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	entries, err := os.ReadDir(dir)
	shared := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !slices.Contains(folders, e.Name()) })
	if err == nil && !shared && info.Mode()&os.ModeSticky == 0 && os.Chmod(dir, 0o700) == nil || info.Mode().Perm()&0o002 == 0 {
		return nil
	}
	return fault.BadInput("other users can write to %s, so it cannot hold proofloop's keys and state: set %s to a folder of your own", dir, Env)
}

// leastRoom is enough to record a run's next step.
const leastRoom = 16 << 20

// CheckRoom makes sure that the home's disk is not all but full.
func (h Home) CheckRoom() error {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(string(h), &disk); err == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom {
		return fmt.Errorf("the disk that holds %s has less than %d MiB free: %w", h, leastRoom>>20, syscall.ENOSPC)
	}
	return nil
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return dir, nil
	}
	if runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	dir, err := os.UserHomeDir()
	return filepath.Join(dir, ".local", "state"), err
}

// ID tells this home's sandboxes and task queues from those of others on the same engine or cluster.
func (h Home) ID() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(host+"\x00"+string(h))))
}

// Store is the folder of the content-addressed store.
func (h Home) Store() string { return filepath.Join(string(h), "store") }

// Server is the folder of the embedded Temporal server, which all of a home's tenants share.
func (h Home) Server() string { return filepath.Join(string(h.Root()), "server") }

// MCP is the folder of `proofloop mcp`: what its callers' runs have been granted.
func (h Home) MCP() string { return filepath.Join(string(h), "mcp") }

// Serve is the folder of `proofloop serve`: its docket, its clones and its benchmarks' results.
func (h Home) Serve() string { return filepath.Join(string(h), "serve") }

// Trusted is the folder that records which contracts the user has agreed to.
func (h Home) Trusted() string { return filepath.Join(string(h), "trusted") }

// Keys is the folder of the key that signs receipts.
func (h Home) Keys() string { return filepath.Join(string(h), "keys") }

// Journal is the path of an attempt's spend journal.
func (h Home) Journal(id string, attempt int) string {
	return h.Run(id, fmt.Sprintf("spend-%d.jsonl", attempt))
}

// WorkerLock is held by a run's own worker.
func (h Home) WorkerLock(id string) string { return h.Run(id, "worker.lock") }

// FleetLock is held by the home's one worker of a fleet.
func (h Home) FleetLock() string { return h.Run(".fleet", "worker.lock") }

// PublishLock is held by whoever is delivering to a repository, given as OWNER/NAME.
func (h Home) PublishLock(repo string) string {
	return h.Run(".publish", fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(strings.ToLower(repo)))))
}

// Run is the path of a file that belongs to one run on this machine, such as its receipt.
func (h Home) Run(id, name string) string { return filepath.Join(string(h), "runs", id, name) }
