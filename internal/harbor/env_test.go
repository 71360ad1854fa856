package harbor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/fault"
)

func TestResolveFillsInWholeValues(t *testing.T) {
	lookup := func(name string) (string, bool) {
		value, set := map[string]string{"SET": "${EMPTY}", "EMPTY": ""}[name]
		return value, set
	}
	got, err := Env{"A": "${SET}", "B": "${EMPTY:-x}", "C": "${UNSET:-x}", "D": "${UNSET:-}", "E": "a ${SET}", "F": "$SET"}.Resolve(lookup)
	require.NoError(t, err)
	assert.Equal(t, []string{"A=${EMPTY}", "B=", "C=x", "D=", "E=a ${SET}", "F=$SET"}, got)

	_, err = Env{"A": "${KEY}", "B": "${KEY}"}.Resolve(lookup)
	require.EqualError(t, err, "the task needs a value for KEY")
	assert.True(t, fault.IsBadInput(err))
}

func TestVariablesAreAllThatATaskAsksOfTheHost(t *testing.T) {
	task := load(t, files{FileName: `environment.env = {A = "${BOTH:-x}", B = "${OPTIONAL:-}", C = "plain"}
verifier = {env = {A = "${BOTH}"}, environment.env = {A = "${JUDGE}"}}
solution.env = {A = "${SOLVER}"}`})
	want := []Variable{{"BOTH", true}, {"JUDGE", true}, {"OPTIONAL", false}}
	assert.Equal(t, want, task.Variables(false))
	assert.Equal(t, append(want, Variable{"SOLVER", true}), task.Variables(true))
}
