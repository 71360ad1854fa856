package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

func matching(labels map[string]string) (filters.Args, error) {
	match := filters.NewArgs()
	for key, value := range labels {
		match.Add("label", key+"="+value)
	}
	if len(labels) == 0 {
		return match, errors.New("no labels, which would match all that the engine has")
	}
	return match, nil
}

func (d *docker) List(ctx context.Context, labels map[string]string) (listed []Listed, err error) {
	var found []container.Summary
	match, err := matching(labels)
	if err == nil {
		found, err = d.api.ContainerList(ctx, container.ListOptions{All: true, Filters: match})
	}
	if err != nil {
		return nil, fmt.Errorf("list sandboxes: %w", err)
	}
	for _, c := range found {
		if strings.HasPrefix(c.Command, wire.Guest) { // and not a user's own, of one of our images
			listed = append(listed, Listed{c.ID, c.Labels[besideLabel], c.ImageID, c.Labels})
		}
	}
	return listed, nil
}

func (d *docker) Images(ctx context.Context, labels map[string]string) (listed []ListedImage, err error) {
	var found []image.Summary
	match, err := matching(labels)
	if err == nil {
		found, err = d.api.ImageList(ctx, image.ListOptions{Filters: match})
	}
	if err != nil {
		return nil, fmt.Errorf("list images: %w", err)
	}
	for _, i := range found {
		names := slices.DeleteFunc(i.RepoTags, func(name string) bool { return name == "<none>:<none>" })
		if len(names) == 0 {
			names = []string{i.ID}
		}
		for _, name := range names {
			listed = append(listed, ListedImage{i.ID, name, time.Unix(i.Created, 0)})
		}
	}
	return listed, nil
}

func (d *docker) RemoveAll(ctx context.Context, labels map[string]string) error {
	found, err := d.List(ctx, labels)
	for _, c := range found {
		err = errors.Join(err, d.Remove(ctx, c.ID))
	}
	return err
}

// Remove also succeeds on a container that something else is removing.
func (d *docker) Remove(ctx context.Context, id string) error {
	err := d.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err != nil && !errdefs.IsNotFound(err) && !errdefs.IsConflict(err) {
		return fmt.Errorf("remove sandbox %.12s: %w", id, err)
	}
	return nil
}
