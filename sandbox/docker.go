package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

const (
	defaultCPUs   = 4
	defaultMemory = 4 << 30
	maxProcesses  = 2048
	// engineTimeout is how long an engine may take to answer at all, or to remove a container.
	engineTimeout = 30 * time.Second
)

// capabilities are what root needs to install a package or unpack an archive. SETPCAP is the
// guest's alone: it drops it for its children, which closes its memory to them.
var capabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETUID", "SETGID", "KILL", "SETPCAP"}

type docker struct {
	api      *client.Client
	cpus     atomic.Int64 // the engine's; zero until asked
	removals sync.WaitGroup
}

// NewDocker returns a Backend on the engine that the docker command would use: that of
// DOCKER_HOST, or else of the current context. It does not connect until it is used.
func NewDocker() (Backend, error) {
	options, err := engineOptions()
	if err != nil {
		return nil, err
	}
	api, err := client.NewClientWithOpts(append(options, client.WithAPIVersionNegotiation())...)
	if err != nil {
		return nil, fmt.Errorf("set up the Docker client: %w", err)
	}
	return &docker{api: api}, nil
}

func (d *docker) Start(ctx context.Context, spec Spec) (Sandbox, error) {
	image, err := d.Image(ctx, spec.Image)
	if err != nil {
		return nil, err
	}
	guest := guestFor(image)
	id, err := d.launch(ctx, spec, guest)
	if err != nil && !errors.Is(err, ErrInvalid) {
		// On an engine's first sandbox the guest's volume is empty. Finding that out by failing
		// keeps the question off the path of every later start.
		if err := d.install(ctx, guest, image); err != nil {
			return nil, err
		}
		id, err = d.launch(ctx, spec, guest)
	}
	if err != nil {
		return nil, err
	}
	return d.connect(id), nil
}

func (d *docker) launch(ctx context.Context, spec Spec, guest guestBuild) (string, error) {
	cpus, err := d.engineCPUs(ctx)
	if err != nil {
		return "", err
	}
	memory := cmp.Or(spec.Memory, defaultMemory)
	config := &container.Config{
		Image:       spec.Image,
		User:        "0:0",
		WorkingDir:  "/",
		Entrypoint:  []string{wire.Guest},
		Cmd:         []string{"init", spec.Lifetime.String(), spec.User},
		Labels:      spec.Labels,
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
	}
	host := &container.HostConfig{
		NetworkMode: "none",
		Runtime:     spec.Runtime,
		AutoRemove:  true,
		CapDrop:     []string{"ALL"},
		CapAdd:      capabilities,
		SecurityOpt: []string{"no-new-privileges"},
		LogConfig:   container.LogConfig{Type: "none"},
		Mounts:      guest.mount(true),
		Resources: container.Resources{
			NanoCPUs:   int64(min(cmp.Or(spec.CPUs, defaultCPUs), float64(cpus)) * 1e9),
			Memory:     memory,
			MemorySwap: memory,
			PidsLimit:  new(int64(maxProcesses)),
		},
	}
	// Not cancellable: the engine would make the container all the same, and nobody would know its id.
	createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
	defer cancel()
	created, err := d.api.ContainerCreate(createCtx, config, host, nil, nil, "")
	if errdefs.IsInvalidArgument(err) {
		return "", fmt.Errorf("%w: %w", ErrInvalid, err)
	} else if err != nil {
		return "", fmt.Errorf("create a container: %w", err)
	}
	if err := d.api.ContainerStart(ctx, created.ID, container.StartOptions{}); err != nil {
		d.discard(created.ID)
		return "", fmt.Errorf("start a container: %w", err)
	}
	return created.ID, nil
}

// engineCPUs is needed because the engine refuses a limit above what it has.
func (d *docker) engineCPUs(ctx context.Context) (int64, error) {
	if d.cpus.Load() == 0 {
		info, err := d.api.Info(ctx)
		if err != nil {
			return 0, fmt.Errorf("ask the Docker engine about itself: %w", err)
		}
		d.cpus.Store(int64(info.NCPU))
	}
	return d.cpus.Load(), nil
}

func (d *docker) Attach(ctx context.Context, id string) (Sandbox, error) {
	if err := d.running(ctx, id); err != nil {
		return nil, err
	}
	return d.connect(id), nil
}

func (d *docker) running(ctx context.Context, id string) error {
	info, err := d.api.ContainerInspect(ctx, id)
	if errdefs.IsNotFound(err) || err == nil && !info.State.Running {
		return fmt.Errorf("sandbox %.12s: %w", id, ErrNotFound)
	} else if err != nil {
		return fmt.Errorf("inspect sandbox %.12s: %w", id, err)
	}
	return nil
}

func (d *docker) RemoveAll(ctx context.Context, labels map[string]string) error {
	if len(labels) == 0 {
		return errors.New("remove sandboxes: no labels, which would match every container")
	}
	match := filters.NewArgs()
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		match.Add("label", key+"="+labels[key])
	}
	found, err := d.api.ContainerList(ctx, container.ListOptions{All: true, Filters: match})
	if err != nil {
		return fmt.Errorf("list sandboxes: %w", err)
	}
	for _, c := range found {
		err = errors.Join(err, d.remove(ctx, c.ID))
	}
	return err
}

// remove succeeds on a container that is gone, or that something else is removing.
func (d *docker) remove(ctx context.Context, id string) error {
	err := d.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return fmt.Errorf("remove sandbox %.12s: %w", id, err)
	}
	return nil
}

// discard has nobody to report to. What it misses is left to RemoveAll and to Spec.Lifetime.
func (d *docker) discard(id string) {
	d.removals.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), engineTimeout)
		defer cancel()
		_ = d.remove(ctx, id)
	})
}

func (d *docker) Close() error {
	d.removals.Wait()
	return d.api.Close()
}
