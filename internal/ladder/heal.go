package ladder

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/tree"
)

// Place is how far a run of Heal has got. Any other run stays at the zero one.
type Place struct {
	Phase run.Phase
	After int // the attempts before the phase
	Kept  int // the last accepted attempt, whose tree the phase starts from; zero: the base

	ended []run.Stage
}

// Reached follows a run's attempts from phase to phase. One that edits ends with a tree that is accepted, or with an
// agent that finds nothing to do.
func Reached(s *run.Status) (at Place) {
	if s.Recipe != run.Heal {
		return at
	}
	at.Phase = run.Stabilise
	for _, round := range run.Rounds(s.Attempts) {
		end := func(a run.Attempt, state run.StageState) {
			at.ended = append(at.ended, run.Stage{Phase: a.Phase, State: state, Attempt: a.N})
			at.Phase, at.After = a.Phase.Next(), round[len(round)-1].N
		}
		switch a := leader(s, round); {
		case a.Void, a.Phase == "":
		case a.Phase == run.Validate && at.Phase != run.Validate:
			at.ended, at.Phase = append(at.ended, run.Stage{Phase: at.Phase, State: run.Stalled, Attempt: a.N - 1}), run.Validate
		case a.Phase == run.Validate:
		case a.Result == run.Accepted:
			end(a, run.Done)
			at.Kept = a.N
		case a.Tree.V == treeOf(s, at.Kept).ID && content(s, a):
			end(a, run.Unchanged)
		}
	}
	return at
}

// content reports whether an agent that changed nothing meant to, and was not just stopped or unable.
func content(s *run.Status, a run.Attempt) bool {
	meant := a.Claim.Kind == "ready" || a.Claim.Kind == "" && len(a.Notes) == 0
	return meant && a.Result == run.Repeated && !a.Refused && !a.Uncounted && !s.Ladder[a.Rung-1].ReadOnly
}

// begins reports whether the next attempt is the first of a later phase.
func (at Place) begins(s *run.Status) bool { return at.After > 0 && at.After == len(s.Attempts) }

// heal is Decide for a run of Heal. A phase that stalls leaves what the earlier ones did to be validated.
func heal(s *run.Status) (*run.Step, run.Ending) {
	at, last := Reached(s), Latest(s)
	step, ending := decide(s)
	stalls := ending == run.End(run.Blocked, run.LadderExhausted) || ending == run.End(run.Blocked, run.Unsatisfiable)
	switch {
	case step != nil && step.Carries > 0:
		step.Phase = cmp.Or(acceptedIn(s, s.Attempts[step.Carries-1]), at.Phase)
		return step, ending
	case at.Phase.Edits() && step != nil:
		step.Phase = at.Phase
		return step, ending
	case at.Phase.Edits() && (!stalls || at.Kept == 0):
		return nil, ending
	case at.Kept == 0:
		return nil, run.End(run.Blocked, run.NoChange)
	case last.Phase != run.Validate || unjudged(last):
		step = carrying(s, s.Attempts[at.Kept-1])
		step.Phase = run.Validate
		return step, run.Ending{}
	case last.Result != run.Accepted:
		return nil, run.End(run.Blocked, run.Refused)
	}
	if i := slices.IndexFunc(at.ended, func(stage run.Stage) bool { return stage.State == run.Stalled }); i >= 0 && ending.Outcome.V != run.Blocked {
		stall := fmt.Sprintf("the phase %s stalled, so this is only the work of those before it", at.ended[i].Phase)
		return nil, run.End(run.NeedsReview, joined(append([]string{stall}, last.Findings(evidence.Doubt)...)))
	}
	return nil, ending
}

// acceptedIn gives the phase whose work a tree was, if it was accepted under checks that have since changed.
func acceptedIn(s *run.Status, a run.Attempt) run.Phase {
	first, _ := find(s.Attempts, func(b run.Attempt) bool { return a.Void && b.Tree == a.Tree && b.Result == run.Accepted })
	return first.Phase
}

// Stages gives each phase of a run of Heal, and nothing for any other run.
func Stages(s *run.Status) (stages []run.Stage) {
	if s.Recipe != run.Heal {
		return nil
	}
	at, last := Reached(s), Latest(s)
	if s.Base == nil {
		at.Phase = run.Capture
	}
	for i, phase := range run.Phases {
		stage, ended := find(at.ended, func(stage run.Stage) bool { return stage.Phase == phase })
		switch stage.Phase = phase; {
		case ended:
		case phase == run.Capture && s.Base != nil:
			stage.State = run.Done
		case phase == run.Validate && last.Phase == phase && last.Result == run.Accepted && !last.Void:
			stage.State, stage.Attempt = run.Done, last.N
		case phase == run.Validate && s.Reason.V == run.NoChange, i < slices.Index(run.Phases, at.Phase):
			stage.State = run.Skipped
		case phase == at.Phase && s.Outcome.V == run.Blocked:
			stage.State = run.Stalled
		case phase == at.Phase:
			stage.State = run.Begun
		default:
			stage.State = run.Pending
		}
		stages = append(stages, stage)
	}
	return stages
}

// Stabilised gives the tree that was accepted in Heal's first phase, or the zero one.
func Stabilised(s *run.Status) (candidate tree.Candidate) {
	if ended := Reached(s).ended; len(ended) > 0 && ended[0].Phase == run.Stabilise && ended[0].State == run.Done {
		candidate = treeOf(s, ended[0].Attempt)
	}
	return candidate
}

// healed is Best for a run of Heal that has kept something.
func healed(s *run.Status, at Place) run.Attempt {
	if last := Latest(s); last.Phase == run.Validate {
		return last
	}
	return s.Attempts[at.Kept-1]
}

// mending is the attempt that a phase goes on from: its last that only reviewers have refused, or else the one
// that it began from. So a tree that broke a boundary, or any check, is reverted.
func mending(s *run.Status, at Place) int {
	for _, a := range slices.Backward(leaders(s, s.Attempts[at.After:])) {
		if blocker, _ := a.Blocker(); blocker.Name == run.ReviewGate && !a.Void {
			return a.N
		}
	}
	return at.Kept
}

// StandingReview gives the council's record for a tree that is being validated, which is not bought twice.
func StandingReview(s *run.Status, a run.Attempt) (record evidence.Record, ok bool) {
	if a.Phase != run.Validate {
		return record, false
	}
	record, ok = s.Attempts[Reached(s).Kept-1].Reviewed()
	record.Cost, record.Tokens, record.Seconds = 0, 0, 0
	return record, ok
}
