package ladder

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
)

const (
	// patience is how many attempts may fail in one way, unless the contract says.
	patience = 2
	// An agent whose confidence is below this doubts its own attempt.
	lowConfidence = 0.5
)

// climb gives the rung of the next attempt, which may be past the ladder's end, and whether that
// attempt continues the last one's conversation. It holds no rung to account for the first after attempts, nor for
// those of an earlier phase.
func climb(s *run.Status, after int) (rung int, continues bool) {
	at := Reached(s)
	if len(s.Attempts) == 0 {
		return cmp.Or(s.Route, &run.Route{Rung: 1}).Rung, false
	} else if at.begins(s) {
		return foot(s), false
	}
	last, after := Latest(s), max(after, at.After)
	on := s.Ladder[last.Rung-1]
	here := filter(s.Attempts[after:], func(a run.Attempt) bool { return a.Rung == last.Rung && !a.Uncounted })
	// An agent that was given only a part of the failure has not failed at the whole.
	tries := leaders(s, filter(here, func(a run.Attempt) bool { return a.Cluster == 0 }))
	switch {
	case rungSpent(s):
		return last.Rung + 1, false
	case last.Uncounted && len(last.Merges) == 0, last.Result == run.NeedsInput, last.Refused && s.RevisedSince(last): // it was stopped, and has not failed
		return last.Rung, goesOn(s, last)
	case len(here) >= on.Attempts && on.Attempts > 0, on.ReadOnly && on.Attempts == 0:
		return last.Rung + 1, false
	case last.Cluster > 0, len(last.Merges) > 0:
		return last.Rung, false
	case Unsure(s, last):
		return last.Rung + 1, false
	case !stalled(tries, cmp.Or(s.Tactics.StallAfter, patience)):
		return last.Rung, on.Continues
	case on.Continues && !slices.ContainsFunc(tries[1:], func(a run.Attempt) bool { return !a.Continues }):
		return last.Rung, false
	default:
		return last.Rung + 1, false
	}
}

// foot is the first rung that no revision has replaced.
func foot(s *run.Status) (rung int) {
	for _, r := range s.Revisions {
		rung = max(rung, r.Replaces)
	}
	return rung + 1
}

// goesOn reports whether an attempt leaves a conversation for the next.
func goesOn(s *run.Status, a run.Attempt) bool { return s.Ladder[a.Rung-1].Continues && a.Round == 0 }

// Unsure reports whether an attempt that failed hands over to the next rung, on its agent's own word.
func Unsure(s *run.Status, a run.Attempt) bool {
	return a.Claim.Confidence != nil && *a.Claim.Confidence < lowConfidence && a.Rung < len(s.Ladder) && a.Cluster == 0 &&
		slices.Contains([]run.Result{run.NotAccepted, run.Repeated, run.Rejected}, a.Result)
}

// stalled reports whether the last of a rung's tries got nowhere once too often: its tree was seen before in the
// run, or its failure before on the rung. A new rung is not blamed for the failures of the last.
func stalled(tries []run.Attempt, limit int) bool {
	last := tries[len(tries)-1]
	if last.Result == run.Repeated {
		return 1+len(filter(tries, func(a run.Attempt) bool { return a.Result == run.Repeated })) >= limit
	}
	return len(filter(tries, func(a run.Attempt) bool { return failAlike(a, last) })) >= limit
}

// failAlike also holds for attempts that no gate refused: they left nothing to judge. Of reviewers' findings,
// one in common is enough.
func failAlike(a, b run.Attempt) bool {
	first, _ := a.Blocker()
	second, _ := b.Blocker()
	if first.Name != run.ReviewGate || second.Name != run.ReviewGate {
		return first.Name+first.Fingerprint == second.Name+second.Fingerprint
	}
	return slices.ContainsFunc(first.Findings, func(f evidence.Finding) bool {
		return f.Weight == evidence.Blocking && slices.ContainsFunc(second.Findings, func(g evidence.Finding) bool { return g.ID == f.ID && g.Weight == f.Weight })
	})
}
