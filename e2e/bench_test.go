package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/home"
)

// BenchmarkRepair times the whole command for a one-attempt repair on a warm snapshot. Its agent
// and checks do next to nothing, so the time is proofloop's own.
func BenchmarkRepair(b *testing.B) {
	const agent = "ladder: [{agent: command, run: touch fixed}]\n"
	for _, c := range []struct{ name, checks string }{
		{"visible", "checks: {visible: [{run: test -e fixed}], suite: false}"},
		{"visible+suite+hidden", "checks: {visible: [{run: test -e fixed}], suite: test -d ., hidden: [{run: test -f fixed}]}"},
	} {
		b.Run(c.name, func(b *testing.B) {
			repo, state := b.TempDir(), b.TempDir()
			b.Cleanup(func() { tidy(state) })
			run := func(command ...string) {
				cmd := exec.Command(command[0], command[1:]...)
				cmd.Dir, cmd.Env = repo, append([]string{home.Env + "=" + state}, kept...)
				out, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s: %s", strings.Join(command, " "), out)
			}
			require.NoError(b, os.CopyFS(repo, os.DirFS("../examples/demo/project")))
			require.NoError(b, os.WriteFile(filepath.Join(repo, "proofloop.yaml"), []byte(agent+c.checks), 0o600))
			run("sh", "-c", "git init -q && git add -A && git commit -qm base")
			run(binary, "repair")
			for b.Loop() {
				run(binary, "repair")
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/repair")
		})
	}
}
