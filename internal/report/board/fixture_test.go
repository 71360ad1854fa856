package board

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/atif"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/price"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

// bench makes up the facts of a benchmark, and the store that goes with them.
type bench struct {
	results.Facts
	t     testing.TB
	store *store.Store
}

// setup is how an arm tends to do.
type setup struct {
	name           string
	skill, dollars float64
}

// newBench has the same trials each time, and as yet no transcript.
func newBench(t testing.TB, tasks, trials int, setups ...setup) *bench {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	began := time.Date(2026, 3, 9, 14, 5, 0, 0, time.UTC)
	b := &bench{t: t, store: s, Facts: results.Facts{
		Product: "v0.4.0", Runs: []string{"k3x7q2ma"}, StartedAt: began, EndedAt: began.Add(47 * time.Minute), Stop: results.Finished,
		Budget: new(40 * money.Dollar), PerTask: trials, Conditions: map[string]string{"isolate": "false"},
		Prices: map[string]price.Price{"local/large": {Rates: price.Rates{Input: 3, Output: 15}}},
	}}
	for i := range tasks {
		tag := []string{"simple", "hard", "token-heavy"}[i%3]
		b.Tasks = append(b.Tasks, results.Task{Name: fmt.Sprintf("task-%02d", i), Kind: results.Repo, Tags: []string{tag}})
	}
	for _, set := range setups {
		b.Arms = append(b.Arms, results.Arm{Name: set.name, Agent: "builtin", Model: "local/large", Setup: json.RawMessage(`{"limits":{"attempts":3}}`)})
		luck, noise := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(3, uint64(len(b.Arms))))
		for i, task := range b.Tasks {
			for n := range trials {
				size := float64(1+i%3) * math.Exp(0.3*noise.NormFloat64())
				one := trial.Trial{
					Slot: trial.Slot{Arm: set.name, Task: task.Name, Trial: n + 1}, Status: trial.Pass, Reward: new(1.0), Claimed: trial.Verified,
					Cost: new(money.FromDollars(set.dollars * size)), Tokens: new(int64(40_000 * size)), Attempts: new(1 + int(size/2)), Wall: new(35 * size),
					RunID: fmt.Sprintf("k3x7q2ma-%d", len(b.Trials)), GradedIn: trial.FreshSandbox, Steps: []trial.Step{{N: 1, Result: "accepted"}},
				}
				if luck.Float64() > set.skill-0.15*float64(i%3) {
					one.Status, one.Reward, one.Reason = trial.Fail, new(0.0), "the grader exited with 1"
					if n%3 != 1 {
						one.Claimed, one.Steps[0].Result = "blocked", "failed"
					}
				}
				b.Trials = append(b.Trials, one)
			}
		}
	}
	return b
}

// transcribe stores what the agent of a trial's step n was told, said and saw.
func (b *bench) transcribe(one *trial.Trial, n int, system string, turns ...chat.Turn) {
	trajectory := atif.Of(one.RunID, n, plan.Rung{}, system, agent.Transcript{Turns: turns}, run.Spend{})
	require.NoError(b.t, b.store.Save(b.t.Context(), run.TrajectoryRecord(one.RunID, n), trajectory))
}

func shell(said, command, output string) chat.Turn {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return chat.Turn{Role: chat.Assistant, Text: said, Calls: []chat.Call{{ID: "1", Name: "bash", Args: string(arguments), Result: output}}}
}

func (b *bench) put(content string) store.Digest {
	digest, err := b.store.Put(b.t.Context(), []byte(content))
	require.NoError(b.t, err)
	return digest
}

func (b *bench) files(contents map[string]string) store.Digest {
	var files tree.Files
	for path, content := range contents {
		files = append(files, tree.File{Path: path, Mode: tree.Regular, Content: []byte(content)})
	}
	digest, err := files.Save(b.t.Context(), b.store)
	require.NoError(b.t, err)
	return digest
}

// record gives every trial a transcript and a grader's output that name it.
func (b *bench) record() *bench {
	for i := range b.Trials {
		one := &b.Trials[i]
		b.transcribe(one, 1, "Fix the check.", shell("I am "+one.RunID+".", "pytest -q", "1 failed in "+one.RunID))
		one.Log = b.put("The grader saw " + one.RunID + ".")
	}
	return b
}

func (b *bench) page() string {
	page, err := Render(b.t.Context(), results.Seal(b.Facts), b.store)
	require.NoError(b.t, err)
	return string(page)
}

func (b *bench) source() results.Source {
	path := filepath.Join(b.t.TempDir(), "results.json")
	require.NoError(b.t, results.Seal(b.Facts).Write(path))
	return results.Source{Path: path}
}

func compared(t testing.TB, baseline, candidate results.Source, s *store.Store) string {
	c, err := results.Compare(baseline, candidate, ship.Options{})
	require.NoError(t, err)
	page, err := RenderComparison(t.Context(), c, baseline, candidate, s)
	require.NoError(t, err)
	return string(page)
}

// saying is a benchmark in which everything that a task, an agent or a file can word begins with s.
func saying(t testing.TB, s string) *bench {
	b := newBench(t, 2, 2, setup{s + "a", 1, 0.1}, setup{s + "b", 0, 0.2})
	b.Product, b.Runs, b.Stop, b.Conditions, b.Prices = s, []string{s}, results.Stop(s), map[string]string{s: s}, map[string]price.Price{s: {}}
	quoted, _ := json.Marshal(s)
	for i := range b.Arms {
		b.Arms[i].Agent, b.Arms[i].Model, b.Arms[i].Prompt, b.Arms[i].Setup = s, s, s, quoted
	}
	for i := range b.Tasks {
		b.Tasks[i].Name, b.Tasks[i].Tags = s+b.Tasks[i].Name, []string{s}
	}
	for i := range b.Trials {
		one := &b.Trials[i]
		one.Task, one.Reason, one.Claimed, one.GradedIn, one.Tree, one.SawCanary = s+one.Task, s, trial.Claim(s), s, s, true
		one.Log, one.Rubric, one.Rewards = b.put(s), []trial.Mark{{Name: s}}, map[string]float64{s: 1, "reward": 1}
		one.Steps = []trial.Step{{
			N: 1, Name: s, Result: s, Notes: []string{s}, Rewards: one.Rewards, Mishap: trial.Mishap(s),
			Files: b.files(map[string]string{graderFile: s, oracleFile: s}),
		}}
		called := shell(s, s, s)
		called.Calls[0].Name = s
		b.transcribe(one, 1, s, chat.Turn{Role: chat.User, Text: s}, called)
	}
	b.Trials[0].Status, b.Trials[1].RunID = trial.Infra, s
	b.Discarded, b.Trials = b.Trials[len(b.Trials)-1:], b.Trials[:len(b.Trials)-1]
	return b
}

// hostile would load, run or restyle something wherever it was not taken as text.
var hostile = strings.Join([]string{
	`"'><img src=x onerror="document.title='ran'">`, `</title></pre></dialog></svg></style><script>document.title='ran'</script>`,
	"<!--{{.}}%s\x1b[2J\u202e\u009b\x00\xff",
}, "")
