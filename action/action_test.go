// Package action tests how action.yml is wired to its scripts. e2e/testdata/action.txtar runs them.
package action

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInputsReachTheScriptsOnlyAsVariables(t *testing.T) {
	var action struct {
		Inputs map[string]any
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	text, err := os.ReadFile("../action.yml")
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &action))

	var passed []string
	for _, step := range action.Runs.Steps {
		assert.NotContains(t, step.Run, "${{")
		for variable, value := range step.Env {
			if name, isInput := strings.CutPrefix(variable, "INPUT_"); isInput {
				input := strings.ToLower(strings.ReplaceAll(name, "_", "-"))
				assert.Contains(t, action.Inputs, input)
				assert.Equal(t, "${{ inputs."+input+" }}", value)
				passed = append(passed, variable)
			}
		}
	}
	require.NotEmpty(t, passed)
	assert.ElementsMatch(t, passed, inputsOfScripts(t))
}

func inputsOfScripts(t *testing.T) []string {
	scripts, err := filepath.Glob("*.sh")
	require.NoError(t, err)
	variable, read := regexp.MustCompile(`\bINPUT_\w+`), map[string]bool{}
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		require.NoError(t, err)
		for _, name := range variable.FindAllString(string(text), -1) {
			read[name] = true
		}
	}
	return slices.Collect(maps.Keys(read))
}
