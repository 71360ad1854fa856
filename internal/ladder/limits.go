package ladder

import (
	"cmp"
	"time"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

const maxGrace = 2 * time.Minute

// Allowance is what the next attempt may spend on a rung.
func Allowance(s *run.Status, rung int) money.USD {
	if left, own := rungLeft(s, rung); own {
		return left
	}
	return moneyLeft(s)
}

// moneyLeft is what the agents have. A fix that its reviewers could not be paid to read would be in doubt.
func moneyLeft(s *run.Status) money.USD { return max(0, s.Limits.Budget-s.Cost-reserve(s)) }

func reserve(s *run.Status) money.USD {
	if !s.Tactics.Council.Priced() {
		return 0
	}
	return cmp.Or(s.Tactics.Council.Budget, s.Limits.Budget/5)
}

// ForReview is what one review may spend, by all of the council.
func ForReview(s *run.Status) money.USD {
	left := max(0, s.Limits.Budget-s.Cost)
	return min(left, cmp.Or(s.Tactics.Council.Budget, left))
}

// rungLeft is what remains of a rung's own budget, if it has one that would end before the run's.
func rungLeft(s *run.Status, rung int) (left money.USD, own bool) {
	left = s.Ladder[rung-1].Budget
	for _, a := range s.Attempts {
		if a.Rung == rung {
			left -= a.Cost
		}
	}
	return max(0, left), s.Ladder[rung-1].Budget > 0 && left < moneyLeft(s)
}

// rungSpent reports whether the last attempt came to the end of its rung's budget, and not the run's.
func rungSpent(s *run.Status) bool {
	last := Latest(s)
	left, own := rungLeft(s, last.Rung)
	return own && (left == 0 || last.Refused && !last.OutOfTokens)
}

// outOfMoney reports whether the run cannot pay for an attempt on rung, which may be past the end.
func outOfMoney(s *run.Status, rung int) bool {
	if len(s.Attempts) > 0 {
		if last := Latest(s); rungSpent(s) {
			return rung > len(s.Ladder)
		} else if last.Refused && !last.OutOfTokens && !s.RevisedSince(last) {
			return true
		}
	}
	return moneyLeft(s) == 0 && (s.Cost > 0 || rung <= len(s.Ladder) && s.Ladder[rung-1].Priced)
}

// TokensLeft is how many the next attempt may use. Zero means any number.
func TokensLeft(s *run.Status) int64 {
	if s.Tactics.Council != nil && len(s.Reviewing) == 0 { // as with money, a fifth is kept for it
		return tokensBelow(s, s.Limits.Tokens-s.Limits.Tokens/5)
	}
	return tokensBelow(s, s.Limits.Tokens)
}

func tokensBelow(s *run.Status, limit int64) int64 {
	if limit == 0 {
		return 0
	}
	return max(1, limit-s.TokensUsed())
}

func outOfTokens(s *run.Status) bool {
	if s.Limits.Tokens == 0 || len(s.Attempts) == 0 {
		return false
	}
	last := Latest(s)
	return last.OutOfTokens && !s.RevisedSince(last) || s.TokensUsed() >= s.Limits.Tokens
}

// TimeLeft is how much longer the run may work.
func TimeLeft(s *run.Status) time.Duration {
	return max(0, s.Limits.RunTimeout.Duration-s.Elapsed.Duration)
}

// TimeToVerify is TimeLeft and a little more, so that work which used the last of a run's time
// can still be judged.
func TimeToVerify(s *run.Status) time.Duration {
	grace := min(maxGrace, s.Limits.RunTimeout.Duration)
	return max(0, s.Limits.RunTimeout.Duration+grace-s.Elapsed.Duration)
}

// TimeUp is the ending of a run whose time ran out in the middle of its checks.
func TimeUp(s *run.Status) run.Ending {
	if s.Review == nil && len(s.Attempts) > 0 && outOfMoney(s, s.Attempts[len(s.Attempts)-1].Rung) {
		return run.End(run.BudgetExhausted, run.OutOfMoney)
	}
	return run.End(run.BudgetExhausted, run.OutOfTime)
}
