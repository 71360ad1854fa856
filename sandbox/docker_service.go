package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/proofloop/proofloop/internal/splice"
)

const (
	besideLabel  = "proofloop.beside" // the sandbox's id
	serviceLabel = "proofloop.service"
	readyTimeout = 2 * time.Minute
	readyPoll    = 100 * time.Millisecond
)

// services is what this process does for a sandbox's services.
type services struct {
	used  atomic.Bool
	boxes sync.Map // by name

	mu    sync.Mutex
	stops []func() // of relays and tunnels
}

func (s *dockerSandbox) Serve(ctx context.Context, all []Service) error {
	for _, service := range all { // in turn, so that a port that opens is known to be this one's
		s.services.used.Store(true)
		if err := s.serve(ctx, service); err != nil {
			return fmt.Errorf("the service %s: %w", service.Name, err)
		}
	}
	return nil
}

func (s *dockerSandbox) StopServices(ctx context.Context) error {
	s.services.mu.Lock()
	defer s.services.mu.Unlock()
	for _, stop := range s.services.stops {
		stop()
	}
	s.services.stops = nil
	return s.engine.RemoveAll(ctx, map[string]string{besideLabel: s.id})
}

func (s *dockerSandbox) serve(ctx context.Context, service Service) error {
	image, err := s.engine.api.ImageInspect(ctx, service.Image)
	if err != nil {
		_, named := s.engine.Image(ctx, service.Image)
		return cmp.Or(named, err)
	}
	box, err := s.findOrStart(ctx, service, image.Config.User)
	if err != nil {
		return err
	}
	s.services.boxes.Store(service.Name, box)
	relays, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.services.mu.Lock()
	s.services.stops = append(s.services.stops, stop, box.tunnel.CloseIdleConnections)
	s.services.mu.Unlock()

	if len(service.Command) == 0 {
		service.Command = image.Config.Cmd
	}
	ports, err := box.awaitService(ctx, service.Ready, Command{
		ID: "service", Args: slices.Concat(image.Config.Entrypoint, service.Command), Dir: image.Config.WorkingDir,
	})
	if err != nil || !s.recipe.GVisor {
		return err
	}
	// Each gVisor sandbox has a network stack of its own, whatever namespace it is given.
	for _, port := range ports {
		listener, err := s.Listen(relays, port)
		if err != nil {
			return err
		}
		go splice.Forward(listener, func() (net.Conn, error) { return box.Dial(relays, port) })
	}
	return nil
}

func (s *dockerSandbox) findOrStart(ctx context.Context, service Service, user string) (*dockerSandbox, error) {
	labels := map[string]string{besideLabel: s.id, serviceLabel: service.Name}
	found, err := s.engine.List(ctx, labels)
	if err != nil {
		return nil, err
	}
	for _, c := range found {
		if box, err := s.engine.Attach(ctx, c.ID); err == nil {
			return box.(*dockerSandbox), nil
		}
	}
	maps.Copy(labels, s.recipe.Labels)
	r := recipe{Network: "none", env: service.Env, Spec: Spec{
		Image: service.Image, User: user, Labels: labels,
		Runtime: s.recipe.Runtime, CPUs: s.recipe.CPUs, Memory: s.recipe.Memory, Lifetime: s.recipe.Lifetime,
	}}
	if !s.recipe.GVisor {
		r.Network = container.NetworkMode("container:" + s.id)
		if r.Taken, err = s.Ports(ctx); err != nil {
			return nil, err
		}
	}
	return s.engine.start(ctx, r)
}

// awaitService runs or joins a server, and gives its ports once it has any and ready passes. A
// port is needed too because PostgreSQL's image says that it is ready while it is still setting up.
func (s *dockerSandbox) awaitService(ctx context.Context, ready string, server Command) ([]int, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		exit, err := s.Run(ctx, server)
		stop(cmp.Or(err, fmt.Errorf("%w: it exited %d:\n%s", ErrInvalid, exit.Code, ending(exit.Output))))
	}()
	waitingFor := "it opened no port"
	for began := time.Now(); time.Since(began) < readyTimeout; time.Sleep(readyPoll) {
		ports, err := s.Ports(ctx)
		if err != nil {
			return nil, err
		}
		if ports = slices.DeleteFunc(ports, func(port int) bool { return slices.Contains(s.recipe.Taken, port) }); len(ports) == 0 {
			continue
		}
		if ready == "" {
			return ports, nil
		}
		exit, err := s.Run(ctx, Command{Script: ready, Timeout: readyTimeout / 4})
		if err != nil || exit.Code == 0 {
			return ports, err
		}
		if waitingFor = fmt.Sprintf("`%s` exited %d: %s", ready, exit.Code, ending(exit.Output)); exit.Code == 127 {
			return nil, fmt.Errorf("%w: %s", ErrInvalid, waitingFor)
		}
	}
	output, err := s.Peek(ctx, server.ID)
	return nil, errors.Join(fmt.Errorf("%w: after %s, %s\n%s", ErrInvalid, readyTimeout, waitingFor, ending(output)), err)
}

func ending(output []byte) []byte { return bytes.TrimSpace(output[max(0, len(output)-800):]) }
