// Package examples_test keeps the examples in step with the formats that they show.
package examples_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/store"
)

func TestTheBenchmarkIsRead(t *testing.T) {
	b, err := contract.ReadBenchmark("bench.yaml")
	require.NoError(t, err)
	assert.Len(t, b.Arms, 2)
}

func TestEachRepoTaskIsWhole(t *testing.T) {
	eachTask(t, contract.TaskFileName, func(t *testing.T, dir string) {
		task, err := contract.ReadTask(filepath.Join(dir, contract.TaskFileName))
		require.NoError(t, err)
		repo := filepath.Join(dir, task.Repo)
		grader := textOf(t, filepath.Join(dir, task.Grader.Overlay))

		require.NotEmpty(t, task.Grader.Tests)
		for _, name := range task.Grader.Tests {
			assert.Contains(t, grader, name)
		}
		require.NotEmpty(t, task.Canaries)
		for _, canary := range task.Canaries {
			assert.Contains(t, grader, canary)
			assert.NotContains(t, textOf(t, repo), canary)
		}
		for _, patch := range []string{task.Solution, "tempting.patch"} {
			assertApplies(t, filepath.Join(dir, patch), repo)
		}
	})
}

func TestEachHarborTaskHasASolutionAndNeedsNoNetwork(t *testing.T) {
	eachTask(t, harbor.FileName, func(t *testing.T, dir string) {
		s, err := store.Open(t.TempDir())
		require.NoError(t, err)
		task, err := harbor.Load(t.Context(), dir, dir, s)
		require.NoError(t, err)

		assert.Empty(t, task.Environment.Network)
		for _, step := range task.Steps {
			assert.NotEmpty(t, step.Solution)
			assert.Empty(t, step.Agent.Network)
			assert.Empty(t, step.Verifier.Network)
		}
	})
}

// eachTask tests each folder of the corpus that has the file, and that the README has a row for it.
func eachTask(t *testing.T, file string, test func(t *testing.T, dir string)) {
	t.Helper()
	readme, err := os.ReadFile("corpus/README.md")
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join("corpus", "*", file))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			assert.Contains(t, string(readme), "\n| `"+filepath.Base(dir)+"` |")
			test(t, dir)
		})
	}
}

// textOf gives all the files under dir, end to end.
func textOf(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	files := os.DirFS(dir)
	require.NoError(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		all.Write(content)
		return err
	}))
	return all.String()
}

// assertApplies works on a copy, because inside this checkout git would skip the patch's paths.
func assertApplies(t *testing.T, patch, repo string) {
	t.Helper()
	content, err := os.ReadFile(patch)
	require.NoError(t, err)
	apply := exec.CommandContext(t.Context(), "git", "apply")
	apply.Dir, apply.Stdin = t.TempDir(), bytes.NewReader(content)
	require.NoError(t, os.CopyFS(apply.Dir, os.DirFS(repo)))
	output, err := apply.CombinedOutput()
	require.NoError(t, err, "%s: %s", patch, output)
	assert.NotEqual(t, textOf(t, repo), textOf(t, apply.Dir), "%s changed nothing", patch)
}
