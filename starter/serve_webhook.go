package starter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/proofloop/proofloop/internal/forge"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

// answerTime is within the ten seconds that GitHub waits.
const answerTime = 8 * time.Second

// answer is what GitHub shows beside a delivery.
type answer struct {
	code    int
	Version int    `json:"version"`
	Status  string `json:"status"` // accepted, duplicate, ignored or refused
	Event   string `json:"event,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

func refused(code int, why error) answer {
	return answer{code: code, Status: "refused", Reason: text.Line(why.Error(), 300)}
}

func ignored(why string) answer { return answer{code: http.StatusOK, Status: "ignored", Reason: why} }

// ServeHTTP says 202 only once Temporal has the event, so that one which was accepted is never lost.
func (r *reception) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var a answer
	if body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, forge.MaxPayload)); err != nil {
		a = refused(http.StatusRequestEntityTooLarge, fmt.Errorf("the body must be at most %d MiB, and arrive whole", forge.MaxPayload>>20))
	} else if notice, err := forge.ReadWebhook(request.Header, body, r.secret); errors.Is(err, forge.ErrForged) {
		a = refused(http.StatusUnauthorized, err)
	} else if err != nil {
		a = refused(http.StatusBadRequest, err)
	} else {
		ctx, cancel := context.WithTimeout(request.Context(), answerTime)
		defer cancel()
		a = r.receive(ctx, notice)
	}
	if a.Version = run.Version; a.code == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "60")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(a.code)
	_ = json.NewEncoder(w).Encode(a)
}

func (r *reception) receive(ctx context.Context, n forge.Notice) answer {
	served, known := r.File.Repo(n.Repo)
	switch {
	case n.Repo == "":
		return ignored(n.Ignored)
	case !known:
		return ignored("this server does not list the repo")
	case n.Event.Kind == trigger.Failure && !served.Watches(n.Branch):
		n.Ignored = "the branch is not among the repo's branches"
	case n.Event.Kind == trigger.Comment && r.Forge.Login().Token == "":
		n.Ignored = "this server has no token with which to check the comment's author"
	}
	a := ignored(n.Ignored)
	n.Event.Text = r.Forge.Redact(n.Event.Text)
	var overtaken []string
	err := trigger.Edit(ctx, r.home, func(d *trigger.Docket) (err error) {
		if n.Branch != "" {
			overtaken = d.Hear(n.Repo, n.Branch, n.Commit)
		}
		if n.Ignored == "" {
			a, err = r.admit(ctx, d, trigger.CaseOf(n.Workflow, n.Event))
		}
		return err
	})
	for _, workflow := range overtaken {
		_ = r.client.Nudge(ctx, workflow) // one that misses this still looks before it delivers
	}
	if err != nil {
		r.tell(fmt.Sprintf("turned away an event of %s: %s", served.Name, text.Line(err.Error(), 300)))
		return refused(http.StatusServiceUnavailable, err)
	}
	return a
}

// admit starts the workflow before the docket is saved. If the server dies in between, the workflow enters itself.
func (r *reception) admit(ctx context.Context, d *trigger.Docket, c trigger.Case) (answer, error) {
	duplicate := answer{code: http.StatusOK, Status: "duplicate", Event: c.ID}
	if d.Repeat(c); d.Knows(c.ID) {
		return duplicate, nil
	} else if !d.HasRoom(c, int(r.File.Queue)) {
		if _, completed := r.client.Closed(ctx, c.Workflow); completed {
			return duplicate, nil
		}
		return answer{}, fmt.Errorf("the queue is full, with %s", text.Count(len(d.Open), "event"))
	}
	if started, err := r.client.StartEvent(ctx, r.events, c); !started {
		return duplicate, err
	}
	d.Enter(c)
	r.tell(fmt.Sprintf("%s: accepted, for %s", c.ID, text.Line(c.Repo, 200)))
	return answer{code: http.StatusAccepted, Status: "accepted", Event: c.ID}, nil
}
