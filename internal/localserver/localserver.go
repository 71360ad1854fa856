// Package localserver is how commands share the one embedded server of a home: who starts it, how
// the others find it, and when it may stop. It does not link the server itself.
//
// Locks do it all. The server holds one for its life. A command holds a second while it starts a
// server, a third while it adds a namespace, and a share of the last for as long as it uses one.
package localserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/text"
)

const (
	// Namespace is the one that the server begins with. Each other tenant's is added on its first use.
	Namespace = string(home.DefaultTenant)
	// Retention is how long an ended run keeps its timeline. Its result stays in the store for good.
	Retention = 90 * 24 * time.Hour
	// IdleLimit is how long a server that was started on demand waits for its next command.
	IdleLimit = 30 * time.Minute

	startTimeout = time.Minute

	serverLock = "server.lock"
	startLock  = "start.lock"
	adminLock  = "admin.lock"
	usersLock  = "users.lock"
	infoFile   = "server.json"
	logFile    = "server.log"
)

// Info says where a server is. After it has stopped, it says which ports to prefer next time, so
// that printed links keep working and waiting workers find it again.
type Info struct {
	Version int    `json:"version"`
	PID     int    `json:"pid"` // zero: not serving
	Address string `json:"address"`
	UI      string `json:"ui"`
}

// Server is the embedded server of one home, running or not.
type Server struct{ Home home.Home }

func (s Server) path(name string) string { return filepath.Join(s.Home.Server(), name) }

// Find says where the server is, if it is serving.
func (s Server) Find() (info Info, running bool) {
	if data, err := os.ReadFile(s.path(infoFile)); err == nil {
		_ = json.Unmarshal(data, &info) // unreadable is the same as absent: it is written anew
	}
	return info, info.PID != 0 && background.Held(s.path(serverLock))
}

func (s Server) announce(info Info) error {
	data, err := json.Marshal(info)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path(infoFile), data, 0o600)
}

func (s Server) withdraw(info Info) error {
	info.PID = 0
	return s.announce(info)
}

// Use keeps the server from stopping for idleness until release is called.
func (s Server) Use(ctx context.Context) (release func(), err error) {
	if err := os.MkdirAll(s.Home.Server(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(usersLock))
	if _, err := lock.TryRLockContext(ctx, background.Poll); err != nil {
		return nil, err
	}
	return func() { s.touch(); _ = lock.Close() }, nil
}

// Administer keeps other commands from changing the server's namespaces until done is called. Two that added
// search attributes together could give one name two columns.
func (s Server) Administer(ctx context.Context) (done func(), err error) {
	if done, err = background.Lock(ctx, s.path(adminLock)); err != nil {
		return nil, fmt.Errorf("wait for another command to add its namespace: %w", err)
	}
	return done, nil
}

// touch notes that the server was in use just now.
func (s Server) touch() { _ = os.Chtimes(s.path(usersLock), time.Time{}, time.Now()) }

// Ensure finds the server, or starts it in the background and waits for it.
func (s Server) Ensure(ctx context.Context) (info Info, started bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	unlock, err := background.Lock(ctx, s.path(startLock))
	if err != nil {
		return info, false, fmt.Errorf("wait for another command to start the server: %w", err)
	}
	defer unlock()

	var exited <-chan struct{}
	for {
		info, running := s.Find()
		if running {
			return info, exited != nil, nil
		}
		if exited == nil && !background.Held(s.path(serverLock)) { // held: one is starting or stopping
			if exited, err = s.start(info); err != nil {
				return info, false, fmt.Errorf("start the server: %w", err)
			}
		}
		select {
		case <-time.After(background.Poll):
		case <-exited:
			said, _ := os.ReadFile(s.path(logFile))
			return info, false, fmt.Errorf("the server did not start: %s (log: %s)", text.LastLine(string(said), 300), s.path(logFile))
		case <-ctx.Done():
			return info, false, fmt.Errorf("wait for the server (log: %s): %w", s.path(logFile), ctx.Err())
		}
	}
}

func (s Server) start(last Info) (exited <-chan struct{}, err error) {
	if err := s.withdraw(last); err != nil { // a server that was killed never did
		return nil, err
	}
	// It outlives this shell, so it gets none of the shell's keys.
	return background.Start(s.path(logFile), []string{home.Env + "=" + string(s.Home.Root())}, "server", "--idle", IdleLimit.String())
}

// Stop stops the server, and reports whether there was one.
func (s Server) Stop(ctx context.Context) (stopped bool, err error) {
	info, running := s.Find()
	if !running {
		return false, nil
	}
	if err := syscall.Kill(info.PID, syscall.SIGTERM); err != nil && !errors.Is(err, syscall.ESRCH) {
		return false, fmt.Errorf("stop the server: %w", err)
	}
	for background.Held(s.path(serverLock)) && syscall.Kill(info.PID, 0) == nil {
		select {
		case <-time.After(background.Poll):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	return true, nil
}
