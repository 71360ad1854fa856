package gate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/contract"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/workspace"
)

func TestExpectations(t *testing.T) {
	s, err := store.Open(t.TempDir())
	require.NoError(t, err)
	put := func(value any) store.Digest {
		digest, err := s.PutJSON(t.Context(), value)
		require.NoError(t, err)
		return digest
	}
	base, now := saw(1, "-t.py::fixed[1] +t.py::old"), saw(0, "+t.py::fixed[1] +t.py::old +t.py::new ~t.py::skipped")
	for _, c := range []struct {
		subject, before, source string
		now                     Result
		want                    evidence.Result
		says                    string
	}{
		{"fixed", fail, fromContract, now, evidence.Pass, ""},
		{"t.py::old", pass, fromContract, now, evidence.Pass, ""},
		{"new", "any", fromContract, now, evidence.Pass, ""},
		{"old", fail, fromContract, now, evidence.Fail, "contradicted"},
		{"old", fail, fromAgent, now, evidence.Inconclusive, "contradicted"},
		{"fix", fail, fromContract, now, evidence.Fail, "never evaluated"},
		{"skipped", "any", fromContract, now, evidence.Fail, "never evaluated"},
		{"new", fail, fromContract, now, evidence.Inconclusive, "cannot be evaluated"},
		{"fixed", fail, fromContract, Result{}, evidence.Inconclusive, "cannot be evaluated"},
	} {
		record, err := expectations.Judge(t.Context(), Case{
			Site: &workspace.Site{Plan: &plan.Plan{}, Store: s}, Baseline: Baseline{Checks: Results{"check": base}},
			Expectations: put([]plan.Expectation{{Subject: c.subject, Before: c.before, After: pass, Source: c.source}}),
			Observed:     map[string]store.Digest{visibleName: put(Results{"check": c.now})},
		})
		require.NoError(t, err)
		assert.Equal(t, c.want, record.Result, c.subject)
		assert.Contains(t, fmt.Sprint(record.Findings), c.says)
	}
}

func TestScopeCountsNetLines(t *testing.T) {
	before := tree.Files{{Path: "src/a", Content: []byte("1\n2\n3\n")}}
	change := tree.Files{{Path: "src/a", Content: []byte("1")}, {Path: "b", Content: []byte("1\r\n2\r\n3\r\n")}, {Path: "src/c", Content: []byte("\x00\n\n")}}
	assert.Empty(t, excesses(plan.Scope{MaxFiles: new(3), MaxNetLines: new(1)}, before, change))
	assert.Equal(t, []string{
		"the change touches 3 files, and its scope is 2", "the change adds a net 1 line, and its scope is 0", "the change reaches outside its scope's paths: b",
	}, excesses(plan.Scope{MaxFiles: new(2), MaxNetLines: new(0), Paths: []contract.Glob{"src"}}, before, change))
}

func TestManyFindingsLoseNoWeight(t *testing.T) {
	var v verdict
	for range 2 * maxFindings {
		v.find(evidence.Note, "a note")
		v.find(evidence.Blocking, "a failure")
	}
	v.violate("the last")
	record := evidence.Record{Findings: v.numbered("gate")}
	assert.Len(t, record.Messages(evidence.Blocking), maxFindings)
	assert.True(t, record.Violation())
	assert.Equal(t, "gate-20", record.Findings[maxFindings-1].ID)
}
