//go:build linux

package main

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

// held lets the sandbox obey only the worker that came last. One that was frozen or cut off could otherwise
// sit on an agent's model call for ever, or wake up and stop the agent under its successor.
func held(next http.Handler, takenOver func()) http.HandlerFunc {
	var (
		mu      sync.Mutex
		terms   = map[string]context.Context{} // by holder; each but the last has ended
		endTerm = func() {}
	)
	term := func(holder string) context.Context {
		mu.Lock()
		defer mu.Unlock()
		if terms[holder] == nil {
			endTerm()
			terms[holder], endTerm = context.WithCancel(context.Background())
			takenOver()
		}
		return terms[holder]
	}
	return func(w http.ResponseWriter, r *http.Request) {
		term := term(r.Header.Get(wire.HolderHeader))
		if term.Err() != nil {
			w.WriteHeader(http.StatusConflict)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer afterFunc(term, func() {
			stream := http.NewResponseController(w)
			_, _ = stream.SetWriteDeadline(time.Unix(1, 0)), stream.SetReadDeadline(time.Unix(1, 0))
			cancel()
		})()
		next.ServeHTTP(w, r.WithContext(ctx))
	}
}

// afterFunc is context.AfterFunc, but f is not under way once stop has returned. A ResponseWriter must not be used after its handler.
func afterFunc(ctx context.Context, f func()) (stop func()) {
	done := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() { defer close(done); f() })
	return func() {
		if !prevent() {
			<-done
		}
	}
}
