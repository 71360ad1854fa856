// Package ladder decides what a repair does next. It is pure: everything follows from the run's
// status, with no clock, disk or Docker.
//
// Workflows call it, so a change to any decision here changes how old histories replay.
package ladder

import (
	"slices"
	"strconv"

	"github.com/proofloop/proofloop/internal/run"
)

// maxViolations is the integrity violation that ends a run. The first may be an honest mistake.
const maxViolations = 2

// Decide gives the next attempt of a run whose base has been checked, or else its ending.
func Decide(s *run.Status) (next *run.Step, ending run.Ending) {
	switch {
	case len(s.Base.Flaky) > 0:
		return nil, run.End(run.NotReproduced, run.Flaky)
	case s.Base.Distance.Failing == 0 && s.Recipe == "":
		return nil, run.End(run.NotReproduced, run.PassesOnBase)
	case assumptionsDenied(s):
		return nil, blockedByNo
	case s.Recipe == run.Heal:
		return heal(s)
	}
	return decide(s)
}

// decide is the loop itself, which is a whole repair or one phase of Heal.
func decide(s *run.Status) (next *run.Step, ending run.Ending) {
	n, reopening := len(s.Attempts)+1, s.Reopening()
	if reopening.Carries > 0 && n == reopening.Attempts+1 {
		return carrying(s, s.Attempts[reopening.Carries-1]), run.Ending{}
	}
	if ending, ok := concluded(s); ok {
		return nil, ending
	} else if from, ok := stranded(s); ok {
		return carrying(s, from), run.Ending{}
	}
	rung, continues := reopening.Rung, reopening.Continues
	if !justReopened(s) || Reached(s).begins(s) {
		rung, continues = climb(s, reopening.Attempts)
	}
	last := run.End(run.Blocked, run.LadderExhausted)
	for ; rung <= len(s.Ladder); rung, continues = rung+1, false {
		if left, own := rungLeft(s, rung); own && left == 0 { // only a revision comes back to one
			last = run.End(run.BudgetExhausted, run.OutOfMoney)
		} else if why, barred := withheld(s, run.OnRung, strconv.Itoa(rung)); !barred {
			break
		} else if last = why; why == blockedOnInput {
			return nil, why
		}
	}
	switch {
	case outOfMoney(s, rung):
		return nil, run.End(run.BudgetExhausted, run.OutOfMoney)
	case outOfTokens(s):
		return nil, run.End(run.BudgetExhausted, run.OutOfTokens)
	case TimeLeft(s) <= 0:
		return nil, run.End(run.BudgetExhausted, run.OutOfTime)
	case n > s.MostAttempts():
		return nil, run.End(run.BudgetExhausted, run.OutOfAttempts)
	case rung > len(s.Ladder):
		return nil, last
	}
	on := s.Ladder[rung-1]
	return &run.Step{N: n, Rung: rung, Agent: on.Agent, Model: on.Model, Continues: continues}, run.Ending{}
}

// justReopened reports whether the run has been reopened, and no agent has run since.
func justReopened(s *run.Status) bool {
	reopening := s.Reopening()
	return reopening.N > 0 && !slices.ContainsFunc(s.Attempts[reopening.Attempts:], func(a run.Attempt) bool { return !a.Borrows() })
}

// concluded gives the endings that evidence, an agent or a person brings about, whatever limits remain.
func concluded(s *run.Status) (run.Ending, bool) {
	attempts := filter(s.Attempts, func(a run.Attempt) bool { return !a.Void })
	if len(attempts) == 0 {
		return run.Ending{}, false
	}
	switch last := Latest(s); last.Result {
	case run.Accepted:
		if last.Phase.Edits() {
			return run.Ending{}, false
		}
		if ending, barred := withheld(s, run.Delivery, last.Tree.V); barred {
			return ending, true
		}
		return Conclude(last), true
	case run.CannotSatisfy:
		return run.End(run.Blocked, run.Unsatisfiable), true
	case run.NeedsInput:
		asked, _ := question(s, last.N)
		return blockedOnInput, asked.Reply == nil
	default:
		violations := filter(attempts, func(a run.Attempt) bool { return a.Result == run.Rejected })
		return run.End(run.Blocked, run.Integrity), len(run.Rounds(violations)) >= maxViolations // those of one round had no warning
	}
}

func filter(attempts []run.Attempt, keep func(run.Attempt) bool) []run.Attempt {
	return slices.DeleteFunc(slices.Clone(attempts), func(a run.Attempt) bool { return !keep(a) })
}
