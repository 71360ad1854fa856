//go:build linux

package main

import (
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// socket is abstract, so there is no file for a task to replace. Its name is the guest's own,
// since a sandbox and its services share one network.
func socket(lock string) string { return "@proofloop-" + lock }

// bridge joins stdio to the guest's socket, once: the container's own, or a Docker exec's. So a worker
// that died in the middle of a frame leaves nothing behind to confuse the next.
func bridge(socket string) error {
	conn, err := net.Dial("unix", socket)
	for start := time.Now(); err != nil && time.Since(start) < 10*time.Second; {
		time.Sleep(2 * time.Millisecond) // the exec can overtake PID 1's start
		conn, err = net.Dial("unix", socket)
	}
	if err != nil {
		return err
	}
	defer conn.Close() // which ends the calls that a dead worker was relaying
	done := make(chan error, 2)
	go func() { _, err := io.Copy(conn, os.Stdin); done <- err }()
	go func() { _, err := io.Copy(os.Stdout, conn); done <- err }()
	return <-done
}

// locked keeps tasks from driving the guest. The peer's credentials would not do: gVisor gives the
// guest its own.
func locked(lock string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if wire.Lock(r.Header.Get(wire.KeyHeader)) != lock {
			http.Error(w, "wrong key", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}
}
