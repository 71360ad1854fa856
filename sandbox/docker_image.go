package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
	"github.com/docker/docker/pkg/jsonmessage"
)

func (d *docker) Image(ctx context.Context, name string) (Image, error) {
	if _, err := reference.ParseAnyReference(name); err != nil {
		return Image{}, fmt.Errorf("%w: image %q: %w", ErrInvalid, name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	info, err := d.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return Image{}, fmt.Errorf("image %s: %w", name, ErrNotFound)
	} else if err != nil {
		return Image{}, fmt.Errorf("ask the Docker engine: %w", err)
	}
	found := Image{ID: info.ID, Platform: info.Os + "/" + info.Architecture}
	if info.Config != nil {
		found.User, found.Env, found.Volumes = info.Config.User, info.Config.Env, slices.Sorted(maps.Keys(info.Config.Volumes))
		found.Workdir, found.Entrypoint = info.Config.WorkingDir, info.Config.Entrypoint
		if h := info.Config.Healthcheck; h != nil {
			found.Health = Health{h.Test, h.Interval, h.Timeout, h.StartPeriod, h.Retries}
		}
	}
	return found, nil
}

func (d *docker) RemoveImage(name string) {
	d.inBackground(func(ctx context.Context) error {
		for {
			if err := d.DeleteImage(ctx, name); !errors.Is(err, ErrRefused) {
				return err
			}
			time.Sleep(readyPoll) // a sandbox that was made from it is still on its way out
		}
	})
}

func (d *docker) DeleteImage(ctx context.Context, name string) error {
	switch _, err := d.api.ImageRemove(ctx, name, image.RemoveOptions{PruneChildren: true}); {
	case errdefs.IsConflict(err):
		return fmt.Errorf("%w: %w", ErrRefused, err)
	case err != nil && !errdefs.IsNotFound(err):
		return fmt.Errorf("remove the image %s: %w", name, err)
	}
	return nil
}

func (d *docker) Pull(ctx context.Context, name, platform string) error {
	progress, err := d.api.ImagePull(ctx, name, image.PullOptions{Platform: platform, RegistryAuth: login(name)})
	if err == nil {
		defer progress.Close()
		err = jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
	}
	if err != nil {
		return fmt.Errorf("pull %s: %w", name, err)
	}
	return nil
}

// Build leaves the work to the docker command, which has BuildKit, .dockerignore and the user's
// logins and proxies.
func (d *docker) Build(ctx context.Context, b Build) error {
	args := []string{"build", "--force-rm", "--tag=" + b.Tag, "--file=" + filepath.Join(b.Dir, b.Dockerfile)}
	for _, arg := range b.Args {
		args = append(args, "--build-arg="+arg)
	}
	if b.Label != "" {
		args = append(args, "--label="+b.Label)
	}
	if b.Platform != "" {
		args = append(args, "--platform="+b.Platform)
	}
	if b.Offline {
		args = append(args, "--network=none")
	}
	if output, err := exec.CommandContext(ctx, "docker", append(args, b.Dir)...).CombinedOutput(); err != nil {
		const shown = 1500
		return fmt.Errorf("docker build: %w\n%s", err, bytes.TrimSpace(output[max(0, len(output)-shown):]))
	}
	return nil
}

// login returns what `docker login` saved for an image's registry. Without it, a pull is anonymous.
func login(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return ""
	}
	server := reference.Domain(named)
	if server == "docker.io" {
		server = "https://index.docker.io/v1/" // the key that docker login uses for it
	}
	saved, err := config.LoadDefaultConfigFile(io.Discard).GetAuthConfig(server)
	if err != nil {
		return ""
	}
	encoded, _ := registry.EncodeAuthConfig(registry.AuthConfig(saved))
	return encoded
}
