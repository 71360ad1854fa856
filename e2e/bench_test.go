package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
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
			repo, run := benchRepo(b)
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

// BenchmarkGates times the whole of `verify` on a suite of 10 s, against the runs of the suite that it must
// make: on the base and on the change; and for a change that adds a test, also with that test on each.
func BenchmarkGates(b *testing.B) {
	const suite = "import time\n\nimport pytest\n\nfrom sums import double\n\n\n" +
		"@pytest.mark.parametrize('n', range(200))\ndef test_double(n):\n    time.sleep(0.0485)\n    assert double(n) == 2 * n\n"
	for _, c := range []struct {
		name, change string
		runs         float64
	}{
		{"code", "echo 'def half(n): return n / 2' >>sums.py", 2},
		{"code+test", "echo 'def half(n): return n / 2' >>sums.py; echo 'def test_half(): assert __import__(\"sums\").half(8) == 4' >>test_it.py", 4},
	} {
		b.Run(c.name, func(b *testing.B) {
			repo, run := benchRepo(b)
			require.NoError(b, os.WriteFile(filepath.Join(repo, "test_it.py"), []byte(suite), 0o600))
			run("sh", "-c", "echo 'def double(n): return n + n' >sums.py && git init -q && git add -A && git commit -qm base && "+c.change)
			run(binary, "verify")
			// The suite's own time is taken inside a bare container, so that starting one counts against the gates.
			bare, err := output("docker", "run", "--rm", "--network=none", "--volume="+repo+":/tree:ro", contract.DefaultImage,
				"bash", "-c", "cp -r /tree /copy && cd /copy && TIMEFORMAT=%R && time python3 -m pytest -q >/dev/null")
			require.NoError(b, err)
			seconds, err := strconv.ParseFloat(bare, 64)
			require.NoError(b, err)
			for b.Loop() {
				b.StopTimer()
				run("sh", "-c", "date +%s%N >new-base && git add new-base && git commit -qm new-base") // so that no snapshot is reused
				b.StartTimer()
				run(binary, "verify")
			}
			each := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(seconds, "s/suite")
			b.ReportMetric(each, "s/verify")
			b.ReportMetric(100*(each/(c.runs*seconds)-1), "%added")
		})
	}
}

// benchRepo gives an empty folder, and a way to run commands in it with a home of its own.
func benchRepo(b *testing.B) (repo string, run func(command ...string)) {
	repo, state := b.TempDir(), b.TempDir()
	b.Cleanup(func() { tidy(state) })
	return repo, func(command ...string) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env = repo, append([]string{home.Env + "=" + state}, kept...)
		out, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s: %s", strings.Join(command, " "), out)
	}
}
