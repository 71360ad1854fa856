package localserver

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/proofloop/proofloop/internal/background"
	"github.com/proofloop/proofloop/internal/run"
)

// Launch starts Temporal and its UI on the files in dir, at the addresses that they last had if
// those are free. It returns once both answer.
type Launch func(ctx context.Context, dir string, last Info) (now Info, stop func() error, err error)

// Serve is the server's process. It runs until ctx ends or, unless idle is zero, until no command
// has used it for that long. With a server already running it returns background.ErrHeld.
func (s Server) Serve(ctx context.Context, launch Launch, idle time.Duration, ready func(Info)) error {
	release, err := background.Hold(ctx, s.path(serverLock))
	if err != nil {
		return err
	}
	defer release()
	last, _ := s.Find()
	if err := s.withdraw(last); err != nil {
		return err
	}
	info, stop, err := launch(ctx, s.Home.Server(), last)
	if err != nil {
		return err
	}
	info.Version, info.PID = run.Version, os.Getpid()
	users := flock.New(s.path(usersLock))
	defer users.Close()
	if err = s.announce(info); err == nil {
		ready(info)
		s.awaitEnd(ctx, users, idle)
	}
	return errors.Join(err, s.withdraw(info), stop())
}

// awaitEnd returns from idleness holding the users' lock, so that a command that comes just then
// waits and starts a new server, rather than attaching to one that is going.
func (s Server) awaitEnd(ctx context.Context, users *flock.Flock, idle time.Duration) {
	if idle == 0 {
		<-ctx.Done()
		return
	}
	for lastUsed := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(idle / 30):
		}
		free, _ := users.TryLock()
		if !free {
			lastUsed = time.Now()
		} else if file, err := os.Stat(users.Path()); err == nil && file.ModTime().After(lastUsed) {
			lastUsed = file.ModTime()
		}
		if time.Since(lastUsed) >= idle {
			return
		}
		_ = users.Unlock()
	}
}
