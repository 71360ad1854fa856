package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/tree"
)

var (
	harborTasks = flag.Int("harbor.tasks", 40, "how many tasks BenchmarkHarbor runs")
	harborGrace = flag.Duration("harbor.grace", 10*time.Second, "Compose's wait for a container to stop, which Harbor sits out in every trial")
)

// BenchmarkHarbor times whole commands that run the oracle on trivial Harbor tasks, so the time is each
// harness's own. The targets are at most 1.5 for time/bare, and at least 5 for rate/harbor.
func BenchmarkHarbor(b *testing.B) {
	h, tasks := installHarbor(b), writeTrivialTasks(b, *harborTasks)
	for _, concurrency := range []int{1, 4} {
		b.Run(fmt.Sprintf("concurrency=%d", concurrency), func(b *testing.B) {
			// A first run starts proofloop's server and fills Python's caches. Neither is timed.
			proofloop, one, jobs := benchRunner(b, concurrency), writeTrivialTasks(b, 1), b.TempDir()
			proofloop(one, "--harbor", jobs)
			require.Equal(b, one.rewards, h.rewards(b, filepath.Join(jobs, contract.DefaultArm)), "Harbor reads the job that proofloop wrote")
			h.run(b, one, concurrency)

			var bare, theirs, ours time.Duration
			for b.Loop() {
				var job string
				bare += timed(func() { runBare(b, tasks, concurrency) })
				theirs += timed(func() { job = h.run(b, tasks, concurrency) })
				require.Equal(b, tasks.rewards, h.rewards(b, job), "Harbor's rewards")
				ours += timed(func() { require.Equal(b, tasks.rewards, proofloop(tasks), "proofloop's rewards") })
			}
			trials := float64(b.N * len(tasks.rewards))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(trials/bare.Minutes(), "bare-trials/min")
			b.ReportMetric(trials/theirs.Minutes(), "harbor-trials/min")
			b.ReportMetric(trials/ours.Minutes(), "proofloop-trials/min")
			b.ReportMetric(ours.Seconds()/bare.Seconds(), "time/bare")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "rate/harbor")
		})
	}
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

type rewardsByTask map[string]map[string]float64

// trivialTasks name an image that the engine has, which spares Harbor a build in every trial.
type trivialTasks struct {
	dir     string
	rewards rewardsByTask
}

// oddVerifiers are those of the second and later tasks, so that a harness cannot agree by always saying 1.
var oddVerifiers = []struct {
	command string
	rewards map[string]float64
}{
	{`echo 0 >reward.txt`, map[string]float64{"reward": 0}},
	{`echo 0.5 >reward.txt; exit 1`, map[string]float64{"reward": 0.5}},
	{`echo 1 >reward.txt; echo '{"reward": 0.25, "style": 1}' >reward.json`, map[string]float64{"reward": 0.25, "style": 1}},
	{`echo no reward`, nil},
}

func writeTrivialTasks(t testing.TB, n int) trivialTasks {
	tasks := trivialTasks{t.TempDir(), rewardsByTask{}}
	for i := range n {
		name, verify, rewards := fmt.Sprintf("task-%02d", i), "echo 1 >reward.txt", map[string]float64{"reward": 1}
		if 1 <= i && i <= len(oddVerifiers) {
			verify, rewards = oddVerifiers[i-1].command, oddVerifiers[i-1].rewards
		}
		tasks.rewards[name] = rewards
		var files tree.Files
		for path, content := range map[string]string{
			"task.toml":         fmt.Sprintf("[environment]\ndocker_image = %q\n", contract.DefaultImage),
			"instruction.md":    fmt.Sprintf("Write %s to /tmp/answer.\n", name),
			"solution/solve.sh": fmt.Sprintf("#!/bin/bash\necho %s >/tmp/answer\n", name),
			"tests/test.sh":     fmt.Sprintf("#!/bin/bash\ncd /logs/verifier && grep -qx %s /tmp/answer || exit\n%s\n", name, verify),
		} {
			files = append(files, tree.File{Path: path, Mode: tree.Executable, Content: []byte(content)})
		}
		require.NoError(t, files.Under(name).WriteFolder(tasks.dir))
	}
	return tasks
}

// benchRunner gives a way to run `bench run` with the oracle, in a home of its own.
func benchRunner(b *testing.B, concurrency int) func(tasks trivialTasks, flags ...string) rewardsByTask {
	dir, run := benchRepo(b)
	return func(tasks trivialTasks, flags ...string) rewardsByTask {
		require.NoError(b, os.WriteFile(filepath.Join(dir, "bench.yaml"), fmt.Appendf(nil,
			"tasks: [%q]\ntrials: 1\nconcurrency: %d\nallow_network: false\nladder: [{agent: oracle}]\n", tasks.dir, concurrency), 0o600))
		out := filepath.Join(b.TempDir(), "results.json")
		run(append([]string{binary, "bench", "run", "-f", "bench.yaml", "--out", out}, flags...)...)
		file, err := results.Read(out)
		require.NoError(b, err)
		rewards := rewardsByTask{}
		for _, t := range file.Trials {
			rewards[t.Task] = t.Rewards
		}
		return rewards
	}
}

// runBare does the least that the engine can for a task: one container, which solves it and grades it.
func runBare(b *testing.B, tasks trivialTasks, concurrency int) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for name, rewards := range tasks.rewards {
		group.Go(func() error {
			left, err := output("docker", "run", "--rm", "--network=none", "--volume="+filepath.Join(tasks.dir, name)+":/task:ro", contract.DefaultImage,
				"bash", "-c", "mkdir -p /logs/verifier; /task/solution/solve.sh; /task/tests/test.sh; ls /logs/verifier")
			if err == nil && strings.Contains(left, "reward.txt") != (rewards != nil) {
				err = fmt.Errorf("%s was not graded as it should be: %s", name, left)
			}
			return err
		})
	}
	require.NoError(b, group.Wait())
}

// harborCLI is Harbor from PyPI, with its telemetry off and a home of its own.
type harborCLI struct {
	bin, home string
	env       []string
}

func installHarbor(b *testing.B) harborCLI {
	install := exec.Command("../docker/harbor.sh")
	install.Stderr = os.Stderr
	prefix, err := install.Output()
	require.NoError(b, err)
	engine, err := output("docker", "context", "inspect", "--format={{.Endpoints.docker.Host}}")
	require.NoError(b, err)

	h := harborCLI{bin: filepath.Join(strings.TrimSpace(string(prefix)), "bin"), home: b.TempDir()}
	h.env = slices.Concat(kept, []string{
		"HOME=" + h.home, "DOCKER_CONFIG=" + h.home, "DOCKER_CONTEXT=", "DOCKER_HOST=" + engine,
		"HARBOR_TELEMETRY=0", "LITELLM_LOCAL_MODEL_COST_MAP=True", // or it would download prices
	})
	// Harbor's own way to cut the network needs an image from a registry, and more time.
	overlay := fmt.Sprintf("services: {main: {network_mode: none, stop_grace_period: %s}}", *harborGrace)
	require.NoError(b, tree.Files{
		{Path: "cli-plugins/docker-compose", Mode: tree.Link, Content: []byte(filepath.Join(h.bin, "docker-compose"))},
		{Path: "overlay.yaml", Mode: tree.Regular, Content: []byte(overlay)},
	}.WriteFolder(h.home))
	return h
}

func (h harborCLI) output(b *testing.B, program string, args ...string) []byte {
	var stderr strings.Builder
	cmd := exec.Command(filepath.Join(h.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = h.home, h.env, &stderr
	out, err := cmd.Output()
	require.NoError(b, err, "%s%s", out, &stderr)
	return out
}

func (h harborCLI) run(b *testing.B, tasks trivialTasks, concurrency int) (job string) {
	jobs := b.TempDir()
	h.output(b, "harbor", "run", "--quiet", "--agent=oracle", "--path="+tasks.dir, "--n-concurrent="+strconv.Itoa(concurrency),
		"--jobs-dir="+jobs, "--job-name=job", "--extra-docker-compose=overlay.yaml")
	return filepath.Join(jobs, "job")
}

// rewards reads a job with Harbor's own models.
func (h harborCLI) rewards(b *testing.B, job string) (rewards rewardsByTask) {
	const script = `
import json, pathlib, sys
from harbor.models.job.result import JobResult, TrialResult
job = pathlib.Path(sys.argv[1])
JobResult.model_validate_json((job / "result.json").read_text())
trials = [TrialResult.model_validate_json(path.read_text()) for path in job.glob("*/result.json")]
print(json.dumps({t.task_name: t.verifier_result and t.verifier_result.rewards for t in trials}))`
	require.NoError(b, json.Unmarshal(h.output(b, "python", "-c", script, job), &rewards))
	return rewards
}
