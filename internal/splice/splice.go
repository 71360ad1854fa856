// Package splice joins connections.
package splice

import (
	"io"
	"net"
)

// Join copies each way between two connections until either ends, and closes both.
func Join(a, b io.ReadWriteCloser) {
	done := make(chan struct{}, 2)
	go func() { _, _ = io.Copy(a, b); done <- struct{}{} }()
	go func() { _, _ = io.Copy(b, a); done <- struct{}{} }()
	<-done
	a.Close()
	b.Close()
}

// Forward joins each connection of a listener to one from dial, until the listener ends.
func Forward(from net.Listener, dial func() (net.Conn, error)) {
	for {
		in, err := from.Accept()
		if err != nil {
			return
		}
		go func() {
			if out, err := dial(); err == nil {
				Join(in, out)
			} else {
				in.Close()
			}
		}()
	}
}
