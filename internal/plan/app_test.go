package plan

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/repo"
)

func TestATrialBootsOnlyWhatItsTaskDeclaresAndKeepsNoRecipe(t *testing.T) {
	b := &builder{Request: Request{Contract: &contract.Contract{}}, contractDir: "."}
	assert.Nil(t, b.trialApp())
	b.Contract.App = &contract.App{Start: "serve"}
	a := b.trialApp()
	require.Equal(t, []app.Recipe{{Dir: ".", Start: "serve"}}, a.Ways)
	// With no store, either would panic if it went near one.
	assert.Zero(t, app.Load(t.Context(), nil, a.Record))
	assert.False(t, app.Saved{}.Save(t.Context(), nil, a.Record, nil))
}

func TestAContractWithNoStartCompletesEachGuess(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "Procfile"), []byte("\ufeffweb: serve\r\nrelease: migrate\r\n"), 0o600))
	a := &App{Stated: app.Recipe{Dir: ".", Health: "/up", Seed: "seed"}}
	ways, _ := a.WaysIn((&repo.Repo{Root: root}).Only([]string{"Procfile"}))
	assert.Equal(t, []app.Recipe{{Dir: ".", From: "Procfile", Seed: "seed", Start: "serve", Health: "/up"}}, ways)
}
