package corpus

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

type files map[string]string

const (
	bench    = "tasks: [corpus]\nladder: [{agent: nop}]\nallow_network: false\n"
	repoTask = "objective: Answer.\nrepo: repo\ngrader: {run: sh grade.sh, overlay: grader}\n"
)

var sample = files{
	"bench.yaml":                    bench,
	"corpus/repo/task.yaml":         repoTask,
	"corpus/repo/repo/README":       "",
	"corpus/repo/grader/grade.sh":   "test -e answer\n",
	"corpus/harbor/task.toml":       "[environment]\ndocker_image = \"any\"\n",
	"corpus/harbor/instruction.md":  "Answer.",
	"corpus/harbor/tests/test.sh":   "#!/bin/bash\n",
	"corpus/harbor/tests/data.json": "{}",
}

// load reads the sample, with some files changed, from a new folder.
func load(t *testing.T, changes files, only ...string) (*Corpus, error) {
	t.Chdir(t.TempDir())
	all := maps.Clone(sample)
	maps.Copy(all, changes)
	for path, content := range all {
		require.NoError(t, tree.Files{{Path: path, Mode: tree.Regular, Content: []byte(content)}}.WriteFolder("."))
	}
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	b, err := contract.ReadBenchmark("bench.yaml")
	if err != nil {
		return nil, err
	}
	c, err := Load(t.Context(), plan.Request{Home: t.TempDir(), Store: s, Getenv: os.Getenv, Tell: func(string) {}}, b, only)
	if err != nil {
		return nil, err
	}
	return c, c.Refusal()
}

func mustLoad(t *testing.T, changes files, only ...string) *Corpus {
	c, err := load(t, changes, only...)
	require.NoError(t, err)
	return c
}

func TestTheCorpusHashCoversWhatIsGradedAndNotWhereItLies(t *testing.T) {
	hash := func(changes files) string { return results.Seal(mustLoad(t, changes).Facts()).CorpusHash }
	want := hash(nil)
	assert.Equal(t, want, hash(files{
		"bench.yaml":            "\ufeff" + strings.ReplaceAll(bench, "\n", "\r\n") + "trials: 7\r\n",
		"corpus/repo/task.yaml": "# A comment.\r\n" + strings.ReplaceAll(repoTask, "\n", "\r\n"),
	}))
	for path, content := range (files{
		"corpus/repo/grader/grade.sh": "true\n", "corpus/repo/repo/README": "hint", "corpus/repo/task.yaml": repoTask + "rubric: [{run: make}]",
		"corpus/harbor/tests/data.json": "[]", "corpus/harbor/instruction.md": "Answer well.", "bench.yaml": bench + "isolate: true",
	}) {
		assert.NotEqual(t, want, hash(files{path: content}), path)
	}
}

func TestBadInputIsNamedBeforeAnythingRuns(t *testing.T) {
	for want, changes := range map[string]files{
		`bench.yaml:4: unknown key "trails"`:        {"bench.yaml": bench + "trails: 3"},
		"must be a whole number from 1":             {"bench.yaml": bench + "trials: 0"},
		"200000 trials in all":                      {"bench.yaml": bench + "trials: 100000"},
		"concurrency must be a whole number from 1": {"bench.yaml": bench + "concurrency: 1000"},
		"every task is excluded":                    {"bench.yaml": bench + `exclude: ["*"]`},
		"taken by another arm":                      {"bench.yaml": bench + "arms: [{name: a}, {name: A}]"},
		"never its value":                           {"bench.yaml": bench + "host_env: [KEY=sesame]"},
		"must be true, verifier or false":           {"bench.yaml": "tasks: [corpus]\nallow_network: agent"},
		"allow_network: verifier":                   {"bench.yaml": "tasks: [corpus]\nladder: [{agent: nop}]"},
		"has no task":                               {"bench.yaml": "tasks: [corpus/repo/repo]"},
		"task.yml would be passed over":             {"corpus/other/task.yml": repoTask},
		"a task has no ladder":                      {"corpus/repo/task.yaml": repoTask + "ladder: [{agent: builtin}]"},
		"a task needs a grader":                     {"corpus/repo/task.yaml": "objective: Answer.\nrepo: repo"},
		"all 40 digits":                             {"corpus/repo/task.yaml": repoTask + "commit: main"},
		"a rubric needs a weight":                   {"corpus/repo/task.yaml": repoTask + "rubric: [{run: make, weight: 0}]"},
		"grader/grade.sh has CRLF":                  {"corpus/repo/grader/grade.sh": "true\r\n"},
		"host_env: [NPM_TOKEN]":                     {"corpus/repo/task.yaml": repoTask + "sandbox: {setup: [make], setup_secrets: [{env: NPM_TOKEN}]}"},
		"it has no solution for the oracle to run:": {"bench.yaml": strings.Replace(bench, "nop", "oracle", 1)},
	} {
		_, err := load(t, changes)
		require.ErrorContains(t, err, want)
		assert.True(t, fault.IsBadInput(err), want)
	}
}

func TestAllowNetworkSaysWhoGetsWhatATaskAsksFor(t *testing.T) {
	for permission, want := range map[string][2]bool{"true": {true, true}, "Verifier": {false, true}, "false": {false, false}} {
		step := mustLoad(t, files{"bench.yaml": strings.Replace(bench, "false", permission, 1)}, "harbor").Tasks[0].made.Harbor.Steps[0]
		assert.Equal(t, want, [2]bool{len(step.Agent.Network) > 0, len(step.Verifier.Network) > 0}, permission)
	}
}

func TestArmsAreInterleavedAndTakeTurnsToBeFirst(t *testing.T) {
	c := mustLoad(t, files{"bench.yaml": bench + "trials: 2\narms: [{name: a}, {name: b}]"})
	var order []string
	for _, slot := range c.Lacking(c.Facts(), false) {
		order = append(order, slot.Task+":"+slot.Arm)
	}
	assert.Equal(t, "harbor:a harbor:b repo:b repo:a harbor:b harbor:a repo:a repo:b", strings.Join(order, " "))
}

func TestEarlierResultsCountOnlyWhereNothingHasChanged(t *testing.T) {
	slot := func(task string, n int) trial.Slot { return trial.Slot{Arm: contract.DefaultArm, Task: task, Trial: n} }
	facts := mustLoad(t, nil).Facts()
	facts.Trials = []trial.Trial{{Slot: slot("harbor", 1), Status: trial.Infra}, {Slot: slot("repo", 1), Status: trial.Fail}}
	earlier := results.Seal(facts)

	c := mustLoad(t, files{"bench.yaml": bench + "trials: 2"})
	facts, _, _ = c.Continue(earlier)
	assert.Equal(t, []trial.Slot{slot("harbor", 2), slot("repo", 2)}, c.Lacking(facts, false))
	assert.Equal(t, []trial.Slot{slot("harbor", 1)}, c.Lacking(facts, true))

	c = mustLoad(t, files{"corpus/repo/grader/grade.sh": "true\n"})
	facts, stale, _ := c.Continue(earlier)
	assert.Equal(t, []string{"repo"}, stale)
	assert.Len(t, facts.Discarded, 1, "it was paid for")
	assert.Equal(t, []trial.Slot{slot("repo", 1)}, c.Lacking(facts, false))

	facts, _, _ = mustLoad(t, nil, "harbor").Continue(earlier)
	assert.Len(t, facts.Trials, 2, "--task leaves the other tasks' trials alone")

	_, _, other := mustLoad(t, files{"bench.yaml": bench + "system_prompt: Be brief and right."}).Continue(earlier)
	assert.Equal(t, "another system prompt", other)
}
