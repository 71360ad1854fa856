package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
)

const (
	poll = 50 * time.Millisecond
	// settling is how long it takes to believe that nothing more will come: of a start that has exited 0, of
	// a wrong answer, or of a port that has stayed closed while another is open.
	settling = 3 * time.Second
	// lasting is how long an app must outlive its first healthy answer. What it starts in the background often fails at once.
	lasting = 2 * time.Second
	// strangerTime is for an answer from a port that may not speak HTTP at all.
	strangerTime = 10 * time.Second
)

// usualPaths are tried in turn where a recipe has no health path, and then the root.
var usualPaths = []string{"/health", "/healthz", "/api/health"}

// noSuchPath shows what an app says to a path that it lacks, which may be anything from 200 to 500.
const noSuchPath = "/proofloop-no-such-path"

// sighting is what one look at an app found.
type sighting struct {
	port, status int // zero: nothing answered
	path         string
}

// final reports whether an unhealthy answer is unlike that of an app which is still warming up.
func (s sighting) final() bool {
	return s.status > 0 && (s.status < http.StatusBadGateway || s.status > http.StatusGatewayTimeout)
}

// since notes when something became true, and reports whether it has stayed so while things settled.
type since struct{ time.Time }

func (s *since) settled(now bool) bool {
	if !now {
		s.Time = time.Time{}
	} else if s.IsZero() {
		s.Time = time.Now()
	}
	return now && time.Since(s.Time) > settling
}

// await looks at the ports that the start opens until one is healthy, and completes the recipe with what it finds.
func (a *Running) await(ctx context.Context, taken []int) error {
	r, limit := a.Recipe, a.Recipe.timeout()
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var (
		last               sighting
		gone, moved, wrong since
	)
	for ; ; time.Sleep(poll) {
		open, err := a.place.Ports(ctx)
		if err != nil {
			return err
		}
		open = slices.DeleteFunc(open, func(port int) bool { return slices.Contains(taken, port) })
		for _, port := range r.worthTrying(open, moved.settled(len(open) > 0)) {
			seen, healthy := a.look(waiting, port)
			if healthy && !a.hasFailed() {
				a.found(seen)
				return nil
			} else if seen.status > 0 {
				last = seen
			}
		}
		switch {
		case a.hasFailed():
			return cmp.Or[error](a.lost, &Failure{Reason: quoted(r.Start) + " " + ending(a.exit), Output: a.exit.Output})
		case gone.settled(a.hasEnded() && len(open) == 0):
			return &Failure{Reason: quoted(r.Start) + " exited 0, and left no port open", Output: a.exit.Output}
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case wrong.settled(last.final()), waiting.Err() != nil:
			return &Failure{Reason: r.unhealthy(last, open, limit), Output: a.output(ctx)}
		}
	}
}

func (a *Running) hasEnded() bool {
	select {
	case <-a.ended:
		return true
	default:
		return false
	}
}

func (a *Running) hasFailed() bool { return a.hasEnded() && (a.lost != nil || a.exit.Code != 0) }

// worthTrying picks, of the open ports, those that may be the app's.
func (r Recipe) worthTrying(open []int, settled bool) []int {
	switch wanted := cmp.Or(r.Port, usualPort); {
	case slices.Contains(open, wanted):
		return []int{wanted}
	case r.Port == 0, r.PortFound && settled:
		return open
	default:
		return nil
	}
}

func (r Recipe) unhealthy(last sighting, open []int, limit time.Duration) string {
	switch start, waited := quoted(r.Start), text.Duration(limit); {
	case last.status > 0:
		return fmt.Sprintf("%s runs, but GET %s gives %d", start, redacted(last.path), last.status)
	case len(open) == 0:
		return fmt.Sprintf("%s opened no port in %s", start, waited)
	case len(r.worthTrying(open, true)) == 0:
		return fmt.Sprintf("%s opened port %d, and in %s not %d", start, open[0], waited, r.Port)
	default:
		return fmt.Sprintf("%s opened port %d, but gave no answer in HTTP in %s", start, r.worthTrying(open, true)[0], waited)
	}
}

// look asks for the health path, or searches for one. An app that has none is up if its root gives no server error.
func (a *Running) look(ctx context.Context, port int) (_ sighting, healthy bool) {
	r := a.Recipe
	if port != r.Port {
		limited, cancel := context.WithTimeout(ctx, strangerTime)
		defer cancel()
		ctx = limited
	}
	if r.Health != "" {
		got := a.get(ctx, port, r.Health)
		return sighting{port, got.status, r.Health}, r.healthy(got.status)
	}
	lacking := a.get(ctx, port, noSuchPath)
	for _, path := range usualPaths {
		if got := a.get(ctx, port, path); got.status/100 == 2 && got != lacking || got.status/100 == 5 && got.status != lacking.status {
			return sighting{port, got.status, path}, r.healthy(got.status)
		}
	}
	root := a.get(ctx, port, "/")
	return sighting{port, root.status, "/"}, root.status > 0 && root.status < http.StatusInternalServerError
}

func (a *Running) found(seen sighting) {
	r := &a.Recipe
	a.up, r.PortFound = time.Now(), r.PortFound || r.Port == 0
	if r.Port, r.Health, a.Status = seen.port, seen.path, seen.status; !r.healthy(seen.status) {
		r.Status = seen.status
	}
}

// Ailment says what is wrong with an app that has been healthy: that it has since crashed, or that its root gives a
// server error. It is nil if nothing is.
func (a *Running) Ailment(ctx context.Context) (*Failure, error) {
	asking, cancel := context.WithTimeout(ctx, pageTime)
	defer cancel()
	root := a.get(asking, a.Recipe.Port, "/")
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-a.ended:
	case <-time.After(time.Until(a.up.Add(lasting))):
	}
	switch {
	case a.hasFailed() && a.lost != nil && !errors.Is(a.lost, sandbox.ErrRefused):
		return nil, a.lost
	case a.hasFailed():
		return &Failure{Reason: quoted(a.Recipe.Start) + " " + ending(a.exit) + " soon after it was healthy", Output: a.exit.Output}, nil
	case root.status >= http.StatusInternalServerError && root.status != a.Recipe.Status:
		return &Failure{Reason: fmt.Sprint("its health path answers, but GET / gives ", root.status), Output: a.output(ctx)}, nil
	default:
		return nil, nil
	}
}
