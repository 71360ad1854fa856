package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

func TestVerify(t *testing.T) {
	all := []string{"pinned", "scope", "visible", "hidden"}
	for change, want := range map[string]struct {
		verdict string
		ran     []string
	}{
		"right":     {"verified", all},
		"doubtful":  {"concerns", all},
		"pinned":    {"blocked", all[:2]}, // the gates that only read the change are all heard
		"visible":   {"blocked", all[:3]},
		"elsewhere": {"blocked", all}, // each gate passes, but another tree
		"endless":   {"", all[:1]},
	} {
		t.Run(change, func(t *testing.T) {
			w := newWorld(nil)
			w.gates = []run.GateStep{
				{Name: "pinned", Applies: true, Static: true}, {Name: "scope", Applies: true, Static: true},
				{Name: "visible", Applies: true}, {Name: run.ExpectationsGate}, {Name: "hidden", Applies: true},
			}
			w.ExecuteWorkflow(Verify, VerifyInput{
				ID: "r", BaseTree: "base", Review: &run.Review{Candidate: tree.Candidate{ID: change, Change: "change"}},
				Limits: run.Limits{RunTimeout: run.Seconds{Duration: time.Hour}},
			})
			s := w.status(t)
			assert.Equal(t, []string{want.verdict, change, "", "expected"}, []string{s.Verdict().V, s.Tree.V, s.Branch.V, string(s.Attempts[0].Expectations)})
			assert.NotEmpty(t, s.Receipt.V)
			assert.Len(t, w.gatesRun, len(want.ran))
			assert.Equal(t, change+"@"+want.ran[len(want.ran)-1], w.gatesRun[len(w.gatesRun)-1])
		})
	}
}
