package draft

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/app"
	"github.com/proofloop/proofloop/internal/contract"
)

func TestARecipeIsReadBackAsItWasWritten(t *testing.T) {
	const command = "serve: \"a\" # b\nladder: [{agent: codex}]\u2028notify: x"
	recipe := app.Recipe{
		Dir: "my app", Install: command, Seed: command, Start: command, Login: command,
		Port: 81, Health: "/up?a=1", Status: 401, Env: []string{"A", "NULL"}, Timeout: 90 * time.Second,
	}
	readBack := func(d Draft) *contract.Contract {
		name := filepath.Join(t.TempDir(), contract.FileName)
		require.NoError(t, os.WriteFile(name, d.YAML(), 0o600))
		c, err := contract.Read(name)
		require.NoError(t, err)
		assert.Empty(t, c.Ladder)
		return c
	}
	assert.Equal(t, &contract.App{
		Dir: "my app", Install: command, Seed: command, Start: command, Login: command,
		Port: 81, Health: "/up?a=1", Status: 401, Env: []string{"A", "NULL"}, Timeout: contract.Duration(90 * time.Second),
	}, readBack(Draft{}.WithApp(&recipe, nil)).App)
	assert.Nil(t, readBack(Draft{}.WithApp(nil, []app.Recipe{recipe})).App, "a guess is only a comment")
}
