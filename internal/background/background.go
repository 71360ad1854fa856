// Package background starts this program again as a process that outlives its terminal, and
// tells by file locks whether such a process lives. The kernel frees a lock however its holder dies.
package background

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Poll is how often a lock or a file is tried while waiting for it.
const Poll = 10 * time.Millisecond

// Start runs this program with args, in a session of its own, with its output added to a log. The
// channel closes when it exits.
func Start(log string, env []string, args ...string) (exited <-chan struct{}, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.Dir(log), env, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait()
	}()
	return done, nil
}

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("another process holds the lock")

// Hold takes a lock until release is called or the process ends.
func Hold(ctx context.Context, path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Held takes the lock for an instant, so one refusal does not show that there is a holder.
	patience, cancel := context.WithTimeout(ctx, 30*Poll)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(patience, Poll); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrHeld
	} else if err != nil {
		return nil, err
	}
	_ = os.WriteFile(path, strconv.AppendInt(nil, int64(os.Getpid()), 10), 0o600) // for Wake, which can do without
	return func() { _ = lock.Close() }, nil
}

// Lock takes a lock until release is called or the process ends, and waits its turn for it.
func Lock(ctx context.Context, path string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, Poll); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// Wake has the holder of a lock go on, in the background, if Ctrl-Z has stopped it.
func Wake(path string) {
	holder, _ := os.ReadFile(path)
	if pid, _ := strconv.Atoi(string(holder)); pid > 0 && Held(path) {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}

// Held reports whether a process holds a lock.
func Held(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
