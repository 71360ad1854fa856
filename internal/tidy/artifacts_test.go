package tidy

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
)

func TestOnlyWhatOldRunsAloneNeedIsPruned(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, err := store.Open(dir)
	require.NoError(t, err)
	names := map[string]string{}
	put := func(name string, needs ...store.Digest) store.Digest {
		digest, err := s.PutJSON(ctx, []any{name, needs})
		require.NoError(t, err)
		names[digest.Name()] = name
		return digest
	}
	save := func(id, of string, state run.State, needs ...store.Digest) {
		status := run.Begin(run.Submission{ID: id, Of: of, StartedAt: time.Now(), Plan: put("plan of "+id, append(needs, put("base of "+id))...)})
		status.State, names[run.TrajectoryRecord(id, 1)] = state, "transcript of "+id
		require.NoError(t, status.Save(ctx, s))
		require.NoError(t, s.Save(ctx, run.TrajectoryRecord(id, 1), "words"))
	}
	shared := put("shared")
	save("old", "", run.Ended, shared)
	save("old.1", "old", run.Ended)
	save("undelivered", "", run.Ended)
	save("paused", "", run.Paused, shared)
	save("paused.1", "paused", run.Ended)
	put("forgotten")
	long := time.Now().AddDate(0, -2, 0)
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, long, long) }))
	save("recent", "", run.Ended)
	put("being submitted")

	prune := func() (gone []string) {
		p, err := Plan(ctx, s, time.Now().AddDate(0, -1, 0), func(s *run.Status) bool { return s.ID == "undelivered" })
		require.NoError(t, err)
		require.NoError(t, p.Apply(ctx, s))
		for _, item := range p.Items {
			gone = append(gone, names[item.Name])
			assert.NoFileExists(t, filepath.Join(dir, item.Name))
		}
		return gone
	}
	assert.ElementsMatch(t, []string{"base of old", "transcript of old", "base of old.1", "transcript of old.1", "forgotten"}, prune())
	assert.Empty(t, prune())

	require.NoError(t, os.WriteFile(filepath.Join(dir, run.StatusRecord("paused")), []byte("{"), 0o600))
	_, err = Plan(ctx, s, time.Now(), func(*run.Status) bool { return false })
	assert.Error(t, err, "a run that cannot be read may need anything")
}
