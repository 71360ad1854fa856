// Package boundary captures what a tree does where it meets the world: what a command prints and
// writes, what the app answers, what a database holds. It also proposes what to capture.
//
// All that is captured is hostile, and bounded. Nothing is ever cut short: a capture is whole, or it has failed.
package boundary

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/golden"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// maxBytes bounds a stream, a body, a query's rows, and a boundary's files together.
const maxBytes = 32 << 20

// Capture is one run of one boundary.
type Capture struct {
	golden.Capture
	// Failure says why there are no parts, in a clause such as "its command timed out after 2m".
	Failure string `json:"failure,omitempty"`
}

// failure is the error of a step for which the tree is to blame. Any other means that the answer was never learned.
type failure string

func (f failure) Error() string { return string(f) }

func tooLarge(what string) failure {
	return failure(fmt.Sprintf("%s is over the limit of %d MiB", what, maxBytes>>20))
}

// Sittings gives the boundaries that share a sandbox. Those with a request share one, and its app, in
// their order. Every other has its own.
func Sittings(boundaries []plan.Boundary) (sittings [][]plan.Boundary) {
	shared := -1
	for _, b := range boundaries {
		switch {
		case b.Request == nil:
			sittings = append(sittings, []plan.Boundary{b})
		case shared < 0:
			shared, sittings = len(sittings), append(sittings, []plan.Boundary{b})
		default:
			sittings[shared] = append(sittings[shared], b)
		}
	}
	return sittings
}

// Subject is a tree to capture.
type Subject struct {
	Site   *workspace.Site
	Change tree.Files // from the base
	// Start starts the app. If the tree is at fault, the error is an *app.Failure.
	Start func(context.Context, *workspace.Workspace) (*app.Running, error)
}

// burn uses up $1 process ids. Fresh sandboxes count alike, so a pid would pass for something steady.
const burn = `i=0; while [ $i -lt "$1" ]; do (:); i=$((i + 1)); done`

// Capture runs a sitting in a fresh sandbox, with fresh services, for the nth time from 0.
func (s Subject) Capture(ctx context.Context, sitting []plan.Boundary, nth int) ([]Capture, error) {
	began := time.Now()
	w, err := s.Site.ForChecks(ctx, s.Change)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	if _, err := w.Run(ctx, sandbox.Command{Script: burn, Args: []string{fmt.Sprint(7 * nth)}}); err != nil {
		return nil, err
	}
	t := taker{w: w}
	if sitting[0].Request == nil {
		err = w.RenewServices(ctx)
	} else if t.app, err = s.Start(ctx, w); err == nil {
		defer t.app.Close()
		client := *t.app.Client
		client.Jar, _ = cookiejar.New(nil)
		t.client = &client
	}
	if unbooted, ok := errors.AsType[*app.Failure](err); ok {
		return slices.Repeat([]Capture{{Failure: "the app does not boot: " + text.Line(unbooted.Error(), 200)}}, len(sitting)), nil
	} else if err != nil {
		return nil, err
	}

	captures := make([]Capture, len(sitting))
	for i, b := range sitting {
		parts, err := t.take(ctx, b)
		if errors.Is(err, sandbox.ErrRefused) {
			err = failure("it broke its sandbox: " + text.Line(err.Error(), 160))
		}
		if failed, ok := errors.AsType[failure](err); ok {
			captures[i].Failure = string(failed)
		} else if err != nil {
			return nil, fmt.Errorf("capture the boundary %q: %w", b.Name, err)
		} else {
			captures[i].Capture = golden.Capture{Parts: parts, Window: golden.Window{Began: began, Ended: time.Now()}}
		}
	}
	return captures, nil
}

// taker takes the steps of boundaries in one sandbox.
type taker struct {
	w      *workspace.Workspace
	app    *app.Running
	client *http.Client // which keeps cookies from one boundary to the next
}

func (t taker) take(ctx context.Context, b plan.Boundary) (parts []golden.Part, err error) {
	if len(b.Files) > 0 {
		if err := t.w.Mark(ctx, t.w.Dir(".")); err != nil {
			return nil, err
		}
	}
	for _, step := range []struct {
		wanted bool
		take   func(context.Context, plan.Boundary) ([]golden.Part, error)
	}{{b.Run != "", t.command}, {b.Request != nil, t.exchange}, {len(b.Files) > 0, t.files}, {b.Query != nil, t.rows}} {
		if !step.wanted {
			continue
		}
		for i := range parts { // a boundary is there for its last step
			parts[i].Aside = true
		}
		taken, err := step.take(ctx, b)
		if err != nil {
			return nil, err
		}
		parts = append(parts, taken...)
	}
	return parts, nil
}

// finished gives the failure of a command that did not get to its end, or whose output was not all kept.
func finished(what string, exit sandbox.Exit, timeout time.Duration) error {
	switch {
	case exit.TimedOut:
		return failure(what + " timed out after " + text.Duration(timeout))
	case exit.OutOfMemory:
		return failure(what + " ran out of memory")
	case exit.Omitted > 0:
		return tooLarge("the output of " + what)
	}
	return nil
}

// Describe says what a boundary does, so that a reader could do it too.
func Describe(b plan.Boundary) string {
	var steps []string
	if b.Run != "" && b.Dir != "." {
		steps = append(steps, fmt.Sprintf("`%s` in %s", b.Run, b.Dir))
	} else if b.Run != "" {
		steps = append(steps, "`"+b.Run+"`")
	}
	if r := b.Request; r != nil {
		steps = append(steps, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.Path, text.Line(r.Body, 400))))
	}
	if len(b.Files) > 0 {
		steps = append(steps, fmt.Sprintf("the files %s", b.Files))
	}
	if q := b.Query; q != nil {
		steps = append(steps, fmt.Sprintf("`%s` of %s", q.Text, q.SQLite+q.Service))
	}
	return strings.Join(steps, ", then ")
}
