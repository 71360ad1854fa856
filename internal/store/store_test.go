package store

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestTheLatestWriterWinsInWhateverOrderTheyCome(t *testing.T) {
	s, err := Open(t.TempDir())
	require.NoError(t, err)
	var writers sync.WaitGroup
	for n := range 40 {
		writers.Go(func() {
			_ = s.Advance(t.Context(), "runs/r/status.json", Fence{n / 10, n % 10}, map[string]int{"by": n})
		})
	}
	writers.Wait()
	require.ErrorIs(t, s.Advance(t.Context(), "runs/r/status.json", Fence{2, 99}, map[string]int{"by": -1}), ErrFenced)
	var record struct{ By int }
	require.NoError(t, s.Load(t.Context(), "runs/r/status.json", &record))
	assert.Equal(t, 39, record.By)
	items, err := s.Items(t.Context())
	require.NoError(t, err)
	assert.Len(t, items, 1, "a refused write leaves nothing")
}

func TestAStoreOfALaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, formatRecord), []byte(`{"version": 2}`), 0o600))
	_, err := Open(dir)
	require.ErrorContains(t, err, "later proofloop (format 2)")
}

func TestABlobThatIsPutAgainIsNotRemovedOnAnOldListing(t *testing.T) {
	dir := t.TempDir()
	s, err := Open(dir)
	require.NoError(t, err)
	digest, err := s.Put(t.Context(), []byte("base"))
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(filepath.Join(dir, digest.Name()), time.Time{}, time.Now().Add(-2*Fresh)))
	items, err := s.Items(t.Context())
	require.NoError(t, err)
	_, err = s.Put(t.Context(), []byte("base"))
	require.NoError(t, err)
	require.NoError(t, s.Remove(t.Context(), items[0]))
	_, err = s.Get(t.Context(), digest)
	require.NoError(t, err)
}

func TestEachTenantListsOnlyItsOwnPart(t *testing.T) {
	address, stores := "file://"+t.TempDir(), map[string]*Store{}
	for _, tenant := range []string{"", "acme", "acme2"} {
		s, err := OpenURL(t.Context(), address, tenant)
		require.NoError(t, err)
		require.NoError(t, s.Save(t.Context(), "runs/of-"+tenant+"/status.json", 1))
		stores[tenant] = s
	}
	for tenant, s := range stores {
		items, err := s.Items(t.Context())
		require.NoError(t, err)
		require.Len(t, items, 1)
		assert.Equal(t, "runs/of-"+tenant+"/status.json", items[0].Name)
	}
}

func TestAnAddressThatIsNoStore(t *testing.T) {
	for _, address := range []string{"bucket", "/a/folder", "gs://bucket", "s3://", "s3://key:secret@bucket", "s3://bucket/folder", "file://folder", "%"} {
		_, err := OpenURL(t.Context(), address, "")
		assert.True(t, fault.IsBadInput(err), address)
		assert.NotContains(t, err.Error(), "secret")
	}
}
