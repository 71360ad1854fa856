package sandbox

import (
	"context"
	"fmt"
)

// Served is a Sandbox that can run commands in its services' containers, as NewDocker's can.
type Served interface {
	// RunIn is Run in the container of a service that Serve has started, which has the service's own tools and variables.
	RunIn(ctx context.Context, service string, c Command) (Exit, error)
}

func (s *dockerSandbox) RunIn(ctx context.Context, service string, c Command) (Exit, error) {
	box, ok := s.services.boxes.Load(service)
	if !ok {
		return Exit{}, fmt.Errorf("the service %s: %w", service, ErrNotFound)
	}
	return box.(*dockerSandbox).Run(ctx, c)
}
