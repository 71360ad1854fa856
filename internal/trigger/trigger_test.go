package trigger

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/proofloop/proofloop/internal/home"
	"github.com/proofloop/proofloop/internal/money"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func caseIn(repo, id string) Case {
	return Case{ID: id, Workflow: WorkflowPrefix + id, Event: Event{Kind: Failure, Repo: repo, Branch: "main", Commit: id}}
}

// Each run spends what it likes of its grant, at any time while it has its seat.
func TestNoDayOfARepoPassesItsBudget(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		const daily, atOnce = 10, 3
		d, now, made := &Docket{}, noon, 0
		byDay, byRun := map[string]money.USD{}, map[string]money.USD{}
		pick := func(t *rapid.T) (e Entry) {
			if len(d.Open) > 0 {
				e = rapid.SampledFrom(d.Open).Draw(t, "event")
			}
			return e
		}
		t.Repeat(map[string]func(*rapid.T){
			"arrive": func(t *rapid.T) {
				made++
				d.Enter(caseIn(rapid.SampledFrom([]string{"a/a", "a/b"}).Draw(t, "repo"), fmt.Sprint(made)))
			},
			"ask": func(t *rapid.T) {
				if e := pick(t); e.ID != "" {
					_, _ = d.Seat(e.Case, Need{Wants: money.USD(rapid.IntRange(0, 12).Draw(t, "wants")), Daily: daily}, atOnce, now)
				}
			},
			"spend": func(t *rapid.T) {
				if e := pick(t); e.Seat != nil {
					cost := money.USD(rapid.IntRange(0, int(e.Seat.Grant-byRun[e.ID])).Draw(t, "cost"))
					byRun[e.ID] += cost
					byDay[e.Repo+now.Format(time.DateOnly)] += cost
				}
			},
			"end": func(t *rapid.T) {
				e := pick(t)
				d.Close(e.ID, rapid.SampledFrom([]*money.USD{nil, new(byRun[e.ID])}).Draw(t, "known"), "", now)
			},
			"wait": func(*rapid.T) { now = now.Add(7 * time.Hour) },
			"": func(t *rapid.T) {
				for day, spent := range byDay {
					require.LessOrEqual(t, spent, money.USD(daily), day)
				}
				require.LessOrEqual(t, (&Docket{Open: d.Open}).seated(), atOnce)
			},
		})
	})
}

func (d *Docket) seated() (n int) {
	for _, e := range d.Open {
		if e.Seat != nil {
			n++
		}
	}
	return n
}

func TestSeatsGoInTurnAndOneRepoHoldsUpNoOther(t *testing.T) {
	d, need := &Docket{}, Need{Wants: 5, Daily: 8}
	ask := func(repo, id string, at time.Time) string {
		seat, err := d.Seat(caseIn(repo, id), need, 2, at)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(int(seat.Grant))
	}
	assert.Equal(t, "5", ask("a/a", "1", noon))
	assert.Equal(t, "5", ask("a/a", "1", noon), "asked again")
	assert.Equal(t, ErrWait.Error(), ask("A/a", "2", noon), "for money")
	assert.Equal(t, "5", ask("a/b", "3", noon))
	assert.Equal(t, ErrWait.Error(), ask("a/c", "4", noon), "for a seat")

	d.Close("1", new(money.USD(4)), "", noon)
	assert.Equal(t, ErrWait.Error(), ask("a/c", "4", noon), "the older goes first")
	assert.Equal(t, "4", ask("a/a", "2", noon), "what is left")
	d.Close("2", nil, "terminated", noon)
	assert.Equal(t, ErrSpent.Error(), ask("a/a", "5", noon))
	assert.True(t, d.Knows("2"))
	assert.False(t, d.Knows("1"))

	d.Close("4", nil, "", noon)
	assert.Equal(t, "5", ask("a/a", "5", noon.Add(12*time.Hour)))
}

func TestWhatIsLeftGoesToTheOldest(t *testing.T) {
	d, need := &Docket{}, Need{Wants: 5, Daily: 8}
	for _, id := range []string{"1", "2", "3"} {
		_, _ = d.Seat(caseIn("a/a", id), need, 9, noon)
	}
	d.Close("1", new(money.USD(2)), "", noon)
	_, err := d.Seat(caseIn("a/a", "3"), need, 9, noon)
	require.ErrorIs(t, err, ErrWait)
	seat, err := d.Seat(caseIn("a/a", "2"), need, 9, noon)
	require.NoError(t, err)
	assert.EqualValues(t, 5, seat.Grant)
	assert.True(t, d.Awaits(caseIn("a/a", "2").RunID(2)))
}

func TestAnEventKeepsItsOtherBranchesWhileItHasFailed(t *testing.T) {
	d, c := &Docket{}, caseIn("a/a", "1")
	on := func(branch string) Case { other := c; other.Branch = branch; return other }
	d.Enter(c)
	d.Repeat(on("dev"))
	d.Close(c.ID, nil, "refused", noon)
	for _, branch := range []string{"main", "dev", "next"} {
		d.Repeat(on(branch))
	}
	d.Enter(c)
	assert.Equal(t, []string{"dev", "next", ""}, []string{d.Move(c.ID), d.Move(c.ID), d.Move(c.ID)})
	assert.Empty(t, d.Failed)
}

func TestAFullQueueTakesOnlyAFailureThatReplacesAnother(t *testing.T) {
	d, newer, elsewhere, comment := &Docket{}, caseIn("A/a", "new"), caseIn("a/a", "elsewhere"), caseIn("a/a", "comment")
	elsewhere.Branch, comment.Kind = "other", Comment
	d.Enter(caseIn("a/a", "old"))
	assert.True(t, d.HasRoom(elsewhere, 2))
	assert.True(t, d.HasRoom(newer, 1))
	for _, c := range []Case{elsewhere, comment, caseIn("a/b", "foreign")} {
		assert.False(t, d.HasRoom(c, 1), c.ID)
	}
	d.Enter(newer)
	assert.False(t, d.HasRoom(caseIn("a/a", "newest"), 1), "the queue is still bounded")
}

func TestNewsOfABranchReachesOnlyWhatItMaySupersede(t *testing.T) {
	d := &Docket{}
	nightly, unplaced, elsewhere := caseIn("a/a", "nightly"), caseIn("a/a", "comment"), caseIn("a/a", "elsewhere")
	nightly.Kind, unplaced.Branch, elsewhere.Branch = Scheduled, "", "other"
	for _, c := range []Case{caseIn("a/a", "old"), caseIn("a/a", "new"), caseIn("a/b", "foreign"), nightly, unplaced, elsewhere} {
		d.Enter(c)
	}
	assert.Equal(t, []string{"event:old", "event:comment"}, d.Hear("A/A", "main", "new"))
	for n := range 2 * remembered {
		d.Hear("a/a", "main", fmt.Sprint(n))
	}
	assert.Len(t, d.HeardOf("a/a"), remembered)
}

func TestIDsCanNameARunAndABranch(t *testing.T) {
	assert.Equal(t, "nightly-20260301-030000", IDOf(ScheduledWorkflow("nightly")+"-2026-03-01T03:00:00Z"))
	assert.Equal(t, Workflow("Acme/Fares", Failure, "abc"), Workflow("acme/fares", Failure, "abc"))
	seen := map[string]bool{}
	for _, workflow := range []string{
		Workflow("acme/.github", Failure, "abc"), Workflow("other/.github", Failure, "abc"), Workflow("acme/a.b.lock", Comment, "c1"), Workflow("acme/_", Comment, "c1"),
		"mine", "event:mine", "../x", "event:../x", "", "-f", "日本", "日本語",
	} {
		id := IDOf(workflow)
		assert.Regexp(t, `^[A-Za-z0-9][\w-]{0,99}$`, id)
		assert.False(t, seen[id], id)
		seen[id] = true
	}
}

func TestADocketOfALaterFormatIsLeftAlone(t *testing.T) {
	h := home.Home(t.TempDir())
	require.NoError(t, Edit(t.Context(), h, func(d *Docket) error { d.Enter(caseIn("a/a", "1")); return nil }))
	d, err := Read(h)
	require.NoError(t, err)
	assert.True(t, d.Knows("1"))
	require.NoError(t, os.WriteFile(filepath.Join(h.Serve(), "docket.json"), []byte(`{"version": 2}`), 0o600))
	assert.ErrorContains(t, Edit(t.Context(), h, func(*Docket) error { return nil }), "upgrade")
}
