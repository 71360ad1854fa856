package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

func benchmarkTerms(s *run.Status) string {
	terms := fmt.Sprintf("%s, %d at a time", text.Count(s.Batch.Trials, "trial"), s.Batch.Concurrency)
	if s.Limits.Budget > 0 {
		terms += ", within " + s.Limits.Budget.String()
	}
	if s.Batch.Prior > 0 {
		terms += fmt.Sprintf(", of which earlier runs have spent %s", s.Batch.Prior)
	}
	return terms
}

// counts gives how far a benchmark has got, and what it has spent.
func counts(s *run.Status) []string {
	at := s.Standing
	parts := []string{fmt.Sprintf("%d of %d", at.Landed(), s.Batch.Trials), fmt.Sprintf("%d passed", at.Passed), fmt.Sprintf("%d failed", at.Failed)}
	if at.Infra > 0 {
		parts = append(parts, fmt.Sprintf("%d infra", at.Infra))
	}
	if at.Cut > 0 {
		parts = append(parts, fmt.Sprintf("%d cut short", at.Cut))
	}
	if s.Limits.Budget > 0 {
		parts = append(parts, Cost(s.Plus(run.Spend{Cost: s.Batch.Prior}))+" of "+s.Limits.Budget.String())
	}
	return parts
}

// Pace works out, from the trials that have ended, when the rest will have.
type Pace struct {
	trials int
	took   time.Duration
}

// Add counts a trial that ran its course.
func (p *Pace) Add(t trial.Trial) {
	if t.Status != trial.Cut && !t.StartedAt.IsZero() {
		p.trials, p.took = p.trials+1, p.took+t.EndedAt.Sub(t.StartedAt)
	}
}

// ETA is empty until a trial has ended. Those in flight are taken to be half done.
func (p *Pace) ETA(s *run.Status) string {
	left := s.Batch.Trials - s.Standing.Landed()
	if p.trials == 0 || left == 0 || s.State == run.Ended {
		return ""
	}
	rounds := (float64(left) - float64(len(s.Standing.InFlight))/2) / float64(min(left, s.Batch.Concurrency))
	return "ETA " + text.Duration(max(time.Second, time.Duration(rounds*float64(p.took)/float64(p.trials)).Round(time.Second)))
}

// Landing is the line for a trial, the nth of its benchmark to end.
func Landing(s *run.Status, n int, t trial.Trial, eta string) Line {
	parts := []string{fmt.Sprintf("%s, trial %d", t.Task, t.Trial), t.Arm}
	if t.Cost != nil && *t.Cost > 0 {
		parts = append(parts, Cost(run.Spend{Cost: *t.Cost, UpperBound: t.UpperBound}))
	}
	if t.Restarts > 0 {
		parts = append(parts, "after "+text.Count(t.Restarts, "restart"))
	}
	if eta != "" {
		parts = append(parts, eta)
	}
	total := fmt.Sprint(s.Batch.Trials)
	line := Line{Text: text.Line(fmt.Sprintf("[%*d/%s] %s: %s", len(total), n, total, t.Status, strings.Join(parts, " · ")), 400), Tone: Good}
	if t.Status != trial.Pass {
		line.Text, line.Tone = fmt.Sprintf("%s (%s: %s)", line.Text, t.RunID, text.Line(t.Reason, 160)), Bad
	}
	return line
}

func summarizeBenchmark(s *run.Status) Summary {
	meaning := map[run.Outcome]string{
		run.Finished: "every trial has ended", run.BudgetExhausted: "the budget could not cover another trial",
		run.Failed: text.Safe(s.Reason.V), run.Cancelled: "the run was stopped",
	}[s.Outcome.V]
	summary := Summary{Headline: Line{Text: Outcome(s) + ": " + meaning, Tone: Bad}, Rows: [][2]string{{"trials", strings.Join(counts(s), " · ")}}}
	if s.Outcome.V == run.Finished {
		summary.Headline.Tone = Good
	}
	return summary
}

func summarizeTrial(s *run.Status) Summary {
	t := s.Trial
	summary := Summary{Headline: Line{Text: string(t.Status) + ": " + text.Safe(t.Reason), Tone: Bad}, Rows: [][2]string{
		{"trial", text.Safe(fmt.Sprintf("%d of %s, with %s, in the benchmark %s", t.Trial, t.Task, t.Arm, s.Of))},
		{"spent", fmt.Sprintf("%s, %s", Cost(s.Spend), text.Duration(s.Elapsed.Duration))},
	}}
	if t.Status == trial.Pass {
		summary.Headline = Line{Text: "pass: its grader has passed it", Tone: Good}
	}
	if t.Claimed != "" {
		summary.Rows = append(summary.Rows, [2]string{"claimed", text.Safe(string(t.Claimed))})
	}
	return summary
}
