package annals

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/brief"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/scan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/study"
	"github.com/proofloop/proofloop/internal/trial"
)

// record is what an optimisation of four tasks in each partition has stored.
type record struct {
	*testing.T
	*run.Status
	dir     string
	store   *store.Store
	dossier *dossier.Dossier
	entries []study.Entry // from 1
}

// newRecord has a baseline of each partition in entries 1 and 2. Its first round (3 to 5) is idle, and
// its second (6 to 9) is kept. A sweep's id has the number of its entry.
func newRecord(t *testing.T) *record {
	r := &record{T: t, dir: t.TempDir(), dossier: &dossier.Dossier{Original: "old"}, entries: []study.Entry{{}}}
	var err error
	r.store, err = store.Open(r.dir)
	require.NoError(t, err)
	for name := range strings.SplitSeq("abcd", "") {
		r.dossier.Tasks.In = append(r.dossier.Tasks.In, dossier.Task{Secrets: scan.Secrets{Name: name}})
	}
	r.dossier.Tasks.Out, r.dossier.Facts.PerTask = r.dossier.Tasks.In, 1
	r.Status = run.Begin(run.Submission{ID: "o", Plan: r.must(r.store.PutJSON(t.Context(), r.dossier)), Study: &study.Terms{
		Prompt: r.must(r.store.Put(t.Context(), []byte("old"))), Policy: study.Band, Z: 1.96, BaselineRuns: 1, Trials: 1, Tasks: study.Both[int]{In: 4, Out: 4},
	}})
	c := r.Course
	for _, p := range study.Partitions {
		c.Observe(r.sweep(study.Order{Purpose: study.Baseline, Partition: p, Prompt: c.Prompt}, "PFFF"))
	}
	for n, marks := range []study.Marks{"PPFF", "PPPP"} {
		round := study.Round{N: n + 1, Attribution: r.must(r.store.PutJSON(t.Context(), brief.Attribution{Cause: brief.Matched}))}
		round.Proposal.Prompt = r.must(r.store.Put(t.Context(), []byte("new "+marks)))
		round.Proposal.Rationale = r.must(r.store.PutJSON(t.Context(), brief.Rationale{Fix: "a fix"}))
		round.Add(r.sweep(c.Control(round), "PFFF"))
		for round.Verdict = c.Judge(round); round.Reason == ""; round.Verdict = c.Judge(round) {
			round.Add(r.sweep(round.Wants, marks))
		}
		c.Settle(round)
		r.enter(study.Entry{Round: &round})
	}
	return r
}

func (r *record) must(digest store.Digest, err error) store.Digest {
	require.NoError(r, err)
	return digest
}

func (r *record) save(name string, value any) {
	require.NoError(r, r.store.Save(r.Context(), name, value))
}

func (r *record) enter(entry study.Entry) {
	r.Course.Entries, r.entries = r.Course.Entries+1, append(r.entries, entry)
	r.save(run.EntryRecord("o", r.Course.Entries), entry)
}

func (r *record) sweep(order study.Order, marks study.Marks) study.Sweep {
	order.ID = run.TrialID("o", r.Course.Entries+1)
	r.save(run.StatusRecord(order.ID), run.Status{Submission: run.Submission{ID: order.ID}, Standing: &run.Standing{Passed: len(marks)}})
	for i, name := range r.dossier.Names(order.Partition) {
		t := trial.Trial{Slot: trial.Slot{Arm: string(order.Purpose), Task: name, Trial: 1}, RunID: run.TrialID(order.ID, i+1), Status: trial.Fail}
		if marks[i] == study.Passed {
			t.Status = trial.Pass
		}
		r.save(run.LandingRecord(order.ID, i+1), t)
		r.save(run.StatusRecord(t.RunID), run.Status{})
	}
	sweep, err := r.dossier.Assess(r.Context(), r.store, run.SweepTask{Order: order})
	require.NoError(r, err)
	sweep.Cost = money.Dollar
	r.enter(study.Entry{Sweep: &sweep})
	return sweep
}

// edit replaces some text in a stored file, or with no text removes the file.
func (r *record) edit(name string, replace ...string) {
	name = filepath.Join(r.dir, name)
	content, err := os.ReadFile(name)
	require.NoError(r, err)
	require.NoError(r, os.Remove(name))
	if len(replace) > 0 {
		require.Contains(r, string(content), replace[0])
		require.NoError(r, os.WriteFile(name, []byte(strings.Replace(string(content), replace[0], replace[1], 1)), 0o600))
	}
}

func (r *record) read() *Result {
	result, err := Read(r.Context(), r.store, r.Status)
	require.NoError(r, err)
	return result
}

func TestAWholeRecordGivesItsDecisionsAndPassesTheAudit(t *testing.T) {
	r := newRecord(t)
	r.enter(study.Entry{Proposal: &study.Proposal{Round: 3, Cost: money.Dollar}})
	invalid := study.Round{N: 3, Proposal: study.Proposal{Draft: study.Draft{Malformed: "no file"}}}
	invalid.Verdict = r.Course.Judge(invalid)
	r.Course.Settle(invalid)
	r.enter(study.Entry{Round: &invalid})
	r.enter(study.Entry{Sweep: &study.Sweep{Order: study.Order{ID: "cut short", Round: 4}}})

	result := r.read()
	assert.Equal(t, Audit{Passed: true, Decisions: 3, Trials: 28, Problems: []string{}}, result.Audit)
	assert.Equal(t, "new PPPP", result.Prompt)
	var rounds [][]any
	for _, round := range result.Rounds {
		rounds = append(rounds, []any{round.Decision, round.Reason, round.Before, round.After, round.Detail, round.Cost})
	}
	assert.Equal(t, [][]any{
		{"discard", study.WithinNoise, "old", "new PPFF", "", 2 * money.Dollar}, {"keep", study.Improved, "old", "new PPPP", "", 3 * money.Dollar},
		{"discard", study.InvalidProposal, "", "", "in the proposer's folder, no file", money.Dollar},
	}, rounds)
	assert.True(t, result.Sweeps[7].Cut)
}

func TestTheAuditFailsWhenTheRecordIsMissingOrAltered(t *testing.T) {
	whole := newRecord(t)
	blob := func(digest store.Digest) string { return "sha256/" + string(digest) }
	entry := func(n int) string { return run.EntryRecord("o", n) }
	kept, scanned, landing := whole.entries[9].Round, whole.entries[7].Sweep.Scan, run.LandingRecord("o.7", 2)
	for _, c := range [][]string{ // a problem, and the edit that makes it
		{"trials/2.json: not in the store", landing},
		{"o.7.2 is fail, which is not how it was counted", landing, `"pass"`, `"fail"`},
		{"x was never scanned", landing, "o.7.2", "x"},
		{"o.7.2 is of no task", landing, `"task":"b"`, `"task":"z"`},
		{"o.7.2 is of no task", landing, `"task":"b"`, `"task":"a"`},
		{"counts 4 scored trials, and has 3", run.StatusRecord("o.7"), `"passed":4`, `"passed":3`},
		{"o.7 is no benchmark", run.StatusRecord("o.7"), `"standing"`, `"other"`},
		{"not in the store", blob(scanned)},
		{"has been altered", blob(scanned), "[", `[{"run_id":"x"},`},
		{"not in the store", blob(kept.Attribution)},
		{"has been altered", blob(kept.Attribution), "matched", "unknown"},
		{"has been altered", blob(kept.Proposal.Rationale), "a fix", "a lie"},
		{"has been altered", blob(kept.Proposal.Prompt), "new", "bad"},
		{"entries/1.json: not in the store", entry(1)},
		{"entry 1 is empty", entry(1), `"sweep"`, `"other"`},
		{"calibration lacks a sweep", entry(1), "PFFF", ""},
		{"o.1 has 5 marks", entry(1), "PFFF", "PFFF?"},
		{"rests on the sweep o.7", entry(7)},
		{"rests on the sweep o.7", entry(7), `"marks"`, `"hack":"it read the grader","marks"`},
		{"made 2 decisions and kept 1, but its record has 1 and keeps 0", entry(9)},
		{"rests on the sweep o.6", entry(9), "PFFF", "FFFF"},
		{"round 2 lacks a sweep", entry(9), `"controls"`, `"other"`},
		{"round 2 lacks a sweep", entry(9), `"sweeps"`, `"other"`},
		{"round 2 lacks its attribution", entry(9), `"attribution_sha256"`, `"other"`},
		{"round 1 is held_in_regressed, but its sweeps make it held_in_within_noise", entry(5), "within_noise", "regressed"},
	} {
		r := *whole
		r.dir = t.TempDir()
		require.NoError(t, os.CopyFS(r.dir, os.DirFS(whole.dir)))
		var err error
		r.store, err = store.Open(r.dir)
		require.NoError(t, err)
		r.edit(c[1], c[2:]...)
		audit := r.read().Audit
		assert.False(t, audit.Passed, c)
		assert.Contains(t, strings.Join(audit.Problems, "\n"), c[0], c)
	}
}
