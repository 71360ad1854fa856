package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
	"golang.org/x/sync/errgroup"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

const (
	bundleVolume = "/proofloop/bundle"
	bundleLink   = "current"
)

// volume holds programs, which no task can replace since sandboxes mount it read-only. Its files go
// in a folder of their own, and the links to them come last. So no sandbox ever starts half a
// program, even when an install is killed or two run at once.
type volume struct {
	name, target string
	links        [][2]string // each a name, and its target in the folder; the last shows that all is there
}

func (g guestBuild) volume() volume {
	return volume{"proofloop-guest-" + sourceHash() + "-" + g.arch, wire.BinDir, [][2]string{
		{path.Base(wire.OutcomeCommand), "guest"}, {path.Base(wire.Guest), "guest"},
	}}
}

func bundle(name string) volume {
	return volume{"proofloop-bundle-" + name, bundleVolume, [][2]string{{bundleLink, "."}}}
}

func (v volume) mount(readOnly bool) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: v.name, Target: v.target, ReadOnly: readOnly, VolumeOptions: &mount.VolumeOptions{NoCopy: true}}
}

func (d *docker) Install(ctx context.Context, name, image string, write func(*tar.Writer) error) error {
	return d.fill(ctx, bundle(name), image, write)
}

func (d *docker) installGuest(ctx context.Context, guest guestBuild, image string) error {
	return d.fill(ctx, guest.volume(), image, func(w *tar.Writer) error {
		program, err := guest.program(ctx)
		if err == nil {
			err = w.WriteHeader(&tar.Header{Name: "guest", Mode: 0o755, Size: int64(len(program))})
		}
		if err == nil {
			_, err = w.Write(program)
		}
		return err
	})
}

// fill reaches a volume through a container that never starts.
func (d *docker) fill(ctx context.Context, v volume, image string, write func(*tar.Writer) error) error {
	carrier, err := d.api.ContainerCreate(ctx,
		&container.Config{Image: image, Entrypoint: []string{wire.Guest}},
		&container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{v.mount(false)}}, nil, nil, "")
	if err != nil {
		return fmt.Errorf("reach the volume %s: %w", v.name, err)
	}
	defer d.discard(carrier.ID)
	if _, err := d.api.ContainerStatPath(ctx, carrier.ID, path.Join(v.target, v.links[len(v.links)-1][0])); err == nil {
		return nil
	}
	unpack := func(dir string, archive io.Reader) error {
		if err := d.api.CopyToContainer(ctx, carrier.ID, dir, archive, container.CopyToContainerOptions{}); err != nil {
			return fmt.Errorf("fill the volume %s: %w", v.name, err)
		}
		return nil
	}

	folder := "." + rand.Text()
	if err := unpack(v.target, archiveOf(tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: 0o755})); err != nil {
		return err
	}
	var writing errgroup.Group
	files, pipe := io.Pipe()
	writing.Go(func() error {
		w := tar.NewWriter(pipe)
		err := write(w)
		if err == nil {
			err = w.Close()
		}
		pipe.CloseWithError(err)
		return err
	})
	err = unpack(path.Join(v.target, folder), files)
	files.Close()
	if cause := writing.Wait(); cause != nil && (err == nil || !errors.Is(cause, io.ErrClosedPipe)) {
		return cause
	} else if err != nil {
		return err
	}
	var links []tar.Header
	for _, link := range v.links {
		links = append(links, tar.Header{Typeflag: tar.TypeSymlink, Name: link[0], Linkname: path.Join(folder, link[1])})
	}
	return unpack(v.target, archiveOf(links...))
}

// archiveOf is an archive of entries that have no content.
func archiveOf(entries ...tar.Header) io.Reader {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		_ = w.WriteHeader(&entry) // their names are ours, and a buffer takes anything
	}
	_ = w.Close()
	return &archive
}
