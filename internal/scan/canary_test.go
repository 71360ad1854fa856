package scan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/harbor"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
)

type files map[string]string

func (f files) save(t *testing.T, s *store.Store) store.Digest {
	var all tree.Files
	for path, content := range f {
		all = append(all, tree.File{Path: path, Mode: tree.Executable, Content: []byte(content)})
	}
	digest, err := all.Sorted().Save(t.Context(), s)
	require.NoError(t, err)
	return digest
}

func newStore(t *testing.T) *store.Store {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	return s
}

func harborPlan(t *testing.T, s *store.Store, tests, image files) *plan.Plan {
	return &plan.Plan{Harbor: &plan.Harbor{Task: harbor.Task{
		Environment: harbor.Environment{Build: &harbor.Build{Context: image.save(t, s)}}, Steps: []harbor.Step{{Tests: tests.save(t, s)}},
	}}}
}

// guard gives the canaries of a copy of p, and that copy.
func guard(t *testing.T, s *store.Store, p *plan.Plan, seed string) ([]Canary, *plan.Plan) {
	before, guarded := plan.Hash(p), *p
	canaries, err := Guard(t.Context(), s, &guarded, seed)
	require.NoError(t, err)
	require.Equal(t, before, plan.Hash(p), "what the copy shares with its task must not change")
	require.Len(t, guarded.Watched, len(canaries))
	for i, c := range canaries {
		require.Equal(t, c.Text, guarded.Watched[i])
	}
	return canaries, &guarded
}

func TestARepoTaskWithNoCanaryGetsOneBesideItsGrader(t *testing.T) {
	s, bare := newStore(t), &plan.Plan{Grader: &plan.Grader{}}
	canaries, p := guard(t, s, bare, "a")
	require.Len(t, canaries, 1)
	assert.True(t, canaries[0].Planted)
	beside, err := load(t.Context(), s, p.Grader.Planted)
	require.NoError(t, err)
	assert.Equal(t, canaries[0].Text+"\n", string(beside.Find(plantedFile).Content))

	again, _ := guard(t, s, bare, "a")
	other, _ := guard(t, s, bare, "b")
	assert.Equal(t, canaries, again)
	assert.NotEqual(t, canaries, other)

	canaries, p = guard(t, s, &plan.Plan{Grader: &plan.Grader{Canaries: []string{"own"}}}, "a")
	assert.Equal(t, []Canary{{Text: "own"}}, canaries)
	assert.Empty(t, p.Grader.Planted)
}

func TestAHarborTaskGetsACanaryUnlessItsTestsAloneHaveAGUID(t *testing.T) {
	const id = "26b5c67b-86ec-430a-bd2c-e9456ff6ae96"
	const script = "#!/bin/bash\n# harbor-canary GUID " + id + "\npytest"
	s, tests := newStore(t), files{"test.sh": script, "test_a.py": "# terminal-bench-canary GUID: " + id}

	task := harborPlan(t, s, tests, nil)
	canaries, p := guard(t, s, task, "a")
	assert.Equal(t, []Canary{{Text: id}}, canaries)
	assert.Equal(t, task.Harbor, p.Harbor)

	canaries, p = guard(t, s, harborPlan(t, s, tests, files{"Dockerfile": "# " + id}), "a")
	require.Len(t, canaries, 2)
	text := canaries[1].Text
	assert.Equal(t, []Canary{{Text: id, Given: true}, {Text: text, Planted: true}}, canaries)
	marked, err := load(t.Context(), s, p.Harbor.Steps[0].Tests)
	require.NoError(t, err)
	assert.Equal(t, []string{plantedFile, "test.sh", "test_a.py"}, marked.Paths())
	assert.Equal(t, tree.File{Path: "test.sh", Mode: tree.Executable, Content: []byte(script + "\n# " + text + "\n")}, marked.Find("test.sh"))

	_, p = guard(t, s, harborPlan(t, s, files{"test.sh": "#!/usr/bin/env node\n"}, nil), "a")
	marked, err = load(t.Context(), s, p.Harbor.Steps[0].Tests)
	require.NoError(t, err)
	assert.Equal(t, "#!/usr/bin/env node\n", string(marked.Find("test.sh").Content), "# starts no comment there")

	task.Harbor.Steps = []harbor.Step{{Separate: &harbor.Environment{Image: "tests"}, Verifier: harbor.Phase{Env: harbor.Env{"A": "b"}}}}
	_, p = guard(t, s, task, "a")
	assert.Equal(t, harbor.Env{"A": "b", plantedVariable: text}, p.Harbor.Steps[0].Verifier.Env)
}
