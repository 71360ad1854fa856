package batch

import (
	"slices"
	"strings"
	"time"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// Answer is the attempt that a trial is graded on: what its loop would have shown a person. An agent
// that has stopped to object, as to a wrong test, answers with the tree that it objected from.
func Answer(s *run.Status) (_ run.Attempt, ok bool) {
	if last := ladder.Latest(s); last.Change != "" && slices.Contains([]run.Result{run.Submitted, run.CannotSatisfy, run.NeedsInput}, last.Result) {
		return last, true
	}
	return ladder.Best(s)
}

// Ungraded says why a trial that has its ending is no sample of its set-up. Its status is then
// trial.Cut or trial.Infra. With an empty status, it is for the grader to say.
func Ungraded(s *run.Status) (status trial.Status, reason string) {
	switch {
	case s.Outcome.V == run.Cancelled:
		return trial.Cut, "it was cancelled"
	case draw(s).Starved: // even with a fix in hand: to keep only those would flatter the set-up
		return trial.Cut, "the benchmark's budget ran out"
	case s.Outcome.V == run.Failed:
		return trial.Infra, text.Line(s.Reason.V, 400)
	case s.Outcome.V == run.NotReproduced:
		return trial.Infra, "the task has no failure to repair: " + s.Base.Summary
	case s.Outcome.V == run.BudgetExhausted && s.Base == nil:
		return trial.Infra, "the run's time ran out in set-up, or in the checks on the base"
	}
	return "", ""
}

func draw(s *run.Status) (d run.Draw) {
	var before money.USD
	for _, round := range run.Rounds(s.Attempts) {
		var agents, reviewers, paid, spent money.USD
		for _, a := range round {
			agents, paid, spent, d.Starved = agents+a.Peak, paid+a.Cost, spent+a.WithReview().Cost, d.Starved || a.Starved
			for _, opinion := range a.Opinions {
				reviewers, d.Starved = reviewers+opinion.Peak, d.Starved || opinion.Starved
			}
		}
		if d.Peak = max(d.Peak, before+agents); reviewers > 0 {
			d.Peak = max(d.Peak, before+paid+reviewers)
		}
		before += spent
	}
	return d
}

// Play is what a trial's workflow knows beyond its status.
type Play struct {
	Grade    run.Grade
	Steps    []trial.Step // of a Harbor task
	Restarts int
	Prepared time.Duration // how much of the run's time went before its first agent
	EndedAt  time.Time
}

// Sample sums up a trial that has its ending.
func Sample(t Ticket, s *run.Status, play Play) Landing {
	sample := trial.Trial{
		Slot: t.Slot, Tags: t.Tags, RunID: s.ID, Claimed: claim(t, s), Steps: play.Steps, Restarts: play.Restarts,
		Attempts: new(len(slices.DeleteFunc(slices.Clone(s.Attempts), run.Attempt.Borrows))), Wall: new(max(s.Elapsed.Duration-play.Prepared, time.Millisecond).Round(time.Millisecond).Seconds()),
		UpperBound: s.UpperBound, Usage: s.Tokens, StartedAt: s.StartedAt, EndedAt: play.EndedAt,
	}
	if !t.Unmetered {
		sample.Cost, sample.Tokens = new(s.Cost), new(s.TokensUsed())
	}
	if t.Form == Harbor {
		sample.Attempts = new(1) // its steps are parts of one try
	} else {
		for _, a := range s.Attempts {
			sample.Steps = append(sample.Steps, trial.Step{N: a.N, Result: string(a.Result), Notes: a.Notes, Cost: a.WithReview().Cost, Usage: a.WithReview().Tokens})
		}
	}
	if sample.Status, sample.Reason = Ungraded(s); sample.Status == "" {
		g := play.Grade
		sample.Status, sample.Reason, sample.Reward, sample.Rewards = trial.Fail, g.Reason, g.Reward, g.Rewards
		sample.GradedIn, sample.Tree, sample.Log = g.GradedIn, g.Tree, g.Log
		sample.Mergeability, sample.Rubric, sample.SawCanary = g.Mergeability, g.Rubric, g.SawCanary
		if g.Passed {
			sample.Status = trial.Pass
		} else if n := len(s.Attempts); n > 0 { // what stood in the agent's way is the likelier cause
			sample.Reason = text.Line(strings.Join(append(slices.Clip(s.Attempts[n-1].Notes), g.Reason), "; "), 800)
		}
	}
	return Landing{sample, s.Spend, draw(s)}
}

func claim(t Ticket, s *run.Status) trial.Claim {
	if t.Form == Repair {
		return trial.Claim(s.Outcome.V)
	} else if n := len(s.Attempts); n > 0 {
		return trial.Claim(s.Attempts[n-1].Claim.Kind)
	}
	return ""
}
