//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// socket is abstract, so there is no file for a task to replace.
const socket = "@proofloop-guest"

// bridge joins the stdio of a Docker exec to the guest's socket. Each worker makes its own, so one
// that died in the middle of a frame leaves nothing behind to confuse the next.
func bridge() error {
	conn, err := net.Dial("unix", socket)
	for start := time.Now(); err != nil && time.Since(start) < 10*time.Second; {
		time.Sleep(2 * time.Millisecond) // the exec can overtake PID 1's start
		conn, err = net.Dial("unix", socket)
	}
	if err != nil {
		return err
	}
	done := make(chan error, 2)
	go func() { _, err := io.Copy(conn, os.Stdin); done <- err }()
	go func() { _, err := io.Copy(os.Stdout, conn); done <- err }()
	return <-done
}

// bridgesOnly turns away every peer but a Docker exec, so that no task can drive the guest.
type bridgesOnly struct{ *net.UnixListener }

func (l bridgesOnly) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if startedFromOutside(peer(conn)) {
			return conn, nil
		}
		conn.Close()
	}
}

// peer returns the pid at the other end of conn, or 0.
func peer(conn *net.UnixConn) (pid int) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) {
		if cred, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid = int(cred.Pid)
		}
	})
	return pid
}

// startedFromOutside reports whether pid's parent is outside the sandbox, as only PID 1's and an
// exec's are. The kernel escapes newlines in a process's name, so the line cannot be forged.
func startedFromOutside(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return err == nil && bytes.Contains(status, []byte("\nPPid:\t0\n"))
}
