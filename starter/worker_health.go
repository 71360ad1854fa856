package starter

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/sandbox"
	"github.com/proofloop/proofloop/workers"
)

// checkpost answers for a worker's health. /livez says only that the process is there, since to restart it
// would not mend the cluster or the bucket.
type checkpost struct {
	*app
	backend  sandbox.Backend
	member   *workers.Member
	post     workers.Post
	draining <-chan struct{}
}

type workerHealth struct {
	Version int               `json:"version"`
	Status  string            `json:"status"` // ok, failing or draining
	Worker  string            `json:"worker"`
	Queue   string            `json:"task_queue"`
	Busy    int               `json:"sandboxes"`
	Limit   int               `json:"max_sandboxes"`
	Checks  map[string]string `json:"checks,omitempty"`
}

func (c *checkpost) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/healthz" && r.URL.Path != "/livez" {
		http.NotFound(w, r)
		return
	}
	h := workerHealth{run.Version, "ok", c.member.Name, c.post.Queue, c.member.Busy(), c.post.Sandboxes, nil}
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == "/healthz" {
		if c.examine(r.Context(), &h); h.Status != "ok" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
	_ = json.NewEncoder(w).Encode(h)
}

func (c *checkpost) examine(ctx context.Context, h *workerHealth) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	var checking sync.WaitGroup
	var mu sync.Mutex
	h.Checks = map[string]string{}
	for name, check := range map[string]func(context.Context) error{
		"temporal": c.client.Check, "store": c.store.Check, "engine": func(ctx context.Context) error { return checkEngine(ctx, c.backend) },
	} {
		checking.Go(func() {
			err := check(ctx)
			mu.Lock()
			defer mu.Unlock()
			if h.Checks[name] = "ok"; err != nil {
				h.Status, h.Checks[name] = "failing", text.Line(err.Error(), 300)
			}
		})
	}
	checking.Wait()
	select {
	case <-c.draining:
		h.Status = "draining"
	default:
	}
}
