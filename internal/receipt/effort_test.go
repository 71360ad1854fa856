package receipt

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/effort"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
	"github.com/proofloop/proofloop/internal/treetest"
)

// addChange puts a real base and a change of one line in the store.
func (f fixture) addChange() tree.Base {
	b, err := tree.NewBuilder()
	require.NoError(f, err)
	defer b.Close()
	base, err := b.Save(f.Context(), f.store, nil)
	require.NoError(f, err)
	source, err := tree.Open(f.Context(), f.store, base)
	require.NoError(f, err)
	fix, err := source.Save(f.Context(), treetest.Tree{"fare.py": "rate = 2\n"}.Files())
	require.NoError(f, err)
	a := &f.status.Attempts[0]
	f.status.Plan, a.Tree, a.Change, a.Gates[0].Tree, a.Gates[1].Tree = f.put(plan.Plan{Base: base}), run.Known(fix.ID), fix.Change, fix.ID, fix.ID
	return base
}

func TestAnEstimateIsOfTheStoredWorkAndOutlastsIt(t *testing.T) {
	f := newFixture(t)
	base := f.addChange()
	transcript := map[string][]chat.Turn{"turns": {{Role: chat.Assistant, Calls: make([]chat.Call, 16)}}}
	require.NoError(t, f.store.Save(t.Context(), run.CheckpointRecord("r", 1), transcript))
	file, r := f.seal()
	assert.InDelta(t, (15+5+2+16*0.5)/60, payloadOf(t, file).Get("predicate.effort_estimate.hours").Num, 0)

	require.NoError(t, os.Remove(filepath.Join(f.home.Store(), base.Manifest.Name())))
	_, again := f.seal()
	assert.Equal(t, r.Effort, again.Effort)
}

func TestARunKeepsItsReceiptWhereThereIsNoEstimate(t *testing.T) {
	f := newFixture(t)
	_, r := f.seal()
	assert.Nil(t, r.Effort.Hours)
	assert.Contains(t, r.Effort.Note, "the change could not be read")

	f.addChange()
	f.status.Ending = run.End(run.Blocked, run.Denied)
	_, r = f.seal()
	assert.Equal(t, effort.Unknown("no change was accepted"), r.Effort)
}

func TestAReceiptFromBeforeEstimatesOpens(t *testing.T) {
	f := newFixture(t)
	f.seal()
	require.NoError(t, revise(t.Context(), f.home, "r", func(r *Receipt) (*Receipt, error) { r.Effort = nil; return r, nil }))
	r, err := Waive(t.Context(), f.home, "r", waiver)
	require.NoError(t, err)
	assert.Nil(t, r.Effort)
}
