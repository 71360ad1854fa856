package ladder

import (
	"cmp"
	"slices"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Spread gives the attempts that take a step side by side: a rung's candidates, or one for each cluster. It gives
// none for a step that one agent takes.
func Spread(s *run.Status, step run.Step) (round []run.Step) {
	if step.Borrows() {
		return nil
	}
	on, room := s.Ladder[step.Rung-1], s.MostAttempts()-len(s.Attempts)
	if on.Attempts > 0 {
		room = min(room, on.Attempts-len(filter(s.Attempts[max(s.Reopening().Attempts, Reached(s).After):], func(a run.Attempt) bool { return a.Rung == step.Rung && !a.Uncounted })))
	}
	for i, candidate := range on.Candidates[:min(len(on.Candidates), max(room, 1))] {
		round = append(round, run.Step{N: step.N + i, Rung: step.Rung, Agent: candidate.Agent, Model: candidate.Model, Round: step.N, Entrant: i + 1, Phase: step.Phase})
	}
	// Clusters are of the base's failures, and leave an attempt over for one agent to finish what they could not.
	untouched := !slices.ContainsFunc(s.Attempts, func(a run.Attempt) bool { return !s.Ladder[a.Rung-1].ReadOnly })
	if p := s.Partition; len(round) == 0 && p != nil && untouched && !on.ReadOnly && len(p.Clusters) < room {
		for i := range p.Clusters {
			round = append(round, run.Step{N: step.N + i, Rung: step.Rung, Agent: step.Agent, Model: step.Model, Round: step.N, Cluster: i + 1})
		}
	}
	return round
}

// Share is what each of some agents may use of a sum, if it has a use for any.
type Share struct {
	Money  money.USD
	Tokens int64 // zero: any number
}

// Shares splits a sum among the agents that cost money, and the run's tokens among those that have a model.
func Shares(s *run.Status, steps []run.Step, sum money.USD) []Share {
	var paying, calling int64
	for _, step := range steps {
		if priced(s, step) {
			paying++
		}
		if step.Model != "" {
			calling++
		}
	}
	shares := make([]Share, len(steps))
	for i, step := range steps {
		if priced(s, step) {
			shares[i].Money = sum / money.USD(paying)
		}
		if left := TokensLeft(s); left > 0 {
			shares[i].Tokens = max(1, left/max(1, calling))
		}
	}
	return shares
}

func priced(s *run.Status, step run.Step) bool {
	switch {
	case step.Grills:
		return s.Grill.Priced
	case step.Reviewer > 0:
		return s.Tactics.Council.Reviewers[step.Reviewer-1].Priced
	case step.Entrant > 0:
		return s.Ladder[step.Rung-1].Candidates[step.Entrant-1].Priced
	}
	return s.Ladder[step.Rung-1].Priced
}

// Enter makes a child's report an attempt of a run with this many gates, which may be one more than the child ran.
// One that was called back, since another had won, has had its attempt.
func Enter(r run.Report, gates int, won bool) run.Attempt {
	a := r.Attempt
	if a.Result == run.Accepted {
		a.Result = Judge(a.Tree.V, a.Gates, gates)
	}
	if _, refused := a.Blocker(); r.Fault != "" && won && !refused {
		a.Outrun, a.Uncounted, a.Notes = true, false, nil
	} else if r.Fault != "" {
		a.Uncounted, a.Notes = true, []string{run.CutShort + ": " + text.Line(r.Fault, 300)}
	}
	return a
}

// Latest is the attempt that the next decision goes by: the last, or the one that speaks for the last round.
// A run with no attempt has the zero one.
func Latest(s *run.Status) run.Attempt {
	rounds := run.Rounds(s.Attempts)
	if len(rounds) == 0 {
		return run.Attempt{}
	}
	return leader(s, rounds[len(rounds)-1])
}

func leaders(s *run.Status, attempts []run.Attempt) (each []run.Attempt) {
	for _, round := range run.Rounds(attempts) {
		each = append(each, leader(s, round))
	}
	return each
}

// leader speaks for a round. Work that has got somewhere outweighs another agent's word that it cannot go on.
// One agent's share is not the run's money, so the round has run out only if every candidate's has.
func leader(s *run.Status, round []run.Attempt) run.Attempt {
	if round[0].Round == 0 {
		return round[0]
	}
	rank := func(a run.Attempt) int {
		return slices.Index([]bool{Gains(s, a), a.Result == run.NeedsInput, a.Result == run.CannotSatisfy, !a.Uncounted && a.Result == run.NotAccepted, !a.Uncounted, true}, true)
	}
	first := slices.MinFunc(round, func(a, b run.Attempt) int { return cmp.Or(rank(a)-rank(b), order(s)(a, b)) })
	first.Refused = first.Refused && first.Cluster == 0 && !slices.ContainsFunc(round, func(a run.Attempt) bool { return !a.Refused })
	first.OutOfTokens = first.OutOfTokens && first.Refused
	return first
}

// Cleared reports whether a tree has passed some gates, which are all but the council's.
func Cleared(a run.Attempt, gates int) bool { return Judge(a.Tree.V, a.Gates, gates) == run.Accepted }

// Flawless reports whether it has done so beyond doubt, which is when other work can stop.
func Flawless(a run.Attempt, gates int) bool {
	return Cleared(a, gates) && a.Doubtless()
}

// Finalists gives the numbers of the attempts of a round that have cleared those gates, the best first.
func Finalists(round []run.Attempt, gates int) (numbers []int) {
	cleared := filter(round, func(a run.Attempt) bool { return Cleared(a, gates) })
	for i := range cleared {
		cleared[i].Result = run.Accepted
	}
	for _, a := range slices.SortedStableFunc(slices.Values(cleared), byEvidence) {
		numbers = append(numbers, a.N)
	}
	return numbers
}

// Chosen gives the candidate of the last round that the run goes on from. One that gains nothing never is.
func Chosen(s *run.Status) (n int, ok bool) {
	last := Latest(s)
	n, _ = Incumbent(s)
	return n, n == last.N && last.Entrant > 0 && Gains(s, last)
}

// Mergers gives the attempts of a round of clusters whose trees are worth merging: those that got somewhere.
func Mergers(s *run.Status, round []run.Attempt) []run.Attempt {
	gaining := filter(round, func(a run.Attempt) bool { return a.Cluster > 0 && Gains(s, a) })
	whole := slices.ContainsFunc(gaining, func(a run.Attempt) bool { return a.Result == run.Accepted })
	if len(gaining) < 2 || whole {
		return nil
	}
	return gaining
}

// Progress reports for each attempt whether its money bought something that the run went on from. The rest is rework.
func Progress(s *run.Status) []bool {
	bought, sofar := make([]bool, len(s.Attempts)), *s
	if sofar.Revisions = nil; s.Base == nil {
		return bought
	}
	for _, round := range run.Rounds(s.Attempts) {
		sofar.Attempts = s.Attempts[:round[len(round)-1].N]
		if n, _ := Incumbent(&sofar); n >= round[0].N {
			bought[n-1] = true
			for _, part := range s.Attempts[n-1].Merges {
				bought[part-1] = true
			}
		}
	}
	return bought
}
