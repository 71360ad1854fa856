//go:build linux

package main

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// longestCall bounds what is kept of a call. The gateway takes none so long.
const longestCall = 33 << 20

// caller is a connection that remembers what it has said since it was last answered, so that another
// worker can hear it. A program that never retries then outlives the worker that had its call.
type caller struct {
	net.Conn
	mu         sync.Mutex
	unanswered []byte
	gone       bool
}

func (c *caller) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unanswered) <= longestCall {
		c.unanswered = append(c.unanswered, p[:n]...)
	}
	c.gone = err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
	return n, err
}

func (c *caller) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.unanswered = nil
	c.mu.Unlock()
	return c.Conn.Write(p)
}

// carry relays the connection, and reports whether the worker was lost before it began to answer a call.
func (c *caller) carry(x exchange) (stranded bool) {
	if len(c.unanswered) > 0 && !c.stillWaiting() {
		return false
	}
	said, ended := bytes.NewReader(c.unanswered), make(chan error, 1)
	go func() {
		_, err := io.Copy(c, x.body)
		_ = c.SetDeadline(time.Now())
		ended <- err
	}()
	forward(x, io.MultiReader(said, c))
	if c.gone {
		return false
	}
	_ = c.SetDeadline(time.Now())
	return <-ended != nil && c.whole()
}

// stillWaiting keeps a call from being paid for after its caller has given up.
func (c *caller) stillWaiting() bool {
	_ = c.SetDeadline(time.Now().Add(10 * time.Millisecond))
	_, _ = io.Copy(io.Discard, c)
	_ = c.SetDeadline(time.Time{})
	return !c.gone && c.whole()
}

func (c *caller) whole() bool { return len(c.unanswered) > 0 && len(c.unanswered) <= longestCall }
