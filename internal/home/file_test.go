package home

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestAFileIsReadBackUnlessItIsBrokenOrOfALaterFormat(t *testing.T) {
	type file struct{ Version, Count int }
	path, got := filepath.Join(t.TempDir(), "folder", "file.json"), file{1, 7}
	require.NoError(t, Load(path, 1, &got))
	assert.Equal(t, file{1, 7}, got, "there is none")

	require.NoError(t, Save(path, file{1, 8}))
	require.NoError(t, Load(path, 1, &got))
	assert.Equal(t, file{1, 8}, got)

	require.NoError(t, Save(path, map[string]any{"version": 2, "count": "eight"}))
	err := Load(path, 1, &got)
	require.ErrorContains(t, err, "(format 2): upgrade")
	assert.True(t, fault.IsPermanent(err))

	require.NoError(t, os.WriteFile(path, []byte("{"), 0o600))
	assert.ErrorContains(t, Load(path, 1, &got), "read "+path)
}
