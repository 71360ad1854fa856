package e2e

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/modeltest"
)

// rig is what a story has, for a test that needs more than a script can say: some files, of which repo/ is a git
// repository, a home, and a model.
type rig struct {
	testing.TB
	dir, home string
	env       []string
}

func newRig(t testing.TB, files string, model http.Handler) *rig {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	r := &rig{TB: t, dir: dir, home: filepath.Join(dir, "state")}
	r.env = slices.Concat(kept, []string{home.Env + "=" + r.home, "HOME=" + dir, "ANTHROPIC_API_KEY=" + modeltest.Key, "ANTHROPIC_BASE_URL=" + server.URL})
	t.Cleanup(func() { tidy(r.home) })
	for _, file := range txtar.Parse([]byte(files)).Files {
		path := filepath.Join(dir, file.Name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, file.Data, 0o600))
	}
	r.must("sh", "-c", "cd repo && git init -q -b main && git add -A && git commit -qm base")
	return r
}

func (r *rig) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// must gives the stdout of a command that succeeds.
func (r *rig) must(program string, args ...string) []byte {
	r.Helper()
	var stderr bytes.Buffer
	cmd := r.command(program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(r, err, "%s %v\n%s", program, args, &stderr)
	return stdout
}
