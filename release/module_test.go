// Package release tests that `go install` can take this tree. The tests are not beside main.go,
// where they would wait for Temporal's server to be linked.
package release

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	"golang.org/x/mod/zip"
)

const root = ".."

func TestGoModHasNothingThatGoInstallRefuses(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(root, "go.mod"))
	require.NoError(t, err)
	module, err := modfile.Parse("go.mod", text, nil)
	require.NoError(t, err)
	assert.Empty(t, module.Replace, "replace directives")
	assert.Empty(t, module.Exclude, "exclude directives")
}

// One fixture with a colon in its name, or two that differ only in case, and no version can be installed.
func TestTheTreeIsAValidModuleZip(t *testing.T) {
	checked, err := zip.CheckFiles(sourceFiles(t))
	require.NoError(t, err)
	assert.Contains(t, checked.Valid, "main.go")
	// Links and nested modules are dropped in silence, even if the binary embeds them.
	for _, omitted := range checked.Omitted {
		assert.True(t, strings.HasPrefix(omitted.Path, "examples/") || strings.Contains(omitted.Path, "/testdata/"), "left out: %v", omitted)
	}
}

func sourceFiles(t *testing.T) (files []zip.File) {
	notSource := []string{".git", "bin", "dist", "sandbox/prebuilt"}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			files = append(files, sourceFile(name))
		case slices.Contains(notSource, name):
			return fs.SkipDir
		}
		return nil
	}))
	return files
}

type sourceFile string

func (f sourceFile) Path() string                 { return string(f) }
func (f sourceFile) Lstat() (fs.FileInfo, error)  { return os.Lstat(filepath.Join(root, f.Path())) }
func (f sourceFile) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(root, f.Path())) }
