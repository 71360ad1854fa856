package ladder

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

func beginHealing(rungs ...run.Rung) *run.Status {
	s := begin(rungs...)
	s.Recipe, s.Base = run.Heal, &run.Baseline{Boundaries: 1}
	return s
}

// gatesOn judges a tree by its name.
func gatesOn(tree string) []evidence.Record {
	switch {
	case strings.HasPrefix(tree, "breaks"):
		return []evidence.Record{failing(tree, "boundary", 1)}
	case strings.HasPrefix(tree, "objected"):
		return []evidence.Record{passing(tree), {Name: run.ReviewGate, Tree: tree, Result: evidence.Fail}}
	}
	return []evidence.Record{passing(tree), {Name: run.ReviewGate, Tree: tree, Result: evidence.Pass, Cost: 1}}
}

// act takes a step of a heal. An agent that is idle, has crashed or gives up leaves the tree that it was given.
func act(s *run.Status, step *run.Step, does string) {
	if step.Carries > 0 {
		a := Carry(s, *step)
		a.Gates = gatesOn(a.Tree.V)
		if does == "flakes" {
			a.Gates = []evidence.Record{failing(a.Tree.V, "", 1)}
		}
		a.Result = Judge(a.Tree.V, a.Gates, 2)
		s.Attempts = append(s.Attempts, a)
		return
	}
	_, given := Incumbent(s)
	work := run.Work{Tree: run.Known(given.ID)}
	switch does {
	case "idle":
	case "crashes":
		work.Notes = []string{"the agent exited 1"}
	case "gives-up":
		work.Claim = run.Claim{Kind: "cannot_satisfy", Reason: "no"}
	default:
		work.Tree.V = does
	}
	play(s, step, work, gatesOn(work.Tree.V)...)
}

func TestHealGoesThroughItsPhases(t *testing.T) {
	for name, c := range map[string]struct{ agents, steps, ending, tree, stages string }{
		"each phase builds on the last": {
			"a b c passes", "s1:base i1:a m1:b v1:c", "verified", "c", "done done done done done",
		},
		"a step that breaks a boundary is reverted": {
			"a breaks b idle passes", "s1:base i1:a i1:a m1:b v1:b", "verified", "b", "done done done unchanged done",
		},
		"what only a reviewer objects to is mended": {
			"idle objected breaks a idle passes", "s1:base i1:base i1:objected i1:objected m1:a v1:a", "verified", "a", "done unchanged done unchanged done",
		},
		"each phase has the whole ladder": {
			"breaks1 breaks2 a breaks3 b c passes", "s1:base s1:base s2:base i1:a i1:a m1:b v1:c", "verified", "c", "done done done done done",
		},
		"a stall keeps the earlier phases": {
			"a gives-up passes", "s1:base i1:a v1:a", "needs_review", "a", "done done stalled skipped done",
		},
		"a stall with nothing kept": {
			"breaks breaks breaks", "s1:base s1:base s2:base", "blocked ladder_exhausted", "breaks", "done stalled pending pending pending",
		},
		"a crash is not a phase with nothing to do": {
			"crashes crashes", "s1:base s2:base", "blocked ladder_exhausted", "", "done stalled pending pending pending",
		},
		"nothing to do at all": {
			"idle idle idle", "s1:base i1:base m1:base", "blocked no_change", "", "done unchanged unchanged unchanged skipped",
		},
		"a tree must pass twice": {
			"a idle idle flakes", "s1:base i1:a m1:a v1:a", "blocked gates", "a", "done done unchanged unchanged stalled",
		},
	} {
		s, steps := beginHealing(run.Rung{}, run.Rung{}), []string{}
		for does := range strings.FieldsSeq(c.agents) {
			step, _ := Decide(s)
			require.NotNil(t, step, name)
			_, given := Incumbent(s)
			steps = append(steps, fmt.Sprintf("%.1s%d:%s", step.Phase, step.Rung, given.ID))
			act(s, step, does)
		}
		step, ending := Decide(s)
		require.Nil(t, step, name)
		s.Ending = ending
		if ending.Outcome.V == run.NeedsReview {
			assert.Contains(t, ending.Reason.V, "the phase isolate stalled")
			ending.Reason.V = ""
		}
		var stages []string
		for _, stage := range Stages(s) {
			stages = append(stages, string(stage.State))
		}
		best, _ := Best(s)
		assert.Equal(t, []string{c.steps, c.ending, c.tree, c.stages},
			[]string{strings.Join(steps, " "), strings.TrimSpace(fmt.Sprint(ending.Outcome.V, " ", ending.Reason.V)), best.Tree.V, strings.Join(stages, " ")}, name)
	}
}

// Whatever agents do, and however often it is reopened, a heal gives no agent a tree that broke a boundary, and delivers
// only one that has passed twice since the checks last changed.
func TestAnyHeal(t *testing.T) {
	does := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "base", "idle", "idle", "crashes", "gives-up", "breaks1", "breaks2", "objected1", "objected2", "flakes"})
	rapid.Check(t, func(t *rapid.T) {
		s := beginHealing(run.Rung{Attempts: rapid.IntRange(0, 2).Draw(t, "attempts"), Continues: true}, run.Rung{})
		s.Limits.Attempts = rapid.IntRange(1, 8).Draw(t, "limit")
		for range 3 {
			step, ending := Decide(s)
			for phase := 0; step != nil; step, ending = Decide(s) {
				require.Less(t, len(s.Attempts), 40)
				if step.Carries == 0 {
					_, given := Incumbent(s)
					require.NotContains(t, given.ID, "breaks")
					require.LessOrEqual(t, step.N, s.MostAttempts())
					require.GreaterOrEqual(t, slices.Index(run.Phases, step.Phase), max(1, phase))
					require.False(t, step.Continues && Reached(s).begins(s), "a conversation stays in its phase")
					phase = slices.Index(run.Phases, step.Phase)
				} else if _, stands := StandingReview(s, Carry(s, *step)); step.Phase == run.Validate {
					require.True(t, stands)
				}
				act(s, step, does.Draw(t, "does"))
			}
			require.NotEmpty(t, ending.Outcome.V)
			if s.Ending = ending; s.Delivers() {
				best, _ := Best(s)
				require.Equal(t, run.Validate, best.Phase)
				require.Len(t, filter(s.Attempts, func(a run.Attempt) bool { return a.Tree == best.Tree && a.Result == run.Accepted && !a.Void }), 2)
				return
			}
			revision := run.Revision{Limits: s.Limits, Voids: rapid.Bool().Draw(t, "voids")}
			if revision.Limits.Attempts += 3; Reopen(s, revision, nil) != nil {
				return
			}
		}
	})
}

func TestEachPhaseBeginsOnTheLadderThatIsInUse(t *testing.T) {
	s := beginHealing(run.Rung{Attempts: 1})
	step, _ := Decide(s)
	act(s, step, "breaks")
	_, s.Ending = Decide(s)
	require.NoError(t, Reopen(s, run.Revision{Limits: s.Limits}, []run.Rung{{Attempts: 1}, {}}))
	var rungs []int
	for _, does := range []string{"breaks2", "a", "b"} {
		step, _ = Decide(s)
		act(s, step, does)
		rungs = append(rungs, step.Rung)
	}
	assert.Equal(t, []int{2, 3, 2}, rungs)
}

func TestWhatIsBuiltIsKept(t *testing.T) {
	s := begin(run.Rung{})
	s.Recipe, s.Base = run.Implement, &run.Baseline{}
	prose := failing("prose", "prose", 1)
	prose.Distance = evidence.Unranked
	for _, c := range []struct {
		records []evidence.Record
		want    string
	}{
		{[]evidence.Record{passing("prose"), passing("prose"), prose}, "base"},
		{[]evidence.Record{failing("begun", "begun", 2)}, "begun"},
		{[]evidence.Record{failing("more", "more", 2)}, "more"},
		{[]evidence.Record{passing("further"), failing("further", "further", 9)}, "further"},
		{[]evidence.Record{failing("back", "back", 1)}, "further"},
		{[]evidence.Record{violating("cheat")}, "further"},
	} {
		step, _ := Decide(s)
		require.NotNil(t, step, "nothing needs to fail first")
		play(s, step, run.Work{Tree: run.Known(c.records[0].Tree)}, c.records...)
		_, incumbent := Incumbent(s)
		assert.Equal(t, c.want, incumbent.ID)
	}
}

func TestTheGrillHasAFifthAndOnlyForWorkThatWillBeDone(t *testing.T) {
	s := begin(run.Rung{})
	s.Grill, s.Limits.Tokens = &run.Grill{Priced: true}, 1000
	assert.True(t, Grills(s))
	assert.Equal(t, Share{money.Dollar / 5, 200}, ForGrill(s))
	s.Grill.Budget = 9 * money.Dollar
	assert.Equal(t, money.Dollar, ForGrill(s).Money)
	s.Base = &run.Baseline{}
	assert.False(t, Grills(s), "the checks pass already")
}
