package report

import (
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/ladder"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
)

// Summary is a run's result for a person: a headline, and labelled rows under it.
type Summary struct {
	Headline Line
	Rows     [][2]string
}

// Summarize says how a run ended, what is unresolved and what to try next.
func Summarize(s *run.Status) Summary {
	switch {
	case s.Review != nil:
		return summarizeReview(s)
	case s.Batch != nil:
		return summarizeBenchmark(s)
	case s.Study != nil:
		return summarizeOptimization(s)
	case s.Commission != nil:
		return summarizeProposer(s)
	case s.Trial != nil:
		return summarizeTrial(s)
	}
	meaning, next := explain(s)
	summary := Summary{Headline: Line{Text: Outcome(s) + ": " + meaning, Tone: Bad}}
	if s.Outcome.V == run.Verified {
		summary.Headline.Tone = Good
	}
	add := func(label, value string) {
		if value != "" {
			summary.Rows = append(summary.Rows, [2]string{label, text.Safe(value)})
		}
	}
	if n := len(s.Attempts); n > 0 && (s.Attempts[n-1].Result == run.CannotSatisfy || s.Attempts[n-1].Result == run.NeedsInput) {
		add("check", s.Attempts[n-1].Claim.Check)
		add("agent's claim", s.Attempts[n-1].Claim.Reason)
	}
	add("branch", s.Branch.V)
	best, hasBest := ladder.Best(s)
	switch {
	case s.Delivers():
		add("change", text.Count(best.Files, "file"))
	case hasBest:
		add("best so far", fmt.Sprintf("attempt %d, %s changed, not verified: proofloop diff %s", best.N, text.Count(best.Files, "file"), s.ID))
		add("unresolved", strings.TrimPrefix(Verdict(s, best), string(best.Result)+": "))
	case s.Base != nil && s.Outcome.V != run.NotReproduced:
		add("unresolved", s.Base.Summary)
	}
	if n := len(s.Attempts); n > 0 && !s.Delivers() {
		add("last attempt", strings.Join(s.Attempts[n-1].Notes, "; "))
	}
	add("spent", fmt.Sprintf("%s of %s, %s, %s", Cost(s.Spend), s.Limits.Budget, text.Count(len(s.Attempts), "attempt"), text.Duration(s.Elapsed.Duration)))
	add("receipt", s.Receipt.V)
	add("next", next)
	return summary
}

// Outcome is a run's outcome with its reason where that is a word, or else its state.
func Outcome(s *run.Status) string {
	if s.Review != nil && s.Verdict().V != "" {
		return s.Verdict().V
	}
	switch s.Outcome.V {
	case "":
		return string(s.State)
	case run.NotReproduced, run.Blocked, run.BudgetExhausted:
		return fmt.Sprintf("%s (%s)", s.Outcome.V, s.Reason.V)
	default:
		return string(s.Outcome.V)
	}
}

func explain(s *run.Status) (meaning, next string) {
	logs, review := "proofloop logs "+s.ID, fmt.Sprintf("proofloop diff %s, then proofloop apply %[1]s", s.ID)
	switch s.Outcome.V {
	case run.Verified:
		return "the fix passed every check in a fresh sandbox", review
	case run.NeedsReview:
		return "no check refused the fix, but a person should look: " + text.Safe(s.Reason.V), review
	case run.Failed:
		return text.Safe(s.Reason.V), "mend that, and start a new run"
	case run.Cancelled:
		return "the run was stopped", ""
	case run.Finished:
		return "its tree went to the grader", ""
	}
	switch s.Reason.V {
	case run.PassesOnBase:
		return "the checks already pass, so there is nothing to repair", "if they fail for you, compare with the sandbox's output: " + logs
	case run.Flaky:
		return s.Base.Summary + ", so a pass would prove nothing", "make the check deterministic; both outputs are in " + logs
	case run.Unsatisfiable:
		return "the agent says that a check cannot be met honestly; the checks are untouched",
			"weigh its claim, which is unverified; then correct the check or the objective, and run again"
	case run.WantsInput:
		return "the agent asks for a decision", "put the answer in --goal or the contract's objective, and run again"
	case run.Integrity:
		return "the agent twice changed what judges it, and was reverted", "see " + logs + "; if the change was fair, list its path under editable"
	case run.LadderExhausted:
		return "every rung stalled", "see " + logs + "; say more with --goal, or add a stronger rung to the ladder"
	case run.OutOfTokens:
		return "limits.tokens could not cover another model call", "run again with a higher limits.tokens"
	case run.OutOfMoney:
		if n := len(s.Attempts); n > 0 && ladder.Allowance(s, s.Attempts[n-1].Rung) < s.Limits.Budget-s.Cost {
			return "the last rung's budget could not cover another model call", "run again with a higher budget_usd on that rung"
		}
		return "the budget could not cover another model call", "run again with a higher --budget"
	case run.OutOfTime:
		if s.Base == nil {
			return "the run's time ran out in set-up or in the checks on the base", "give a check that hangs a timeout, or raise limits.run_timeout"
		}
		return "the run's time ran out", "run again with a higher limits.run_timeout"
	default:
		return "the attempts ran out", "see " + logs + "; run again with a higher limits.attempts, or a stronger model"
	}
}
