package sandbox

import (
	"context"
	"errors"
	"io"

	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
)

var errDied = died{}

// died is both ErrNotFound and ErrRefused: the sandbox is gone, and that is its task's doing.
type died struct{}

func (died) Error() string { return "it was ended from within, as by running out of memory" }

func (died) Is(target error) bool {
	return errors.Is(target, ErrNotFound) || errors.Is(target, ErrRefused)
}

// diedWithin reports whether a container's guest failed with nobody having asked the engine to kill it.
// The engine remembers only its latest events, and none from before a restart.
func (d *docker) diedWithin(ctx context.Context, id string) (failed bool) {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	engine, err := d.api.Info(ctx) // for its clock
	if err != nil {
		return false
	}
	past, end := d.api.Events(ctx, events.ListOptions{Since: "1", Until: engine.SystemTime, Filters: filters.NewArgs(filters.Arg("container", id))})
	for {
		select {
		case err := <-end:
			return failed && errors.Is(err, io.EOF)
		case event := <-past:
			if event.Action == events.ActionKill {
				return false
			}
			failed = failed || event.Action == events.ActionDie && event.Actor.Attributes["exitCode"] != "0"
		}
	}
}
