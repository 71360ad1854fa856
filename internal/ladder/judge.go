package ladder

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// Triage gives the result of work that needs no verifying: it has no tree or one already judged,
// or its agent has given the run a reason to stop.
func Triage(s *run.Status, work run.Work) (result run.Result, decided bool) {
	earlier := slices.IndexFunc(s.Attempts, func(a run.Attempt) bool {
		return a.Tree == work.Tree && !a.Void && !unjudged(a) && a.Result != run.NeedsInput
	})
	switch claim := run.Result(work.Claim.Kind); {
	case claim == run.CannotSatisfy && ClaimHolds(s, work.Claim), claim == run.NeedsInput && work.Claim.Reason != "":
		return claim, true
	case work.Tree.V == "":
		return run.NotAccepted, true
	case earlier < 0 && work.Tree.V != s.BaseTree:
		return "", false
	case earlier >= 0 && s.Attempts[earlier].Result == run.Rejected:
		return run.Rejected, true // the same violation again is a second one
	case claim == run.CannotSatisfy:
		return run.NotAccepted, true
	default:
		return run.Repeated, true
	}
}

// unjudged reports whether an attempt has failed only in that its gates never got to their end.
func unjudged(a run.Attempt) bool {
	_, refused := a.Blocker()
	return a.Result == run.NotAccepted && !refused
}

// ClaimHolds reports whether a cannot_satisfy has a reason, and is about a check that does fail on
// the base, or that the grill requires. One that cites no check is about the checks that the run is to repair.
func ClaimHolds(s *run.Status, claim run.Claim) bool {
	required := slices.ContainsFunc(s.Grilling.Required(), func(o run.Objection) bool { return o.ID == claim.Check })
	return claim.Reason != "" && (claim.Check == "" || required || slices.Contains(s.Base.Failing, claim.Check))
}

// Judge gives the result of a tree from its gates' records, of which there must be one for each
// gate, all about this very tree. Missing evidence is never a pass.
func Judge(treeID string, records []evidence.Record, gates int) run.Result {
	switch {
	case slices.ContainsFunc(records, evidence.Record.Violation):
		return run.Rejected
	case len(records) != gates,
		!slices.ContainsFunc(records, func(r evidence.Record) bool { return r.Result == evidence.Pass }),
		slices.ContainsFunc(records, func(r evidence.Record) bool { return r.Blocks() || r.Tree != treeID }):
		return run.NotAccepted
	default:
		return run.Accepted
	}
}

// Conclude is how a run ends if it ends on this attempt's tree.
func Conclude(a run.Attempt) run.Ending {
	switch doubts := a.Findings(evidence.Doubt); {
	case a.Result != run.Accepted:
		return run.End(run.Blocked, run.Refused)
	case len(doubts) > 0:
		return run.End(run.NeedsReview, joined(doubts))
	default:
		return run.End(run.Verified, "")
	}
}

func joined(doubts []string) string { return strings.Join(doubts, "; ") }

// Best is the attempt to show for a run: the accepted one, or else the closest to passing of those
// that were not rejected. It may be no better than the base. A change under review is the only one.
func Best(s *run.Status) (best run.Attempt, ok bool) {
	if s.Review != nil && len(s.Attempts) > 0 {
		return s.Attempts[0], true
	} else if at := Reached(s); at.Kept > 0 {
		return healed(s, at), true
	}
	candidates := filter(s.Attempts, func(a run.Attempt) bool {
		return (a.Result == run.Accepted || a.Result == run.NotAccepted) && a.Change != "" && !a.Void
	})
	if len(candidates) == 0 {
		return best, false
	}
	return slices.MinFunc(candidates, order(s)), true
}

func order(s *run.Status) func(a, b run.Attempt) int {
	if s.Recipe == run.Implement {
		return byReach
	}
	return byEvidence
}

// byReach is byEvidence for trees that are being built, whose distances are each from another gate. The better has
// got through more gates, and in a tie is the later, since that was built on the other.
func byReach(a, b run.Attempt) int {
	reach := func(a run.Attempt) int {
		if a.Result == run.Accepted {
			return math.MaxInt32
		} else if s := standingOf(a); !s.judged || s.distance == evidence.Unranked || unbuilt(a) {
			return 0
		}
		return len(a.Gates)
	}
	return cmp.Or(reach(b)-reach(a), standingOf(a).compare(standingOf(b)), b.Began()-a.Began(), byEvidence(a, b))
}

// byEvidence is negative when a is the better. A tie goes to the earlier round, and within one to the tree
// with fewer doubts, the smaller change and then the lower cost.
func byEvidence(a, b run.Attempt) int {
	return cmp.Or(standingOf(a).compare(standingOf(b)), a.Began()-b.Began(),
		len(a.Findings(evidence.Doubt))-len(b.Findings(evidence.Doubt)), a.Lines-b.Lines, cmp.Compare(a.Cost, b.Cost))
}

// Gains reports whether an attempt's tree is closer to passing than the base.
func Gains(s *run.Status, a run.Attempt) bool {
	return (a.Result == run.Accepted || a.Result == run.NotAccepted) && a.Change != "" && standingOf(a).compare(standingOfBase(s)) < 0
}

func standingOfBase(s *run.Status) standing {
	if s.Recipe == run.Implement { // where anything that is built is better than nothing
		return standing{distance: evidence.Unranked, judged: true, passed: math.MaxInt32}
	}
	return standing{distance: s.Base.Distance, judged: true}
}

// Incumbent is the attempt whose tree the next one starts from, and that tree. It is the base,
// with no attempt, until one does better: a tie would only carry useless edits into the fix. But a
// person who has answered an agent, or reopened a run, means its work to go on.
func Incumbent(s *run.Status) (n int, candidate tree.Candidate) {
	for _, a := range slices.Backward(leaders(s, s.Attempts)) {
		if a.Result != run.NeedsInput || a.Void {
			break
		} else if a.Change != "" && a.Tree.V != s.BaseTree {
			return a.N, a.Candidate()
		}
	}
	if s.Recipe == run.Heal {
		n = mending(s, Reached(s))
	} else if best, ok := Best(s); ok {
		against := standingOf(best).compare(standingOfBase(s))
		if against < 0 || against == 0 && justReopened(s) {
			n = best.N
		}
	}
	return n, treeOf(s, n)
}

// treeOf gives an attempt's tree, or for zero the base.
func treeOf(s *run.Status, n int) tree.Candidate {
	if n == 0 {
		return tree.Candidate{ID: s.BaseTree}
	}
	return s.Attempts[n-1].Candidate()
}

// standing ranks trees.
type standing struct {
	judged   bool
	distance evidence.Distance
	passed   int // gates that ran checks, and so have a log
	// reviewed ranks the trees that no check refuses. Of two that reviewers objected to, the later has heeded more.
	reviewed int
}

func standingOf(a run.Attempt) standing {
	blocker, blocked := a.Blocker()
	s := standing{judged: blocked || a.Result == run.Accepted, distance: blocker.Distance}
	if a.Result == run.Accepted {
		s.reviewed = math.MaxInt32
	} else if blocker.Name == run.ReviewGate {
		s.reviewed = a.Began()
	}
	for _, record := range a.Gates {
		if record.Result == evidence.Pass && record.Log != "" {
			s.passed++
		}
	}
	return s
}

// compare is negative when s is the better.
func (s standing) compare(t standing) int {
	switch {
	case s.judged == t.judged:
		return cmp.Or(s.distance.Compare(t.distance), t.reviewed-s.reviewed, t.passed-s.passed)
	case s.judged:
		return -1
	default:
		return 1
	}
}

// Watches reports whether the checkpoints of the attempt under way are worth verifying. Those of an agent that
// has only reviewers to satisfy, or no failure to repair, would pass before it had done.
func Watches(s *run.Status) bool {
	if s.Tactics.VerifyEvery.Duration == 0 || s.Recipe != "" || s.Ladder[s.Current.Rung-1].ReadOnly {
		return false
	}
	return !slices.ContainsFunc(s.Attempts, func(a run.Attempt) bool { return len(a.Opinions) > 0 && !a.Void })
}
