package ladder

import (
	"errors"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/run"
)

// Reopen has a repair that has ended go on under a revision, or says why it would only end again. Any rungs
// are new ones, which take the place of the ladder. They go after it, since the attempts so far name its rungs.
func Reopen(s *run.Status, r run.Revision, rungs []run.Rung) error {
	was, before := s.Ending, s.Limits
	if r.Carries = carried(s, r.Voids); r.Voids {
		s.Attempts = slices.Clone(s.Attempts)
		for i := range s.Attempts {
			s.Attempts[i].Void = true
		}
	}
	if len(rungs) > 0 {
		r.Replaces = len(s.Ladder)
	}
	s.Reopen(r)
	rung, continues := climb(s, 0)
	if last := Latest(s); last.N > 0 && !rungSpent(s) && (was.Outcome.V == run.Failed || last.Result == run.CannotSatisfy) {
		rung, continues = last.Rung, goesOn(s, last) // it was not the rung that gave out
	}
	if earlier := s.Revisions[:len(s.Revisions)-1]; len(earlier) > 0 {
		rung = max(rung, firstRung(earlier))
	}
	spent := rung > len(s.Ladder) && rungSpent(s) && len(rungs) == 0 && r.Carries == 0
	switch {
	case len(rungs) > 0:
		rung, continues, s.Ladder = len(s.Ladder)+1, false, slices.Concat(s.Ladder, rungs)
	case rung > len(s.Ladder):
		rung, continues = len(s.Ladder), false
	}
	reopening := &s.Revisions[len(s.Revisions)-1]
	reopening.Rung, reopening.Continues = rung, continues && !r.Voids && r.Carries == 0 && s.Attempts[len(s.Attempts)-1].Rung == rung

	switch reason := was.Reason.V; {
	case spent:
		return errors.New("its last rung has spent its own budget_usd: give it another ladder with -f")
	case reason == run.OutOfMoney && s.Limits.Budget == before.Budget && len(rungs) == 0 && !r.Voids:
		return shortOf(s, run.OutOfMoney)
	case reason == run.OutOfTokens && s.Limits.Tokens == before.Tokens && !r.Voids:
		return shortOf(s, run.OutOfTokens)
	case r.Voids, TimeLeft(s) > 0 && (r.Carries > 0 || s.Base == nil):
		return nil
	case TimeLeft(s) <= 0:
		return shortOf(s, run.OutOfTime)
	}
	switch step, ending := Decide(s); {
	case step != nil, Ask(s) != nil, ending.Outcome.V == run.Verified, ending.Outcome.V == run.NeedsReview:
		return nil
	case ending.Outcome.V == run.BudgetExhausted:
		return shortOf(s, ending.Reason.V)
	default:
		return fmt.Errorf("it ended %s (%s), which only other checks can change: give them with -f or --check", ending.Outcome.V, ending.Reason.V)
	}
}

// firstRung is the lowest that earlier revisions have left in use.
func firstRung(revisions []run.Revision) (rung int) {
	for _, r := range revisions {
		rung = max(rung, r.Rung)
	}
	return rung
}

func shortOf(s *run.Status, limit string) error {
	return fmt.Errorf("it would run out again at once: %s", map[string]string{
		run.OutOfMoney:    fmt.Sprintf("it has spent %s of %s, so raise --budget", s.Cost, s.Limits.Budget),
		run.OutOfTokens:   fmt.Sprintf("it has used %d tokens of %d, so raise --tokens", s.TokensUsed(), s.Limits.Tokens),
		run.OutOfAttempts: fmt.Sprintf("it has had its limit of %d, so raise --attempts", s.Limits.Attempts),
		run.OutOfTime:     "its time is up, so raise --time",
	}[limit])
}

// carried is the attempt whose tree deserves judging before any more is spent: one that the run ended in the
// middle of judging or, under other checks, the one that it would have shown a person.
func carried(s *run.Status, voids bool) int {
	if last := s.Reopening(); last.Carries > 0 && last.Attempts == len(s.Attempts) { // the run ended before it got to that
		return last.Carries
	}
	if last := Latest(s); last.Change != "" && last.Tree.V != s.BaseTree {
		n := last.N
		_, refused := last.Blocker()
		judged := refused || slices.ContainsFunc(s.Attempts[:n-1], func(a run.Attempt) bool { return a.Tree == last.Tree && len(a.Gates) > 0 && a.N != last.Carries })
		if last.Result == run.NotAccepted && !judged || voids && slices.Contains([]run.Result{run.CannotSatisfy, run.Rejected, run.NeedsInput}, last.Result) {
			return n
		}
	}
	if best, ok := Best(s); ok && voids {
		return best.N
	}
	return 0
}

// stranded gives the next tree that a reopened run has paid for and never judged, of the round in which it had ended.
func stranded(s *run.Status) (run.Attempt, bool) {
	rounds := run.Rounds(s.Attempts[:s.Reopening().Attempts])
	if len(rounds) == 0 || !justReopened(s) || TimeLeft(s) <= 0 {
		return run.Attempt{}, false
	}
	return find(rounds[len(rounds)-1], func(a run.Attempt) bool {
		carried := slices.ContainsFunc(s.Attempts, func(later run.Attempt) bool { return later.Carries > 0 && later.Tree == a.Tree })
		return a.Round > 0 && a.Change != "" && unjudged(a) && !a.Void && !a.Outrun && !carried
	})
}

func carrying(s *run.Status, from run.Attempt) *run.Step {
	return &run.Step{N: len(s.Attempts) + 1, Rung: from.Rung, Agent: from.Agent, Carries: from.N}
}

// Carry is the attempt that only brings an earlier one's tree to be judged again.
func Carry(s *run.Status, step run.Step) run.Attempt {
	from := s.Attempts[step.Carries-1]
	return run.Attempt{Step: step, Uncounted: true, Work: run.Work{Tree: from.Tree, Change: from.Change, Files: from.Files}}
}
