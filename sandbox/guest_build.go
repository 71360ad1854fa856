package sandbox

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"sync"

	"github.com/proofloop/proofloop/internal/fault"
)

//go:embed guest/*.go internal/wire/*.go
var guestSource embed.FS

// prebuiltGuests holds the guest for each architecture in a release build, and is empty otherwise.
var prebuiltGuests embed.FS

// sourceHash names the guest's volume, so that a worker always meets the guest it was built with.
var sourceHash = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(guestSource, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := guestSource.ReadFile(name) // a folder has none
		hash.Write(content)
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// guestBuild is the guest for one architecture.
type guestBuild struct{ arch string }

func guestFor(image Image) guestBuild { return guestBuild{path.Base(image.Platform)} }

func (g guestBuild) program(ctx context.Context) ([]byte, error) {
	if program, err := prebuiltGuests.ReadFile("prebuilt/" + g.arch); err == nil {
		return program, nil
	}
	dir, err := os.MkdirTemp("", "proofloop-guest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, guestSource); err != nil {
		return nil, err
	}
	const module = "module github.com/proofloop/proofloop/sandbox\n\ngo 1.25\n"
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(module), 0o600); err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", "program", "./guest")
	build.Dir = dir
	build.Env = append(build.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+g.arch, "GOFLAGS=-buildvcs=false", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fault.Permanent("this binary builds its guest with Go on first use (one from a release's archive or `make install` needs no Go): %w\n%s", err, output)
	}
	return os.ReadFile(filepath.Join(dir, "program"))
}
