package repo

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const someHistory = `save() { git add -A; git commit -q --allow-empty -m a; }
	echo 1 >M; echo 2 >R100; save; echo 3 >M; echo 4 >R100; save; save; git mv M 'new
name'; save; echo 5 >M; save; echo 6 >M; save`

func TestEditsFollowAMove(t *testing.T) {
	f := newFixture(t, someHistory)
	edits, err := f.Edits(t.Context(), 10)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"M"}, nil, nil, nil, {"new\nname", "R100"}, nil}, edits)
	edits, err = f.Edits(t.Context(), 1)
	require.NoError(t, err)
	assert.Len(t, edits, 1)
}

func TestEditsFetchNothingIntoAPartialClone(t *testing.T) {
	f := newFixture(t, someHistory+`; git config uploadpack.allowFilter true
		git clone -q --filter=blob:none "file://$PWD" blobless; git clone -q --filter=tree:0 "file://$PWD" treeless`)
	const state = "find blobless treeless -type f -exec cksum {} + | sort"
	before := f.sh(state)
	for name, known := range map[string]bool{"blobless": true, "treeless": false} {
		clone, err := Open(t.Context(), filepath.Join(f.Root, name))
		require.NoError(t, err)
		_, err = clone.Edits(t.Context(), 10)
		assert.Equal(t, known, err == nil, "%s: %v", name, err)
	}
	assert.Equal(t, before, f.sh(state))
}

func TestOwnListsOnlyRegularFiles(t *testing.T) {
	f := newFixture(t, `mkdir dir; touch kept gone pipe dir/a; ln -s kept link; git add -A; rm -r gone pipe dir; mkfifo pipe
		touch dir new ignored; echo ignored >.git/info/exclude; git init -q nested; touch nested/a`)
	own, err := f.Own(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"dir", "kept", "new"}, own.Paths())
}
