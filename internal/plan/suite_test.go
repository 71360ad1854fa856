package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/repo"
	"github.com/proofloop/proofloop/internal/tree"
)

func TestTheSuiteIsThatOfTheNearestProject(t *testing.T) {
	b := &builder{Request: Request{Repo: &repo.Repo{Root: t.TempDir()}}}
	manifest := tree.Manifest{}
	for name, content := range map[string]string{
		"go.mod":             "",
		"cmd/main.go":        "",
		"web/package.json":   "\ufeff" + `{"scripts": {"test": "jest"}}`,
		"bare/package.json":  `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`,
		"py/pyproject.toml":  "",
		"py/tests/test_a.py": "",
	} {
		path := filepath.Join(b.Repo.Root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		manifest[name] = tree.Entry{Mode: tree.Regular, Role: tree.Editable}
	}
	for dir, want := range map[string]string{"cmd": "go in .", "web": "npm in web", "bare": "go in .", "py/tests": "python3 in py"} {
		run, in := b.detectSuite(manifest, dir)
		assert.Equal(t, want, strings.Fields(run)[0]+" in "+in, dir)
	}
}
