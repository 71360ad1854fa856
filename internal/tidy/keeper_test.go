package tidy

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/workspace"
	"github.com/proofloop/proofloop/sandbox"
)

type engine struct {
	sandbox.Backend
	has, removed []string
}

func (e *engine) List(context.Context, map[string]string) (listed []sandbox.Listed, _ error) {
	for _, id := range e.has {
		listed = append(listed, sandbox.Listed{ID: id, Labels: map[string]string{workspace.RunLabel: "unknown"}})
	}
	return listed, nil
}

func (e *engine) Remove(_ context.Context, id string) error {
	e.removed = append(e.removed, id)
	return nil
}

func TestASandboxOnItsWayOutIsNoOrphan(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	e := &engine{}
	keeper := Keeper{Yard: Yard{Home: home.Home(t.TempDir()), Store: s, Backend: e}}
	round := func(has ...string) []string {
		e.has, e.removed = has, nil
		told, err := keeper.Round(t.Context())
		require.NoError(t, err)
		require.Len(t, told, len(e.removed))
		return e.removed
	}
	assert.Equal(t, []string{"left by the last worker"}, round("left by the last worker"))
	assert.Empty(t, round())
	assert.Empty(t, round("closing", "forsaken"))
	assert.Equal(t, []string{"forsaken"}, round("forsaken", "new"))
}
