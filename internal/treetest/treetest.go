// Package treetest makes trees for tests.
package treetest

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

// Tree is the text of files, by path.
type Tree map[string]string

// Paths lists the files in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Text is empty for a file that is not there.
func (t Tree) Text(name string) string { return t[name] }

// Files are the tree as a change.
func (t Tree) Files() (files tree.Files) {
	for _, name := range t.Paths() {
		files = append(files, tree.File{Path: name, Mode: tree.Regular, Content: []byte(t[name])})
	}
	return files
}

// Listing is the tree as a base, by way of a store.
func (t Tree) Listing(test *testing.T) tree.Listing {
	s, err := store.Open(test.TempDir())
	require.NoError(test, err)
	b, err := tree.NewBuilder()
	require.NoError(test, err)
	defer b.Close()
	for name, text := range t {
		require.NoError(test, b.Add(name, tree.Regular, tree.Editable, int64(len(text)), strings.NewReader(text)))
	}
	base, err := b.Save(test.Context(), s, nil)
	require.NoError(test, err)
	source, err := tree.Open(test.Context(), s, base)
	require.NoError(test, err)
	listing, err := source.Listing(test.Context())
	require.NoError(test, err)
	return listing
}

// Each runs a subtest for each archive in testdata. Its file "want" is no part of the tree, and is given as lines.
func Each(t *testing.T, test func(t *testing.T, files Tree, want []string)) {
	names, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			require.NoError(t, err)
			files := Tree{}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			require.Contains(t, files, "want")
			want := strings.FieldsFunc(files["want"], func(r rune) bool { return r == '\n' })
			delete(files, "want")
			test(t, files, want)
		})
	}
}
