package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

const (
	// maxAnswer bounds what is decoded from a guest, which shares its sandbox with hostile code.
	maxAnswer = 256 << 20
	// redials is how often one call may find its tunnel broken.
	redials = 5
)

type dockerSandbox struct {
	engine *docker
	id     string
	recipe recipe
	tunnel *http.Transport
	holder string

	services services
}

func (d *docker) connect(id string, r recipe, fresh bool) *dockerSandbox {
	return &dockerSandbox{engine: d, id: id, recipe: r, tunnel: d.tunnel(id, wire.Lock(r.Key), fresh), holder: rand.Text()}
}

func (s *dockerSandbox) ID() string { return s.id }

func (s *dockerSandbox) Run(ctx context.Context, c Command) (Exit, error) {
	c.ID = cmp.Or(c.ID, rand.Text()) // so that a redial joins the command instead of repeating it
	return call[Exit](ctx, s, wire.RouteRun, c)
}

func (s *dockerSandbox) Peek(ctx context.Context, id string) ([]byte, error) {
	sofar, err := call[Exit](ctx, s, wire.RoutePeek, id)
	return sofar.Output, err
}

func (s *dockerSandbox) Tail(ctx context.Context, id string, from int) ([]byte, error) {
	more, err := call[Exit](ctx, s, wire.RouteTail, wire.Tail{ID: id, From: from})
	return more.Output, err
}

func (s *dockerSandbox) StopAll(ctx context.Context) error { return s.stop(ctx, wire.RouteStopAll) }

func (s *dockerSandbox) StopCommands(ctx context.Context) error { return s.stop(ctx, wire.RouteStop) }

func (s *dockerSandbox) stop(ctx context.Context, route string) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	_, err := call[bool](ctx, s, route, true)
	return err
}

func (s *dockerSandbox) Suspend(ctx context.Context, keep time.Duration) error {
	_, err := call[bool](ctx, s, wire.RouteSuspend, keep)
	return err
}

func (s *dockerSandbox) Write(ctx context.Context, files Files, archive io.Reader) error {
	answer, err := s.send(ctx, wire.RouteWrite, files, archive)
	if err != nil {
		return fmt.Errorf("write to %s in the sandbox: %w", files.Dir, err)
	}
	return answer.Close()
}

func (s *dockerSandbox) Read(ctx context.Context, files Files) (io.ReadCloser, error) {
	archive, err := s.send(ctx, wire.RouteRead, files, http.NoBody)
	if err != nil {
		return nil, fmt.Errorf("read from %s in the sandbox: %w", files.Dir, err)
	}
	return archive, nil
}

func (s *dockerSandbox) Mark(ctx context.Context, dir string) error {
	_, err := call[bool](ctx, s, wire.RouteMark, dir)
	return err
}

func (s *dockerSandbox) Changes(ctx context.Context, dir string) ([]Change, error) {
	changes, err := call[wire.Changes](ctx, s, wire.RouteChanges, dir)
	if changes.TooMany {
		return nil, ErrTooManyChanges
	}
	return changes.List, err
}

func (s *dockerSandbox) Watch(ctx context.Context, dir string) error {
	_, err := call[bool](ctx, s, wire.RouteWatch, dir)
	return err
}

func (s *dockerSandbox) Uses(ctx context.Context) ([]Use, error) {
	return call[[]Use](ctx, s, wire.RouteUses, true)
}

func (s *dockerSandbox) Search(ctx context.Context, texts []string) ([]string, error) {
	return call[[]string](ctx, s, wire.RouteSearch, texts)
}

func (s *dockerSandbox) Snapshot(ctx context.Context, name string) error {
	if s.recipe.GVisor {
		if err := s.writesThrough(ctx); err != nil {
			return err
		}
	}
	if _, err := s.engine.api.ContainerCommit(ctx, s.id, container.CommitOptions{Reference: name}); err != nil {
		if s.hasWhiteout(ctx) {
			err = fmt.Errorf("%w: no image can hold a file whose name starts with %s", ErrRefused, whiteout)
		}
		return fmt.Errorf("save the snapshot %s: %w", name, err)
	}
	return nil
}

// whiteout starts the name of a removed file in an image's layer.
const whiteout = ".wh."

func (s *dockerSandbox) hasWhiteout(ctx context.Context) bool {
	changes, _ := s.engine.api.ContainerDiff(ctx, s.id)
	return slices.ContainsFunc(changes, func(c container.FilesystemChange) bool { return strings.Contains(c.Path, "/"+whiteout) })
}

// writesThrough makes sure that the engine sees what tasks write. Newer gVisors keep that to
// themselves by default, and a snapshot would then silently be the bare image.
func (s *dockerSandbox) writesThrough(ctx context.Context) error {
	witness := "/proofloop/snapshots/" + rand.Text()
	if err := s.Write(ctx, Files{Dir: witness}, http.NoBody); err != nil {
		return err
	}
	_, err := s.engine.api.ContainerStatPath(ctx, s.id, witness)
	if errdefs.IsNotFound(err) {
		return fmt.Errorf("%w: the runtime %s hides a sandbox's files from snapshots: add --overlay2=none to its runtimeArgs in daemon.json", ErrInvalid, s.recipe.Runtime)
	}
	return err
}

func (s *dockerSandbox) Discard() {
	if s.services.used.Load() {
		s.engine.inBackground(s.StopServices)
	}
	s.tunnel.CloseIdleConnections()
	s.engine.discard(s.id)
}

// call makes a request that is safe to repeat, and repeats it while the sandbox lives.
func call[Out any](ctx context.Context, s *dockerSandbox, route string, in any) (Out, error) {
	for try := 0; ; try++ {
		var out Out
		answer, err := s.send(ctx, route, in, http.NoBody)
		if err == nil {
			err = gob.NewDecoder(io.LimitReader(answer, maxAnswer)).Decode(&out)
			answer.Close()
		}
		switch {
		case err == nil:
			return out, nil
		case ctx.Err() != nil:
			return out, context.Cause(ctx)
		case try == redials && errors.Is(err, errDial), errors.Is(err, ErrRefused), errors.Is(err, ErrInvalid), errors.Is(err, ErrTakenOver):
			return out, fmt.Errorf("sandbox %.12s: %s: %w", s.id, route, err)
		case try == redials:
			return out, fmt.Errorf("sandbox %.12s: %s: %w: something in it keeps cutting its tunnel: %w", s.id, route, ErrRefused, err)
		}
		if _, err := s.engine.running(ctx, s.id); err != nil {
			return out, err
		}
		time.Sleep(time.Duration(try) * 100 * time.Millisecond)
	}
}

// send posts head, as gob, followed by rest.
func (s *dockerSandbox) send(ctx context.Context, route string, head any, rest io.Reader) (io.ReadCloser, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(head); err != nil {
		return nil, err
	}
	body := struct {
		io.Reader
		io.Closer
	}{io.MultiReader(&encoded, rest), http.NoBody}
	if pipe, ok := rest.(*io.PipeReader); ok {
		body.Closer = pipe // the transport ends a stream by closing its body, and waits for the Read
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://guest"+route, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set(wire.KeyHeader, s.recipe.Key)
	request.Header.Set(wire.HolderHeader, s.holder)
	response, err := s.tunnel.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	message, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	kind := ErrRefused
	switch response.StatusCode {
	case http.StatusUnprocessableEntity:
		kind = ErrInvalid
	case http.StatusConflict:
		return nil, ErrTakenOver
	}
	return nil, fmt.Errorf("%w: %s", kind, bytes.TrimSpace(message))
}
