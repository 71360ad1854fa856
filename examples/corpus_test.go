// Package examples_test keeps the examples in step with the formats that they show.
package examples_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
)

func TestTheBenchmarkIsRead(t *testing.T) {
	b, err := contract.ReadBenchmark("bench.yaml")
	require.NoError(t, err)
	assert.Len(t, b.Arms, 2)
}

func TestEachRepoTaskIsWhole(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("corpus", "*", contract.TaskFileName))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			task, err := contract.ReadTask(path)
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
	apply.Dir, apply.Stdin = t.TempDir(), strings.NewReader(string(content))
	require.NoError(t, os.CopyFS(apply.Dir, os.DirFS(repo)))
	output, err := apply.CombinedOutput()
	require.NoError(t, err, "%s: %s", patch, output)
	assert.NotEqual(t, textOf(t, repo), textOf(t, apply.Dir), "%s changed nothing", patch)
}
