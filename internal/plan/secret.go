package plan

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/proofloop/proofloop/internal/fault"
)

const maxSecretBytes = 1 << 20

// Secret names a variable or a file of the worker's. It is read only when set-up runs.
type Secret struct {
	Env  string `json:"env,omitempty"`
	File string `json:"file,omitempty"` // absolute, or from ~/
	At   string `json:"at,omitempty"`   // in the sandbox: absolute, from ~/, or from where set-up runs
}

// Name is how messages speak of the secret.
func (s Secret) Name() string { return cmp.Or(s.Env, s.File) }

// Read gives the secret's value.
func (s Secret) Read(getenv func(string) string) (string, error) {
	if s.Env != "" {
		if getenv(s.Env) == "" {
			return "", fault.BadInput("the set-up secret %s is not set: export it in the shell that runs proofloop", s.Env)
		}
		return getenv(s.Env), nil
	}
	name := s.File
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(getenv("HOME"), rest)
	}
	if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSecretBytes) {
		return "", fault.BadInput("the set-up secret %s must be a file of at most %d MiB", s.File, maxSecretBytes>>20)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return "", fault.BadInput("read the set-up secret %s: %w", s.File, err)
	}
	return string(content), nil
}

// secrets also keeps their files out of the tree, in which they would be stored.
func (b *builder) secrets(ctx context.Context) (secrets []Secret, err error) {
	for i, written := range b.Contract.Sandbox.Secrets {
		secret := Secret{Env: written.Env, File: written.File, At: cmp.Or(written.At, written.File)}
		if secret.File != "" {
			onHost := realPath(b.Contract.HostPath(secret.File))
			if b.private = append(b.private, onHost); !strings.HasPrefix(secret.File, "~/") {
				secret.File = onHost
			}
			if written.At == "" && strings.HasPrefix(path.Clean(written.File), "../") {
				secret.At = path.Base(written.File)
			}
			if rel, inside := b.Repo.Rel(onHost); inside && b.Repo.Tracks(ctx, rel) {
				b.withhold = append(b.withhold, rel)
			} else if inside {
				b.skip = append(b.skip, rel)
			}
		}
		if _, err := secret.Read(b.Getenv); err != nil && b.Fleet == nil {
			return nil, b.Contract.Errorf(fmt.Sprintf("sandbox.setup_secrets[%d]", i), "%w", err)
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}
