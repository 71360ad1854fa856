//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// relay hands connections to loopback ports over to the worker, one stream each. While there is
// no worker they wait, so an agent sees a slow call rather than a refused one.
type relay struct {
	mu      sync.Mutex
	waiting map[int]chan *caller // by port
}

func (r *relay) listen(_ context.Context, port int) (bool, error) {
	_, err := r.queue(port)
	return err == nil, err
}

func (r *relay) queue(port int) (chan *caller, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if queue, ok := r.waiting[port]; ok {
		return queue, nil
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	queue := make(chan *caller)
	r.waiting[port] = queue
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			queue <- &caller{Conn: conn}
		}
	}()
	return queue, nil
}

// accept answers when a connection arrives, and then carries it in both directions.
func (r *relay) accept(x exchange, port wire.Port) error {
	queue, err := r.queue(port.Number)
	if err != nil {
		return err
	}
	select {
	case <-x.ctx.Done():
	case c := <-queue:
		switch {
		case !port.Calls:
			carry(x, c.Conn)
		case c.carry(x):
			go func() { queue <- c }()
		default:
			c.Close()
		}
	}
	return nil
}

// dial is accept the other way around: it connects the worker to a port that a task listens on.
func dial(x exchange, port wire.Port) error {
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port.Number))
	if err != nil { // a server that was told "localhost" may have chosen this one alone
		conn, err = net.Dial("tcp", fmt.Sprintf("[::1]:%d", port.Number))
	}
	if err == nil {
		carry(x, conn)
	}
	return err
}

func carry(x exchange, conn net.Conn) {
	defer conn.Close()
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, x.body)
	}()
	forward(x, conn)
}

// forward begins the answer at once, and then sends the worker whatever a connection says.
func forward(x exchange, said io.Reader) {
	reply := flushing{x.ResponseWriter}
	_, _ = reply.Write(nil)
	_, _ = io.Copy(reply, said)
}

// listenLine is a socket in the state LISTEN, with its port in hex.
var listenLine = regexp.MustCompile(`(?m)^ *\d+: \w+:(\w{4}) \w+:\w+ 0A `)

func listeningPorts(context.Context, bool) (ports []int, _ error) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, _ := os.ReadFile(table)
		for _, m := range listenLine.FindAllSubmatch(data, -1) {
			port, _ := strconv.ParseUint(string(m[1]), 16, 16)
			ports = append(ports, int(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports), nil
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
