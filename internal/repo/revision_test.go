package repo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestHasTree(t *testing.T) {
	f := newFixture(t, `echo 1 >a; git add a; git commit -qm one; git tag -am one v1; git commit -qm same --allow-empty
		echo 2 >a; git commit -qam two; git branch other; git commit -qm replaced --allow-empty; git replace HEAD v1^{commit}`)
	id := f.sh("git rev-parse v1^{tree}")
	for revision, want := range map[string]bool{"v1": true, "other~": true, "other": false, "HEAD": false} {
		commit, same, err := f.HasTree(t.Context(), revision, id)
		require.NoError(t, err)
		assert.Equal(t, want, same, revision)
		assert.Equal(t, f.sh("git rev-parse "+revision+"^{commit}"), commit)
	}
	for _, revision := range []string{"missing", "--all", "^v1", "v1..other", id, ""} {
		_, _, err := f.HasTree(t.Context(), revision, id)
		assert.True(t, fault.IsBadInput(err), "%q: %v", revision, err)
	}
}
