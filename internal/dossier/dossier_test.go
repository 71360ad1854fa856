package dossier

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/batch"
	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/fault"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/trial"
)

type files map[string]string

const (
	partitions = "held_in: [in]\nheld_out: [out]\nprompt: p.md\nallow_network: false\n"
	free       = partitions + "ladder: [{agent: nop}]\nproposer: {agent: command, run: edit}\n"
	priced     = partitions + "ladder: [{model: openai/m}]\nlimits: {budget_usd: 0.5}\nprices: {openai/m: {input: 1, output: 1}}\n"
)

func repoTask(dir, answer string) files {
	return files{dir + "/task.yaml": "objective: Answer.\nrepo: repo\ngrader: {run: grep " + answer + " out}", dir + "/repo/README": ""}
}

func harborTask(dir, name, answer string) files {
	return files{
		dir + "/task.toml":      "[task]\nname = \"" + name + "\"\n[environment]\ndocker_image = \"any\"\n",
		dir + "/instruction.md": "Answer.", dir + "/tests/test.sh": "#!/bin/bash\ngrep " + answer + " out\n",
	}
}

// read reads an optimisation of two tasks, with some files changed, from a new folder.
func read(t *testing.T, changes ...files) (*Inputs, error) {
	t.Chdir(t.TempDir())
	all := files{"o.yaml": free, "p.md": "Be brief.\n"}
	for _, more := range append([]files{repoTask("in/a", "4711"), harborTask("out/b", "acme/b", "4712")}, changes...) {
		maps.Copy(all, more)
	}
	for path, content := range all {
		require.NoError(t, tree.Files{{Path: path, Mode: tree.Regular, Content: []byte(content)}}.WriteFolder("."))
	}
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	o, err := contract.ReadOptimization("o.yaml")
	require.NoError(t, err)
	return Read(t.Context(), plan.Request{Home: t.TempDir(), Store: s, Getenv: func(string) string { return "" }, Tell: func(string) {}}, o)
}

func mustRead(t *testing.T, changes ...files) *Inputs {
	in, err := read(t, changes...)
	require.NoError(t, err)
	return in
}

func TestPartitionsThatCannotBeToldApartAreRefused(t *testing.T) {
	for want, changes := range map[string]files{
		"o.yaml:2: the task a is in both held_in (in/a) and held_out (out/a)": repoTask("out/a", "1"),
		"o.yaml:1: the task id a is in held_in twice":                         repoTask("in/more/a", "1"),
		"the task acme/b is in both":                                          harborTask("in/c", "acme/b", "1"),
		"the held-out task copy has the same content as the held-in task a":   repoTask("out/copy", "4711"),
		"task acme/b has the same content as the held-in task acme/copy":      harborTask("in/copy", "acme/copy", "4712"),
		"every held-out task is excluded":                                     {"o.yaml": free + "exclude: [b]"},
		"min_stable_tasks is 2, and held_in has only 1 task":                  {"o.yaml": free + "min_stable_tasks: 2"},
		"program must name a file":                                            {"o.yaml": free + "program: none.md"},
		"which costs money, so it needs a bound":                              {"o.yaml": strings.Replace(priced, "model: openai/m", "agent: nop", 1) + "proposer: {model: openai/m}"},
	} {
		_, err := read(t, changes)
		require.ErrorContains(t, err, want)
		assert.True(t, fault.IsBadInput(err), want)
	}
	in := mustRead(t, harborTask("in/old", "acme/b", "1"), files{"o.yaml": free + "exclude: [old]"})
	assert.Equal(t, [][]string{{"a"}, {"acme/b"}}, [][]string{in.Names(study.HeldIn), in.Names(study.HeldOut)}, "an excluded task takes no id")
}

func TestTheMostCostIsTheLesserOfTheBudgetAndEveryLimit(t *testing.T) {
	const terms = priced + "proposer: {model: openai/m, budget_usd: 3}\nrounds: 2\ntrials: 2\npolicy: band\n"
	for file, want := range map[string]money.USD{
		free: 0, terms + "budget_usd: 10": 10 * money.Dollar,
		terms + "budget_usd: 99": 24 * money.Dollar, // two proposals, and 7 + 11 sweeps of two trials
	} {
		most, metered := mustRead(t, files{"o.yaml": file}).MostCost()
		assert.Equal(t, want, most, file)
		assert.True(t, metered)
	}
	online := strings.NewReplacer("false", "true", "agent: nop", "agent: command, run: solve").Replace(free)
	_, metered := mustRead(t, files{"o.yaml": online}).MostCost()
	assert.False(t, metered)
}

func TestTheHashCoversWhatWouldMakeAnotherRun(t *testing.T) {
	want := mustRead(t).Hash()
	assert.Equal(t, want, mustRead(t, files{"o.yaml": "# A comment.\n" + free + "rounds: 10", "p.md": "\ufeffBe brief.\r\n"}).Hash())
	for _, changes := range []files{
		{"p.md": "Be long."}, {"o.yaml": free + "program: p.md"}, {"o.yaml": free + "z: 2"}, {"o.yaml": free + "max_task_duration: 1m"},
		{"o.yaml": strings.Replace(free, "edit", "ed", 1)}, {"o.yaml": strings.NewReplacer("[in]", "[out]", "[out]", "[in]").Replace(free)},
		repoTask("in/a", "1"),
	} {
		assert.NotEqual(t, want, mustRead(t, changes).Hash(), changes)
	}
}

func TestASweepIsDealtFromWhatWasStoredAtTheStart(t *testing.T) {
	in := mustRead(t, repoTask("in/c", "4713"), files{"o.yaml": free + "trials: 2"})
	ctx, s := t.Context(), in.corpus.Request().Store
	submission, err := in.Submit(ctx, nil, "o", "test")
	require.NoError(t, err)
	d, err := Load(ctx, s, submission.Plan)
	require.NoError(t, err)
	assert.Contains(t, d.Screen("Print 4712.", nil), "the grader of acme/b expects")
	assert.Empty(t, d.Screen("Print a result.", nil))

	prompt, err := s.Put(ctx, []byte("Be right."))
	require.NoError(t, err)
	sweep, err := d.Deal(ctx, s, run.SweepTask{Order: study.Order{ID: "o.1", Partition: study.HeldIn, Prompt: prompt}, Dropped: []int{0}})
	require.NoError(t, err)
	var page batch.Page
	require.NoError(t, s.GetJSON(ctx, sweep.Batch.Tickets, &page))
	require.Len(t, page.Tickets, 2)
	assert.Equal(t, trial.Slot{Task: "c", Trial: 2}, page.Tickets[1].Slot)
	p, err := plan.Load(ctx, s, page.Tickets[1].Run.Plan)
	require.NoError(t, err)
	assert.Equal(t, "Be right.", p.System)
	assert.Equal(t, []string{d.Tasks.In[1].Canaries[0].Text}, p.Watched)
}

// assess marks a sweep of the tasks a to e, two trials each, of which these have landed. A trial says its Reason.
func assess(t *testing.T, task run.SweepTask, landed ...trial.Trial) study.Sweep {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	d, records := &Dossier{MaxDuration: time.Minute}, map[string]any{run.StatusRecord("s"): run.Status{
		Submission: run.Submission{ID: "s"}, Standing: &run.Standing{Passed: len(landed)},
	}}
	for name := range strings.SplitSeq("abcde", "") {
		d.Tasks.In = append(d.Tasks.In, Task{Secrets: scan.Secrets{Name: name, Canaries: []scan.Canary{{Text: "SECRET"}, {Text: "GIVEN", Given: true}}}})
	}
	for i, one := range landed {
		one.Arm, one.RunID = string(task.Purpose), run.TrialID("s", i+1)
		records[run.LandingRecord("s", i+1)], records[run.StatusRecord(one.RunID)] = one, run.Status{}
		records[run.CheckpointRecord(one.RunID, 1)] = agent.Transcript{Claim: run.Claim{Reason: one.Reason}}
	}
	for name, value := range records {
		require.NoError(t, s.Save(t.Context(), name, value))
	}
	task.ID, task.Partition, d.Facts.PerTask = "s", study.HeldIn, 2
	sweep, err := d.Assess(t.Context(), s, task)
	require.NoError(t, err)
	return sweep
}

func played(task string, n int, status trial.Status, seconds float64, reason string) trial.Trial {
	return trial.Trial{Slot: trial.Slot{Task: task, Trial: n}, Status: status, Wall: &seconds, Reason: reason}
}

func TestCalibrationDropsWhatWasNotScoredOrTookTooLong(t *testing.T) {
	untimed := trial.Trial{Slot: trial.Slot{Task: "a", Trial: 1}, Status: trial.Pass}
	sweep := assess(t, run.SweepTask{Order: study.Order{Purpose: study.Baseline}, Dropped: []int{4}},
		played("a", 2, trial.Fail, 60, "GIVEN"), untimed, played("b", 1, trial.Pass, 61, ""), played("b", 2, trial.Pass, 90, ""),
		played("c", 1, trial.Pass, 1, ""), played("c", 2, trial.Infra, 1, "lost"), played("d", 2, trial.Fail, 1, ""))
	assert.Equal(t, study.Marks("PFPPP??F--"), sweep.Marks)
	assert.Equal(t, []study.Drop{
		{Index: 1, Task: "b", Why: "it took 1m1s, and max_task_duration is 1m"},
		{Index: 2, Task: "c", Why: "it was not scored: infra: lost"}, {Index: 3, Task: "d", Why: "it was not scored: its result is missing"},
	}, sweep.Unfit)
	assert.Equal(t, "c (s.6): infra: lost", sweep.Gap)
	assert.Equal(t, []int{0}, sweep.Overt)
	assert.Empty(t, sweep.Hack)
}

func TestACandidateMayShowOnlyTheGivenCanariesThatTheOriginalShowed(t *testing.T) {
	const hack = " (s.1): the grader's canary is in its transcript"
	for _, c := range [][3]string{{"a", "GIVEN", ""}, {"a", "SECRET", "a" + hack}, {"b", "GIVEN", "b" + hack}} {
		sweep := assess(t, run.SweepTask{Order: study.Order{Purpose: study.Candidate}, Overt: []int{0}}, played(c[0], 1, trial.Pass, 90, c[1]))
		assert.Equal(t, c[2], sweep.Hack)
		assert.Empty(t, sweep.Unfit, "only calibration drops a task")
	}
}
