package board

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/report/scoreboard"
	"github.com/proofloop/proofloop/internal/results"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/ship"
	"github.com/proofloop/proofloop/internal/stats"
	"github.com/proofloop/proofloop/internal/trial"
)

func parse(t *testing.T, page string) *html.Node {
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	return root
}

// reading is the words of the first element with this id or tag, a space apart.
func reading(t *testing.T, page, element string) string {
	for n := range parse(t, page).Descendants() {
		if n.Type == html.ElementNode && (n.Data == element || slices.Contains(n.Attr, html.Attribute{Key: "id", Val: element})) {
			var words []string
			for inner := range n.Descendants() {
				if inner.Type == html.TextNode {
					words = append(words, strings.Fields(inner.Data)...)
				}
			}
			return strings.Join(words, " ")
		}
	}
	return ""
}

func says(t *testing.T, page, element string, wants ...string) {
	t.Helper()
	got := reading(t, page, element)
	for _, want := range wants {
		assert.Contains(t, got, want)
	}
}

// small has two tasks: the first passes twice, and the second once and is then falsely claimed.
func small(t *testing.T) *bench {
	b := newBench(t, 2, 2, setup{"only", 2, 0})
	for i := range b.Trials {
		one := &b.Trials[i]
		*one.Cost, *one.Wall, *one.Tokens, *one.Attempts = 300_000_000, float64(10+10*(i%2)), 2000, 2
	}
	b.Trials[3].Status, b.Trials[3].Reward = trial.Fail, new(0.0)
	return b
}

func TestTheFigures(t *testing.T) {
	b := small(t)
	page, interval := b.page(), scoreboard.Range(results.Seal(b.Facts).Summary[0].Overall.PassRate.Interval, scoreboard.Percent)
	says(t, page, "header", "75% passed", "3 of 4 scored trials, with a 95% interval of "+interval, "2 tasks · builtin")
	says(t, page, "figures", "scored 75% 3/4 "+interval, "2 trials passes 100%", "2 trials pass 50%", "grader 25% 1/4",
		"too $1.20", "passes $0.40", "scored $0.30", "Attempts per trial 2 ", "gates 15s ± 5.8s", "per trial 2.0k")
	says(t, page, "by-task", "completions task-01 50% 1/2", "task-00 100% 2/2", "Tokens task-01 $0.60 $0.60", "task-00 $0.60 $0.30")
	says(t, page, "by-tag", "completions hard 50% 1/2", "simple 100% 2/2", "Tokens hard $0.60 $0.60", "simple $0.60 $0.30")
	says(t, page, "trials", "task-00 ✓ ✓ task-01 ✓ !")
	hashes := results.Seal(b.Facts).Hashes
	says(t, page, "provenance", "v0.4.0", "corpus hash "+hashes.CorpusHash, "prices hash "+hashes.PricesHash,
		"prompt hash "+hashes.PromptHash, "set-up hash "+hashes.SetupHash, "trials hash "+hashes.TrialsHash)
	assert.Empty(t, reading(t, page, "notices"))
	assert.Equal(t, page, b.page())
}

func TestThePageSaysWhatTheFiguresLack(t *testing.T) {
	b := small(t)
	b.Stop, b.Trials[1].Status, b.Trials[1].Reason = results.OutOfMoney, trial.Infra, "the engine went away"
	b.Trials[0].UpperBound, b.Trials[0].SawCanary, b.Trials[0].GradedIn = true, true, trial.AgentContainer
	b.Discarded, b.Trials = []trial.Trial{b.Trials[2]}, slices.Delete(b.Trials, 2, 3)
	page := b.page()
	says(t, page, "notices", "Stopped at its budget of $40.00.", "1 trial missing. Task: task-01.", "1 trial lost to the infrastructure. Task: task-00.",
		"the engine went away", "1 trial charged the worst case", "1 trial showed a canary")
	says(t, page, "figures", "scored 50% 1/2", "as failed 33% 1/3", "too at most $1.20", "1 trial was graded in the agent's own container")
	says(t, page, "trials", "task-00 ✓ ~ task-01 · !", "1 discarded trial")
	assert.Contains(t, page, `<header class="doubt">`)
}

func TestUnknownCostIsNeverZero(t *testing.T) {
	b := small(t)
	b.Trials[0].Cost = nil
	page := b.page()
	says(t, page, "figures", "too unknown $0.90 is known", "passes unknown", "$0.30 from 3 of 4 trials")
	says(t, page, "figcaption", "cost unknown")
	says(t, page, "t0", "Cost unknown")
}

func TestAFileOfTrialsAlone(t *testing.T) {
	for trials, want := range map[string]string{
		``:                                 "No trial was scored",
		`{"task": "a", "status": "infra"}`: "No trial was scored",
		`{"task": "a", "status": "pass"}, {"task": "a", "status": "fail", "trial": 999999999}`:        "50% passed",
		`{"task": "a", "status": "pass", "cost_usd": 0}, {"task": "b", "arm": "z", "status": "fail"}`: "2 arms on 2 tasks",
	} {
		path := filepath.Join(t.TempDir(), "results.json")
		require.NoError(t, os.WriteFile(path, []byte(`{"version": 1, "trials": [`+trials+`]}`), 0o600))
		f, err := results.Read(path)
		require.NoError(t, err)
		page, err := Render(t.Context(), f, nil)
		require.NoError(t, err)
		assert.Equal(t, want, reading(t, string(page), "h1"))
		assert.NotRegexp(t, `NaN|Inf\b|%!|<nil>|Zgotmpl`, string(page))
	}
}

func TestAComparisonShowsItsEffects(t *testing.T) {
	f := results.Seal(newBench(t, 2, 2, setup{"old", 2, 0.2}, setup{"new", 2, 0.1}).Facts)
	f.Comparisons = []ship.Comparison{{
		Verdict: ship.Ship, Reason: "it costs less", Old: ship.Sample{Name: "old"}, New: ship.Sample{Name: "new"},
		PassRate: ship.Effect{Metric: ship.PassRate, Finding: ship.Unknown}, TrialsNeeded: new(17), Options: ship.Options{Margin: 0.05},
		Metrics: []ship.Effect{{
			Metric: ship.Cost, Finding: ship.Better, Old: new(0.2), New: new(0.1), Relative: true, Level: 0.9, P: new(0.004), Alpha: 0.05,
			Change: &stats.Estimate{Value: -0.5, Interval: &stats.Interval{Low: -0.75, High: 0}},
		}},
	}}
	page, err := Render(t.Context(), f, nil)
	require.NoError(t, err)
	says(t, string(page), "comparison", "Ship new against old it costs less", "Pass rate unknown unknown unknown",
		"Cost $0.20 $0.10 -50% -75% to 0% at 90% better p = 0.004", "17 trials", "5 points")
	rows := effects(f.Comparisons[0])
	assert.Nil(t, rows[0].Bar)
	assert.Equal(t, &bar{4, 27, 50}, rows[1].Bar)
}

func TestAComparisonTakesEachArmFromItsOwnFile(t *testing.T) {
	before, after := small(t), newBench(t, 2, 2, setup{"other", 2, 0.1}, setup{"Worse", -1, 0.1})
	after.Product = "v0.5.0"
	candidate := after.source()
	candidate.Arm = "worse"
	page := compared(t, before.source(), candidate, nil)
	says(t, page, "figures", "scored 75% 3/4", " 0% 0/4")
	says(t, page, "provenance", "proofloop differs v0.4.0 v0.5.0")
	assert.NotContains(t, reading(t, page, "provenance"), "corpus hash differs")

	page = compared(t, after.source(), results.Source{}, nil)
	says(t, page, "header", "Worse against other", "other 100% 4/4", "Worse 0% 0/4")
}

func TestATrialShowsItsRubricAndEachStep(t *testing.T) {
	b := small(t)
	one := &b.Trials[0]
	one.Mergeability, one.Rubric = new(0.0), []trial.Mark{{Name: "lint", Weight: 2, Passed: true}, {Name: "tests", Blocker: true}}
	one.Steps = []trial.Step{
		{N: 1, Name: "build", Files: b.files(map[string]string{graderFile: "built", "artifacts/secret": "unwanted"})},
		{N: 2, Name: "serve", Mishap: trial.AgentTimeout, Files: b.files(map[string]string{graderFile: "\x1b[31mrefused\x1b[0m"})},
	}
	b.transcribe(one, 1, "", shell("First.", "make", "ok"))
	b.transcribe(one, 2, "", shell("Second.", "./serve", ""))
	says(t, b.page(), "t0", "Mergeability 0", "pass lint weight 2 fail tests blocker",
		"Step 1: build agent First. tool bash make command: make ok log Grader's output built Step 2: serve agent timeout agent Second.", "output refused")
	assert.NotContains(t, b.page(), "unwanted")
}

func TestAStoreThatLacksTheTranscripts(t *testing.T) {
	b := small(t).record()
	b.Trials[0].Rubric = []trial.Mark{{Name: "lint", Passed: true}}
	b.store = small(t).store
	require.NoError(t, b.store.Save(t.Context(), run.TrajectoryRecord(b.Trials[1].RunID, 1), "no transcript"))
	page := b.page()
	says(t, page, "trials", "The store lacked a transcript or an output of 4 trials.")
	says(t, page, "t0", "pass lint", "Grader's output: not in the store", "Transcript: not in the store")
	says(t, page, "t1", "Transcript: in the store, but it could not be read")

	b.Arms[0].Agent = "oracle"
	assert.NotContains(t, reading(t, b.page(), "t0"), "Transcript", "the oracle never has one")
}

func TestRenderingStopsWhenAsked(t *testing.T) {
	b := small(t).record()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Render(ctx, results.Seal(b.Facts), b.store)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestHostileTextChangesNoMarkup(t *testing.T) {
	skeleton := func(page string) (parts []string) {
		for n := range parse(t, page).Descendants() {
			if n.Type != html.TextNode && n.Namespace != "svg" { // where labels go depends on their length
				parts = append(parts, n.Data)
				for _, a := range n.Attr {
					parts = append(parts, a.Key)
				}
			}
		}
		return parts
	}
	short := `</td></text>"'><img src=x><!--` + "\x1b[2J\u202e\u009b\x00\xff"
	page := saying(t, short).page()
	assert.Equal(t, skeleton(saying(t, "harmless").page()), skeleton(page))
	assert.NotRegexp(t, "[\x00\x1b\u202e\u009b]", page)
	assert.NotRegexp(t, `<script|<link|<img|href="[^#]|style=|url\(|@import`, page)
}

func TestAPageIsBoundedAndSaysWhatItLeftOut(t *testing.T) {
	b := newBench(t, 1000, 10, setup{"only", 0.8, 0.2})
	b.transcribe(&b.Trials[0], 1, "", slices.Repeat([]chat.Turn{shell("<<<<", "cat log", strings.Repeat("<a line>\n", 100))}, 40)...)
	log := b.put(strings.Repeat("x", 100_000) + "the last word")
	for i := range b.Trials {
		b.Trials[i].RunID, b.Trials[i].Log = b.Trials[0].RunID, log
	}
	page := b.page()
	assert.Less(t, len(page), 16<<20)
	assert.Equal(t, 10_000, strings.Count(page, "<dialog"))
	for _, want := range []string{"400 more tasks did not fit", "leaves out the transcripts of", "more items did not fit", "bytes omitted", "the last word"} {
		assert.True(t, strings.Contains(page, want), want) //nolint:testifylint // Contains would print the page
	}
	for panel := range strings.SplitSeq(page, "<dialog") {
		if strings.Contains(panel, "the last word") {
			require.Contains(t, panel, `class="fail loud"`, "false completions have the first claim")
		}
	}
}

func TestAGridPastItsLimitKeepsEveryTaskItCan(t *testing.T) {
	for _, shape := range []struct{ tasks, trials, rows, omitted int }{{2, 7000, 2, 2000}, {13_000, 1, mostCells, 1000}} {
		f := &results.File{Facts: newBench(t, shape.tasks, shape.trials, setup{"only", 2, 0}).Facts}
		a := armOf(f, "only", "only")
		g := gridOf([]*arm{a}, slices.Sorted(maps.Keys(a.trials)))
		assert.Equal(t, []int{mostCells, shape.rows, shape.omitted}, []int{len(g.Trials), len(g.Rows), g.Omitted})
	}
}

func BenchmarkRender(b *testing.B) {
	for _, tasks := range []int{100, 1000} {
		bench := newBench(b, tasks, 10, setup{"only", 0.8, 0.2}).record()
		f := results.Seal(bench.Facts)
		b.Run(fmt.Sprint(len(f.Trials), " trials"), func(b *testing.B) {
			for b.Loop() {
				page, err := Render(b.Context(), f, bench.store)
				require.NoError(b, err)
				b.ReportMetric(float64(len(page))/1e6, "MB")
			}
		})
	}
}
