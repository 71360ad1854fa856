package tidy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

// OldSnapshots lists the home's images that were made before a time, and that no sandbox among inUse runs on.
// A run makes again any that it misses, but for one that its submitter built, so those stay while it is busy.
func (y Yard) OldSnapshots(ctx context.Context, before time.Time, inUse []sandbox.Listed, busy bool) (names []string, err error) {
	images, err := y.Backend.Images(ctx, map[string]string{workspace.HomeLabel: y.Home.ID()})
	for _, image := range images {
		unnamed := image.Name == image.ID
		switch {
		case !image.Created.Before(before), slices.ContainsFunc(inUse, func(box sandbox.Listed) bool { return box.Image == image.ID }):
		case !unnamed && !strings.HasPrefix(image.Name, "proofloop-"): // a user has built on one of ours, and so has its label
		case busy && (unnamed || strings.HasPrefix(image.Name, "proofloop-build:")):
		default:
			names = append(names, image.Name)
		}
	}
	slices.Sort(names)
	return names, err
}

// RemoveSnapshots gives those that have gone. One that another image is built on may have to stay.
func (y Yard) RemoveSnapshots(ctx context.Context, names []string) (removed []string, err error) {
	for _, name := range names {
		if failed := y.Backend.DeleteImage(ctx, name); failed == nil {
			removed = append(removed, name)
		} else if !errors.Is(failed, sandbox.ErrRefused) {
			err = errors.Join(err, failed)
		}
	}
	return removed, err
}
