package harbor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStepIsLaidOverItsTask(t *testing.T) {
	task := load(t, files{
		FileName: `multi_step_reward_strategy = "final"
artifacts = ["/all"]
agent = {timeout_sec = 60, user = "ann"}
verifier = {timeout_sec = 20, env = {A = "task", B = "task"}}

[[steps]]
name = "first"
min_reward = 0.5

[[steps]]
name = "second"
min_reward = {style = 1}
artifacts = ["/own"]
agent = {timeout_sec = 5, network_mode = "no-network"}
verifier = {timeout_sec = 7, user = 0, env = {B = "step"}}
healthcheck = {command = "true"}
`,
		"instruction.md": absent, "tests/shared.py": "", "solution/solve.sh": "task",
		"steps/first/instruction.md":  "One.",
		"steps/second/instruction.md": "Two.", "steps/second/tests/test.sh": "step", "steps/second/solution/solve.sh": "step",
		"steps/second/workdir/setup.sh": script,
	})
	require.Len(t, task.Steps, 2)
	assert.True(t, task.Final)
	first, second := task.Steps[0], task.Steps[1]

	assert.Equal(t, Step{
		Name: "first", Instruction: "One.", Tests: first.Tests, Solution: first.Solution,
		Artifacts: []Artifact{{Source: "/all"}}, MinReward: map[string]float64{"reward": 0.5},
		Agent:    Phase{User: "ann", Timeout: time.Minute, Network: open},
		Verifier: Phase{Timeout: 10 * time.Minute, Env: Env{"A": "task", "B": "task"}, Network: open},
	}, first)
	assert.Equal(t, "task", string(task.files(first.Solution).Find("solve.sh").Content))

	assert.Equal(t, Phase{User: "ann", Timeout: 5 * time.Second}, second.Agent)
	assert.Equal(t, Phase{User: "0", Timeout: 7 * time.Second, Env: Env{"A": "task", "B": "step"}, Network: open}, second.Verifier)
	assert.Equal(t, []Artifact{{Source: "/all"}, {Source: "/own"}}, second.Artifacts)
	assert.Equal(t, map[string]float64{"style": 1}, second.MinReward)
	assert.Equal(t, "true", second.Health.Command)
	assert.True(t, second.Setup)
	assert.Equal(t, []string{"setup.sh"}, task.files(second.Upload).Paths())
	assert.Equal(t, []string{"shared.py", "test.sh"}, task.files(second.Tests).Paths())
	assert.Equal(t, "step", string(task.files(second.Tests).Find("test.sh").Content))
	assert.Equal(t, "step", string(task.files(second.Solution).Find("solve.sh").Content))
}

func TestASeparateVerifiersImage(t *testing.T) {
	const separate = "verifier.environment_mode = 'separate'\n"
	t.Run("its own holds the tests", func(t *testing.T) {
		step := load(t, files{FileName: "environment.allow_internet = false\nverifier.environment.docker_image = 'judge'", "tests/test.sh": absent}).Steps[0]
		assert.Equal(t, &Environment{Image: "judge", Network: open}, step.Separate)
		assert.Equal(t, open, step.Verifier.Network, "its network is not the task's")
		assert.Empty(t, step.Tests)
	})
	t.Run("one built from the tests holds them", func(t *testing.T) {
		task := load(t, files{FileName: separate + "environment.docker_image = 'debian'", "tests/Dockerfile": "FROM judge"})
		assert.Equal(t, []string{"Dockerfile", "test.sh"}, task.files(task.Steps[0].Separate.Build.Context).Paths())
		assert.Empty(t, task.Steps[0].Tests)
	})
	t.Run("the task's is given them", func(t *testing.T) {
		task := load(t, files{FileName: separate + "environment.cpus = 2"})
		assert.Equal(t, &task.Environment, task.Steps[0].Separate)
		assert.NotEmpty(t, task.Steps[0].Tests)
	})
	t.Run("a step may go back to sharing", func(t *testing.T) {
		task := load(t, files{FileName: separate + "[[steps]]\nname = 'a'\nverifier.environment_mode = 'shared'", "steps/a/instruction.md": "A."})
		assert.Nil(t, task.Steps[0].Separate)
	})
}
