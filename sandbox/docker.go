package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"go.opentelemetry.io/otel/trace/noop"
)

// engineTimeout is how long an engine may take to answer at all, or to remove a container.
const engineTimeout = 30 * time.Second

type docker struct {
	api      *client.Client
	info     atomic.Pointer[system.Info] // nil until asked
	removals sync.WaitGroup
}

// NewDocker returns a Backend on the engine that the docker command would use: that of
// DOCKER_HOST, or else of the current context. It does not connect until it is used.
func NewDocker() (Backend, error) {
	options, err := engineOptions()
	if err != nil {
		return nil, err
	}
	untraced := client.WithTraceProvider(noop.NewTracerProvider()) // a span for each request would bury the run's own
	api, err := client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation(), untraced)...)
	if err != nil {
		return nil, fmt.Errorf("set up the Docker client: %w", err)
	}
	return &docker{api: api}, nil
}

func (d *docker) Attach(ctx context.Context, id string) (Sandbox, error) {
	info, err := d.running(ctx, id)
	if err != nil {
		return nil, err
	}
	var made recipe
	if json.Unmarshal([]byte(info.Config.Labels[recipeLabel]), &made) != nil {
		return nil, fmt.Errorf("sandbox %.12s has the guest of another release: %w", id, ErrNotFound)
	}
	return d.connect(id, made, false), nil
}

func (d *docker) running(ctx context.Context, id string) (container.InspectResponse, error) {
	info, err := d.api.ContainerInspect(ctx, id)
	if errdefs.IsNotFound(err) || err == nil && !info.State.Running {
		if d.diedWithin(ctx, id) {
			return info, fmt.Errorf("sandbox %.12s: %w", id, errDied)
		}
		return info, fmt.Errorf("sandbox %.12s: %w", id, ErrNotFound)
	} else if err != nil {
		return info, fmt.Errorf("inspect sandbox %.12s: %w", id, err)
	}
	return info, nil
}

// discard has nobody to report to. What it misses is left to RemoveAll and to Spec.Lifetime.
func (d *docker) discard(id string) {
	d.inBackground(func(ctx context.Context) error { return d.Remove(ctx, id) })
}

func (d *docker) inBackground(remove func(context.Context) error) {
	d.removals.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
		defer cancel()
		_ = remove(ctx)
	})
}

func (d *docker) Close() error {
	d.removals.Wait()
	return d.api.Close()
}
