package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/system"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

const (
	defaultCPUs   = 4
	defaultMemory = 4 << 30
	maxProcesses  = 2048
	// gVisorMemory is for its own kernel, and for what a task takes before the guest stops it.
	gVisorMemory = 512 << 20
	recipeLabel  = "proofloop.sandbox"
)

// capabilities are what root needs to install a package or unpack an archive. SETPCAP is the
// guest's alone: it drops it for its children, which closes its memory to them.
var capabilities = []string{"CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETUID", "SETGID", "KILL", "SETPCAP"}

// ordinary are the rest of those that Docker gives by default.
var ordinary = []string{"AUDIT_WRITE", "MKNOD", "NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SYS_CHROOT"}

// recipe is how a container was made. It is kept in a label, for whoever attaches.
type recipe struct {
	Spec
	Key     string
	GVisor  bool
	Network container.NetworkMode
	Taken   []int // ports of a shared network that were open before it started
	env     []string
}

// tunnelsOverStdio is false under gVisor, where a task may write to /proc/1/fd/1, as loggers often do.
func (r recipe) tunnelsOverStdio() bool { return !r.GVisor }

func (d *docker) Start(ctx context.Context, spec Spec) (Sandbox, error) {
	box, err := d.start(ctx, recipe{Spec: spec, Network: "none"})
	if err != nil {
		return nil, err
	}
	return box, nil
}

func (d *docker) start(ctx context.Context, r recipe) (*dockerSandbox, error) {
	image, err := d.Image(ctx, r.Image)
	if err != nil {
		return nil, err
	}
	engine, err := d.engine(ctx)
	if err != nil {
		return nil, err
	}
	r.Runtime = cmp.Or(r.Runtime, engine.DefaultRuntime)
	runtime, known := engine.Runtimes[r.Runtime]
	if !known && !strings.Contains(r.Runtime, ".") { // a containerd shim needs no registering
		return nil, fmt.Errorf("%w: the engine has no runtime %q: register it in daemon.json, or use one of %s",
			ErrInvalid, r.Runtime, strings.Join(slices.Sorted(maps.Keys(engine.Runtimes)), ", "))
	}
	r.Key, r.GVisor = rand.Text(), strings.Contains(r.Runtime+runtime.Path, "runsc")
	r.CPUs = min(cmp.Or(r.CPUs, defaultCPUs), float64(engine.NCPU)) // the engine refuses more than it has
	r.Memory = cmp.Or(r.Memory, defaultMemory)

	guest := guestFor(image)
	id, err := d.launch(ctx, r, guest)
	if err != nil && !errors.Is(err, ErrInvalid) {
		// On an engine's first sandbox the guest's volume is empty. Finding that out by failing
		// keeps the question off the path of every later start.
		if err := d.installGuest(ctx, guest, image.ID); err != nil {
			return nil, err
		}
		id, err = d.launch(ctx, r, guest)
	}
	if err != nil {
		return nil, err
	}
	return d.connect(id, r, r.tunnelsOverStdio()), nil
}

func (d *docker) engine(ctx context.Context) (*system.Info, error) {
	if d.info.Load() == nil {
		info, err := d.api.Info(ctx)
		if err != nil {
			return nil, fmt.Errorf("ask the Docker engine about itself: %w", err)
		}
		d.info.Store(&info)
	}
	return d.info.Load(), nil
}

func (d *docker) launch(ctx context.Context, r recipe, guest guestBuild) (string, error) {
	// Not cancellable: the engine would make the container all the same, and nobody would know its id.
	createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), engineTimeout)
	defer cancel()
	created, err := d.api.ContainerCreate(createCtx, r.config(), r.confinement(guest), nil, nil, "")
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

func (r recipe) config() *container.Config {
	boot := wire.Boot{Lifetime: r.Lifetime, User: r.User, Lock: wire.Lock(r.Key)}
	if r.GVisor {
		boot.Memory = r.Memory
	}
	// It has a namespace with only loopback either way. But the engine spends half of a container's start
	// on wiring that up, which only gVisor and services need.
	boot.Unwired = r.Ordinary && !r.GVisor
	argument, _ := json.Marshal(boot)
	made, _ := json.Marshal(r)
	labels := map[string]string{recipeLabel: string(made)}
	maps.Copy(labels, r.Labels)
	config := &container.Config{
		Image:           r.Image,
		User:            "0:0",
		WorkingDir:      "/",
		Entrypoint:      []string{wire.Guest},
		Cmd:             []string{"init", string(argument)},
		Env:             r.env,
		Labels:          labels,
		NetworkDisabled: boot.Unwired,
		OpenStdin:       r.tunnelsOverStdio(),
		StdinOnce:       true,
		Healthcheck:     &container.HealthConfig{Test: []string{"NONE"}},
	}
	if r.Ordinary {
		config.Hostname = "localhost" // with no network, no other name of its own would resolve
	}
	return config
}

func (r recipe) confinement(guest guestBuild) *container.HostConfig {
	memory := r.Memory
	if r.GVisor {
		memory += gVisorMemory
	}
	host := &container.HostConfig{
		NetworkMode:    r.Network,
		Runtime:        r.Runtime,
		AutoRemove:     true,
		CapDrop:        []string{"ALL"},
		CapAdd:         capabilities,
		SecurityOpt:    []string{"no-new-privileges"},
		LogConfig:      container.LogConfig{Type: "none"},
		Mounts:         []mount.Mount{guest.volume().mount(true)},
		ReadonlyRootfs: len(r.Scratch) > 0,
		Tmpfs:          map[string]string{},
		Resources: container.Resources{
			NanoCPUs: int64(r.CPUs * 1e9), Memory: memory, MemorySwap: memory, PidsLimit: new(int64(maxProcesses)),
		},
	}
	if r.Ordinary {
		host.CapAdd, host.SecurityOpt = slices.Concat(capabilities, ordinary), nil
	}
	if r.Bundle != "" {
		host.Mounts = append(host.Mounts, bundle(r.Bundle).mount(true))
	}
	for _, dir := range r.Scratch {
		host.Tmpfs[dir] = "exec,mode=1777"
	}
	return host
}
