package sandbox

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/proofloop/proofloop/sandbox/internal/wire"
)

func (g guestBuild) mount(readOnly bool) []mount.Mount {
	return []mount.Mount{{
		Type:          mount.TypeVolume,
		Source:        "proofloop-guest-" + sourceHash() + "-" + g.arch,
		Target:        wire.BinDir,
		ReadOnly:      readOnly,
		VolumeOptions: &mount.VolumeOptions{NoCopy: true},
	}}
}

// install fills the guest's volume, through a container that never starts.
func (d *docker) install(ctx context.Context, guest guestBuild, image Image) error {
	carrier, err := d.api.ContainerCreate(ctx,
		&container.Config{Image: image.ID, Entrypoint: []string{wire.Guest}},
		&container.HostConfig{NetworkMode: "none", Mounts: guest.mount(false)}, nil, nil, "")
	if err != nil {
		return fmt.Errorf("install the guest: %w", err)
	}
	defer d.discard(carrier.ID)
	if _, err := d.api.ContainerStatPath(ctx, carrier.ID, wire.Guest); err == nil {
		return nil
	}
	program, err := guest.program(ctx)
	if err != nil {
		return err
	}

	// The program goes in under a name of its own and the links come last. So no sandbox ever
	// starts half a file, even when an install is killed or two run at once.
	var archive bytes.Buffer
	w, name := tar.NewWriter(&archive), "."+rand.Text()
	err = w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(program))})
	_, writeErr := w.Write(program)
	for _, link := range []string{wire.OutcomeCommand, wire.Guest} {
		err = errors.Join(err, w.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: path.Base(link), Linkname: name}))
	}
	if err = errors.Join(err, writeErr, w.Close()); err == nil {
		err = d.api.CopyToContainer(ctx, carrier.ID, wire.BinDir, &archive, container.CopyToContainerOptions{})
	}
	if err != nil {
		return fmt.Errorf("install the guest: %w", err)
	}
	return nil
}
