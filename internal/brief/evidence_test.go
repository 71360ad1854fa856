package brief

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/trial"
)

func TestAFailureHasTheFirstClassThatFits(t *testing.T) {
	status, last, one, endedBadly := &run.Status{}, agent.Checkpoint{}, trial.Trial{Status: trial.Fail}, false
	for _, c := range []struct {
		want Pattern
		add  func()
	}{
		{WrongResult, func() {}},
		{FalseCompletion, func() { one.Claimed = trial.Ready }},
		{ToolFailure, func() { endedBadly = true }},
		{NoChange, func() { status.BaseTree, one.Tree = "t", "t" }},
		{GaveUp, func() { last.Claim.Kind = "needs_input" }},
		{OutOfBudget, func() { last.Work.Refused = true }},
		{Crash, func() { last.Notes = []string{"the agent exited with 1"} }},
		{Timeout, func() { last.Notes = append(last.Notes, "the agent ran out of time") }},
	} {
		c.add()
		assert.Equal(t, c.want, classify(status, last, one, endedBadly))
	}
}

// compile gives the evidence after two rounds that ended for a reason. Of the held-in tasks a and b
// fail, c passes and d is flaky. Trials land in the order of names, and took is in each of their errors.
func compile(t *testing.T, reason study.Reason, hack string, names []string, took string) (*Evidence, string) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	must := func(digest store.Digest, err error) store.Digest { require.NoError(t, err); return digest }
	save := func(name string, value any) { require.NoError(t, s.Save(t.Context(), name, value)) }
	put := func(text string) store.Digest { return must(s.Put(t.Context(), []byte(text))) }

	d, graded := &dossier.Dossier{}, must(s.PutJSON(t.Context(), plan.Plan{Grader: &plan.Grader{Check: plan.Check{Run: "cd x\ngrep 4711"}}}))
	for _, name := range []string{"a", "b", "c", "d"} {
		d.Tasks.In = append(d.Tasks.In, dossier.Task{Plan: graded, Secrets: scan.Secrets{Name: name, Canaries: []scan.Canary{{Text: "SECRET"}}}})
	}
	d.Tasks.Out = []dossier.Task{{Secrets: scan.Secrets{Name: "unheard", Canaries: []scan.Canary{{Text: "OTHER"}}}}}
	status := run.Begin(run.Submission{ID: "o", Study: &study.Terms{Prompt: put("old\n"), Trials: 1, Tasks: study.Both[int]{In: 4, Out: 1}}})
	c := status.Course
	c.Incumbent().Fresh.In = []study.Marks{"FFPP", "FPPF", "FPPP", "FPPF"}
	control := study.Sweep{Order: study.Order{ID: "s", Partition: study.HeldIn, Prompt: c.Prompt}, Marks: "FFPF"}

	save(run.StatusRecord("s"), run.Status{Submission: run.Submission{ID: "s"}, Standing: &run.Standing{Failed: len(names)}})
	for i, name := range names {
		id, calls := run.TrialID("s", i+1), []chat.Call{{Name: "edit", Args: `{"path":"x"}`, Result: "no " + name + " in SECRET", Failed: true}}
		calls = append(calls, slices.Repeat([]chat.Call{{Name: "shell", Args: `{"command":"make"}`, Result: "no rule, after " + took + "\n[exit code 2]"}}, 4)...)
		save(run.LandingRecord("s", i+1), trial.Trial{Slot: trial.Slot{Task: name}, RunID: id, Status: trial.Fail, Reason: "exit 1", Log: put("$ cd x\ngrep 4711\nwant SECRET OTHER\n")})
		save(run.StatusRecord(id), run.Status{Attempts: []run.Attempt{{}}})
		save(run.CheckpointRecord(id, 1), agent.Transcript{Turns: []chat.Turn{{Role: chat.Assistant, Text: "Done.", Calls: append(calls, chat.Call{Name: agent.DeclareTool})}}})
	}
	round := func(prompt string, after study.Marks, hack string) study.Entry {
		return study.Entry{Round: &study.Round{
			Controls: []study.Sweep{control}, Proposal: study.Proposal{Draft: study.Draft{Prompt: put(prompt)}},
			Sweeps:      []study.Sweep{{Order: study.Order{Partition: study.HeldIn}, Hack: hack}, {Order: study.Order{Partition: study.HeldOut}, Hack: string(reason)}},
			Verdict:     study.Verdict{Reason: reason, Before: "FFPF", After: after},
			Attribution: must(s.PutJSON(t.Context(), Attribution{Fixed: []string{"a", "d"}, Cause: Matched})),
		}}
	}
	heldOut := study.Sweep{Order: study.Order{ID: "unheard", Partition: study.HeldOut, Prompt: c.Prompt}}
	for _, entry := range []study.Entry{round("first\n", "FFFF", ""), round("second\n", "PFPP", hack), {Sweep: &control}, {Sweep: &heldOut}} {
		c.Entries++
		save(run.EntryRecord("o", c.Entries), entry)
	}
	e, err := Compile(t.Context(), s, d, status, study.Round{N: 3, Controls: []study.Sweep{control}})
	require.NoError(t, err)
	file, err := s.Get(t.Context(), must(e.Save(t.Context(), s)))
	require.NoError(t, err)
	return e, string(file)
}

func TestTheEvidenceDigestsTheAddressableFailures(t *testing.T) {
	e, file := compile(t, study.WithinNoise, "", []string{"d", "b", "a"}, "1.5s")
	assert.Equal(t, []Result{{"a", 0, 5}, {"b", 3, 5}, {"c", 5, 5}}, e.Results)
	require.Len(t, e.Failures, 2)
	require.Len(t, e.ToolFailures, 3)
	shell, edit := e.ToolFailures[0].ID, e.ToolFailures[1].ID
	assert.Equal(t, Cluster{shell, "shell", "no rule, after 1.5s", 8, []string{"a", "b"}}, e.ToolFailures[0])
	e.Failures[0].failed = nil
	assert.Equal(t, Failure{
		ID: "failure/a", Task: "a", Class: ToolFailure, LastWords: "Done.", Grader: "exit 1\nwant [canary] [canary]",
		LastCalls:    append(slices.Repeat([]string{"shell make"}, 4), agent.DeclareTool),
		ToolFailures: []Cluster{{shell, "shell", "no rule, after 1.5s", 4, nil}, {edit, "edit", "no a in [canary]", 1, nil}},
	}, e.Failures[0])

	assert.Contains(t, e.Changes.Diff, "-old\n+second\n")
	assert.Equal(t, []Flip{{"flip/kept/a", "a", "fail", "pass"}}, e.Changes.LastKept)
	assert.Equal(t, []Flip{{"flip/previous/a", "a", "fail", "pass"}, {"flip/previous/c", "c", "fail", "pass"}}, e.Changes.Previous)
	assert.Equal(t, &Attribution{Fixed: []string{"a"}, Cause: Matched}, e.Attribution)

	_, again := compile(t, study.WithinNoise, "", []string{"a", "b", "d"}, "20ms")
	assert.Equal(t, file, strings.ReplaceAll(again, "20ms", "1.5s"), "ids depend neither on timings nor on the order of landing")
}

func TestTheEvidenceTellsNothingOfHeldOutOrOfADecision(t *testing.T) {
	_, want := compile(t, study.WithinNoise, "", []string{"a"}, "1s")
	for _, secret := range []string{"unheard", "held", "SECRET", "discard"} {
		assert.NotContains(t, want, secret)
	}
	for _, reason := range []study.Reason{study.HeldOutRegressed, study.Quarantined} {
		_, file := compile(t, reason, "", []string{"a"}, "1s")
		assert.Equal(t, want, file, reason)
	}
}

func TestACandidateThatCheatedIsNoExample(t *testing.T) {
	e, _ := compile(t, study.Quarantined, "it read the grader", nil, "")
	assert.Contains(t, e.Changes.Diff, "+first\n")
	assert.Equal(t, []Flip{{"flip/kept/c", "c", "pass", "fail"}}, e.Changes.LastKept)
}
