// Package home lays out PROOFLOOP_HOME, the folder that holds all of proofloop's state.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Env names the variable that chooses the home.
const Env = "PROOFLOOP_HOME"

// Home is the absolute path of a home.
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
	dir, err = filepath.EvalSymlinks(dir)
	return Home(dir), err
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

// Server is the folder of the embedded Temporal server.
func (h Home) Server() string { return filepath.Join(string(h), "server") }

// Trusted is the folder that records which contracts the user has agreed to.
func (h Home) Trusted() string { return filepath.Join(string(h), "trusted") }

// Keys is the folder of the key that signs receipts.
func (h Home) Keys() string { return filepath.Join(string(h), "keys") }

// Journal is the path of an attempt's spend journal.
func (h Home) Journal(id string, attempt int) string {
	return h.Run(id, fmt.Sprintf("spend-%d.jsonl", attempt))
}

// Run is the path of a file that belongs to one run on this machine, such as its receipt.
func (h Home) Run(id, name string) string { return filepath.Join(string(h), "runs", id, name) }
