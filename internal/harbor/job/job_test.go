package job

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

const trajectory = `{"schema_version":"ATIF-v1.7","session_id":"s","agent":{"name":"builtin","version":"1"},"steps":[{"step_id":1,"source":"user","message":"Fix it."}]}`

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// bench is a benchmark of one arm, to which a test adds trials.
type bench struct {
	results.Facts
	t     *testing.T
	store *store.Store
	dir   string
}

func newBench(t *testing.T) *bench {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	return &bench{t: t, store: s, dir: filepath.Join(t.TempDir(), "jobs"), Facts: results.Facts{
		Runs: []string{"run"}, StartedAt: start, EndedAt: start.Add(time.Hour), PerTask: 2,
		Arms:  []results.Arm{{Name: "default", Agent: "builtin", Model: "acme/large"}},
		Tasks: []results.Task{{Name: "acme/fare", Kind: results.Harbor, Hash: "1"}, {Name: "repo", Kind: results.Repo, Hash: "2"}},
	}}
}

// add gives the trial to change, which costs a dollar.
func (b *bench) add(task string, n int, status trial.Status, steps ...trial.Step) *trial.Trial {
	log, err := b.store.Put(b.t.Context(), []byte("graded"))
	require.NoError(b.t, err)
	for i := range steps {
		steps[i].N = i + 1
	}
	b.Trials = append(b.Trials, trial.Trial{
		Slot: trial.Slot{Arm: "default", Task: task, Trial: n}, Status: status, Steps: steps, RunID: trialName(task, n), Log: log,
		Cost: new(money.Dollar), Tokens: new(int64(130)), Usage: price.Usage{Input: 10, Output: 20, CacheRead: 100},
		StartedAt: start, EndedAt: start.Add(time.Minute),
	})
	return &b.Trials[len(b.Trials)-1]
}

func (b *bench) files(files ...tree.File) store.Digest {
	digest, err := tree.Files(files).Save(b.t.Context(), b.store)
	require.NoError(b.t, err)
	return digest
}

func regular(name, content string) tree.File {
	return tree.File{Path: name, Mode: tree.Regular, Content: []byte(content)}
}

func (b *bench) saveTrajectory(t *trial.Trial, n int) {
	require.NoError(b.t, b.store.Save(b.t.Context(), run.TrajectoryRecord(t.RunID, n), json.RawMessage(trajectory)))
}

func (b *bench) write() { require.NoError(b.t, Write(b.t.Context(), b.dir, b.Facts, b.store)) }

// read gives the files under a folder of the jobs, which must all be regular.
func (b *bench) read(folder ...string) map[string]string {
	files, root := map[string]string{}, os.DirFS(filepath.Join(b.dir, filepath.Join(folder...)))
	require.NoError(b.t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		require.True(b.t, entry.Type().IsRegular(), name)
		content, err := fs.ReadFile(root, name)
		files[name] = string(content)
		return err
	}))
	return files
}

func (b *bench) trial(task string, n int) map[string]string {
	return b.read("default", trialName(task, n))
}

func has(t *testing.T, file string, want map[string]string) {
	t.Helper()
	for path, value := range want {
		assert.Equal(t, value, gjson.Get(file, path+"|@ugly").Raw, path)
	}
}

func TestAHarborTrialIsLaidOutAsHarborDoes(t *testing.T) {
	b := newBench(t)
	sample := b.add("acme/fare", 1, trial.Pass, trial.Step{Files: b.files(
		regular("verifier/test-stdout.txt", "1 passed"), regular("artifacts/app/out.txt", "out"),
	)})
	sample.Rewards, sample.GradedIn = map[string]float64{"reward": 1, "style": 0.5}, trial.AgentContainer
	b.saveTrajectory(sample, 1)
	b.write()

	files := b.trial("acme/fare", 1)
	assert.Equal(t, "1 passed", files["verifier/test-stdout.txt"])
	assert.Equal(t, "out", files["artifacts/app/out.txt"])
	assert.JSONEq(t, trajectory, files["agent/trajectory.json"])
	assert.NotContains(t, files, "exception.txt")
	has(t, files["result.json"], map[string]string{
		"task_name":                   `"acme/fare"`,
		"agent_info.model_info":       `{"name":"large","provider":"acme"}`,
		"verifier_result.rewards":     `{"reward":1,"style":0.5}`,
		"verifier_environment_mode":   `"shared"`,
		"agent_result.n_input_tokens": "110",
		"agent_result.n_cache_tokens": "100",
		"agent_result.cost_usd":       "1",
		"step_results":                "",
	})
}

func TestStepsAndAttemptsHaveFoldersOfTheirOwn(t *testing.T) {
	b := newBench(t)
	b.add("acme/fare", 1, trial.Fail,
		trial.Step{Name: "build", Rewards: map[string]float64{"reward": 1}, Files: b.files(regular("verifier/reward.txt", "1"))},
		trial.Step{Name: "ship", Mishap: trial.VerifierTimeout})
	b.saveTrajectory(b.add("repo", 1, trial.Pass, trial.Step{}, trial.Step{}), 2)
	b.add("repo", 2, trial.Pass, trial.Step{})
	b.write()

	steps, repair := b.trial("acme/fare", 1), b.trial("repo", 1)
	assert.Equal(t, "1", steps["steps/build/verifier/reward.txt"])
	has(t, steps["result.json"], map[string]string{"step_results.1.exception_info.exception_type": `"VerifierTimeoutError"`})
	has(t, repair["result.json"], map[string]string{"step_results.#.step_name": `["attempt-1","attempt-2","grader"]`})
	assert.Contains(t, repair, "steps/attempt-2/agent/trajectory.json")
	assert.Equal(t, "graded", repair["steps/grader/verifier/test-stdout.txt"])
	assert.Equal(t, "graded", b.trial("repo", 2)["verifier/test-stdout.txt"])
}

func TestAHungVerifierIsAZeroAndAFaultIsNoSample(t *testing.T) {
	b := newBench(t)
	b.add("acme/fare", 1, trial.Pass)
	b.add("acme/fare", 2, trial.Fail, trial.Step{Mishap: trial.VerifierTimeout})
	broken := b.add("repo", 1, trial.Infra)
	broken.Reason = "the engine is gone"
	b.Discarded = []trial.Trial{*broken}
	b.write()

	has(t, b.trial("acme/fare", 2)["result.json"], map[string]string{
		"verifier_result.rewards": `{"reward":0}`, "exception_info.policy_override.has_valid_reward": "true",
	})
	has(t, b.trial("repo", 1)["result.json"], map[string]string{"verifier_result": ""})
	assert.Equal(t, "InfrastructureError: the engine is gone\n", b.trial("repo", 1)["exception.txt"])
	has(t, b.read("default")["result.json"], map[string]string{
		"n_total_trials":                                "4",
		"stats.n_completed_trials":                      "3",
		"stats.n_pending_trials":                        "1",
		"stats.n_errored_trials":                        "2",
		"stats.n_retries":                               "1",
		"stats.cost_usd":                                "4",
		"stats.evals.builtin__large__proofloop.metrics": `[{"mean":0.5}]`,
	})
}

func TestAnUnknownCostIsNeverZero(t *testing.T) {
	b := newBench(t)
	b.add("repo", 1, trial.Pass)
	unmetered := b.add("repo", 2, trial.Pass, trial.Step{}, trial.Step{})
	unmetered.Cost, unmetered.Tokens = nil, nil
	b.write()
	has(t, b.trial("repo", 2)["result.json"], map[string]string{"agent_result.cost_usd": "null", "step_results.0.agent_result": ""})
	has(t, b.read("default")["result.json"], map[string]string{"stats.cost_usd": "null", "stats.n_input_tokens": "null"})
}

func TestWhatASandboxLeftCannotPassForARecord(t *testing.T) {
	b := newBench(t)
	b.saveTrajectory(b.add("acme/fare", 1, trial.Fail, trial.Step{Files: b.files(
		regular("result.json", "forged"), regular("agent/trajectory.json", "forged"), regular("agent/trajectory.json/a", "forged"),
		regular("artifacts/"+strings.Repeat("a", 300), "forged"), tree.File{Path: "artifacts/link", Mode: tree.Link, Content: []byte("../..")},
	)}), 1)
	b.write()
	for name, content := range b.read() {
		assert.NotEqual(t, "forged", content, name)
	}
	assert.Equal(t, 5, strings.Count(b.trial("acme/fare", 1)["trial.log"], "left out"))
}

func TestAnyNamesGetFoldersOfTheirOwnInside(t *testing.T) {
	b := newBench(t)
	names := []string{"a/b", "a-b", "A-B", "..", "../..", "", "日本", strings.Repeat("long", 100)}
	for _, name := range names {
		b.add(name, 1, trial.Pass, trial.Step{Name: "../" + name}).Arm = "../arm"
	}
	b.Arms[0].Name = "../arm"
	b.write()
	found, err := filepath.Glob(filepath.Join(b.dir, "*/*/steps/*"))
	require.NoError(t, err)
	assert.Len(t, found, len(names))
}

func TestResultsFromAnotherMachineLoseOnlyTheirFiles(t *testing.T) {
	b := newBench(t)
	b.add("repo", 1, trial.Pass, trial.Step{Files: b.files(regular("agent/oracle.txt", ""))})
	b.store = newBench(t).store
	b.write()
	assert.Equal(t, "pass\nleft out the files of step 1: not in the store\nleft out the grader's output: not in the store\n", b.trial("repo", 1)["trial.log"])
}

func TestEachArmIsAJob(t *testing.T) {
	b := newBench(t)
	b.Arms = append(b.Arms, results.Arm{Name: "no model", Agent: "nop"})
	b.add("repo", 1, trial.Pass)
	b.add("repo", 1, trial.Fail).Arm = "no model"
	b.write()
	has(t, b.read("default")["result.json"], map[string]string{"stats.evals.*.metrics": `[{"mean":1}]`})
	has(t, b.read("no model")["result.json"], map[string]string{"stats.evals.nop__proofloop.metrics": `[{"mean":0}]`})
}

func TestAJobIsReplacedWholeOrNotAtAll(t *testing.T) {
	b := newBench(t)
	b.add("repo", 1, trial.Pass)
	b.write()
	first := b.read()
	b.add("repo", 2, trial.Pass)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, Write(cancelled, b.dir, b.Facts, b.store), context.Canceled)
	assert.Equal(t, first, b.read())

	b.write()
	assert.NotEqual(t, first, b.read())
	b.Trials = b.Trials[:1]
	b.write()
	assert.Equal(t, first, b.read())
}

func TestAFolderThatIsNotOursIsLeftAlone(t *testing.T) {
	b := newBench(t)
	require.NoError(t, tree.Files{regular("jobs/default/notes.txt", "mine")}.WriteFolder(filepath.Dir(b.dir)))
	err := Write(t.Context(), b.dir, b.Facts, b.store)
	require.ErrorContains(t, err, "is in the way")
	assert.True(t, fault.IsBadInput(err))
	assert.Equal(t, map[string]string{"default/notes.txt": "mine"}, b.read())
	assert.True(t, fault.IsBadInput(Check(filepath.Join(b.dir, "default/notes.txt"), b.Arms)), "a file is no folder for jobs")
}
