//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// serve is PID 1.
func serve(boot wire.Boot) error {
	if os.Getpid() != 1 {
		return errors.New("init runs only as a sandbox's first process")
	}
	life := beginLife(boot.Lifetime)
	if err := harden(); err != nil {
		return err
	}
	if boot.Unwired {
		if err := os.WriteFile("/etc/hosts", []byte("127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"), 0o644); err != nil {
			return err
		}
	}
	listener, err := net.Listen("unix", socket(boot.Lock))
	if err != nil {
		return err
	}
	go func() { _ = bridge(socket(boot.Lock)) }() // for the worker that started it
	if boot.Memory > 0 {
		go watchMemory(boot.Memory)
	}

	server := &http.Server{
		Handler:   locked(boot.Lock, held(routes(boot.User, life), life.wake)),
		Protocols: new(http.Protocols),
		// Far above one stream's window, so that a stalled stream does not stall the others.
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerConnection: 4<<20 - 1, MaxReceiveBufferPerStream: 512 << 10},
	}
	server.Protocols.SetUnencryptedHTTP2(true)
	return server.Serve(listener)
}

func routes(user string, life *life) http.Handler {
	owner, err := lookUpAccount(user)
	if err != nil {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		})
	}
	var (
		since = time.Now()
		opens = &watcher{}
		jobs  = newSupervisor(owner, life)
		marks = &marks{dirs: map[string]listing{}}
		ports = &relay{waiting: map[int]chan *caller{}}
		mux   = http.NewServeMux()
	)
	mux.Handle(wire.RouteRun, call(jobs.run))
	mux.Handle(wire.RoutePeek, call(jobs.peek))
	mux.Handle(wire.RouteTail, call(jobs.tail))
	mux.Handle(wire.RouteSearch, call(searchSince(since)))
	mux.Handle(wire.RouteWatch, call(opens.watch))
	mux.Handle(wire.RouteUses, call(opens.uses))
	mux.Handle(wire.RoutePorts, call(listeningPorts))
	mux.Handle(wire.RouteDial, stream(dial))
	mux.Handle(wire.RouteStopAll, call(jobs.stopAll))
	mux.Handle(wire.RouteStop, call(jobs.stopCommands))
	mux.Handle(wire.RouteSuspend, call(life.suspend))
	mux.Handle(wire.RouteMark, call(marks.mark))
	mux.Handle(wire.RouteChanges, call(marks.changes))
	mux.Handle(wire.RouteListen, call(ports.listen))
	mux.Handle(wire.RouteAccept, stream(ports.accept))
	mux.Handle(wire.RouteRead, stream(readFiles))
	mux.Handle(wire.RouteWrite, stream(func(x exchange, files wire.Files) error {
		return writeFiles(x, files, owner, marks.of(files.Dir).empty)
	}))
	return mux
}

// exchange is a request whose gob head has been read, and the way to answer it.
type exchange struct {
	http.ResponseWriter
	ctx  context.Context
	body *bufio.Reader
}

func stream[In any](handle func(exchange, In) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := bufio.NewReader(r.Body) // so that gob reads its value and no further
		var in In
		err := gob.NewDecoder(body).Decode(&in)
		if err == nil {
			err = handle(exchange{w, r.Context(), body}, in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func call[In, Out any](answer func(context.Context, In) (Out, error)) http.HandlerFunc {
	return stream(func(x exchange, in In) error {
		out, err := answer(x.ctx, in)
		if err != nil {
			return err
		}
		return gob.NewEncoder(x).Encode(out)
	})
}

// harden keeps the guest alive and private among tasks that may share its uid.
func harden() error {
	// A Go program dies of SIGTERM even as PID 1 unless it listens. Ignoring would be inherited.
	signal.Notify(make(chan os.Signal, 1))

	// The kernel hides a process's memory and descriptors from one that lacks any of its
	// capabilities. The guest and its bridges keep SETPCAP; their children cannot have it.
	const capSetPCap = 8
	if _, _, errno := syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_CAPBSET_DROP, capSetPCap, 0); errno != 0 {
		return fmt.Errorf("drop SETPCAP for tasks: %w", errno)
	}

	// Go aborts when it cannot start a thread, which a task at the process limit would cause.
	// Threads are never given back, so start enough of them now.
	const spareThreads = 12
	runtime.GOMAXPROCS(2)
	var all sync.WaitGroup
	all.Add(spareThreads)
	for range spareThreads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			all.Done()
			all.Wait()
		}()
	}
	all.Wait()
	return nil
}
