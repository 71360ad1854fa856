package report

import (
	"fmt"
	"strings"

	"github.com/proofloop/proofloop/internal/evidence"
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
	last := ladder.Latest(s)
	if last.Result == run.CannotSatisfy || last.Result == run.NeedsInput {
		add("check", last.Claim.Check)
		add("agent's claim", last.Claim.Reason)
	}
	if n := len(s.Requests); n > 0 && (s.Reason.V == run.WantsInput || s.Reason.V == run.Denied) {
		add("request", Reply(s.Requests[n-1]))
	}
	add("phases", phases(s.Stages))
	add("branch", s.Branch.V)
	best, hasBest := ladder.Best(s)
	switch {
	case s.Delivers():
		add("change", text.Count(best.Files, "file"))
	case hasBest && best.Result == run.Accepted:
		add("not delivered", fmt.Sprintf("attempt %d, %s changed, which no gate refused: proofloop diff %s", best.N, text.Count(best.Files, "file"), s.ID))
	case hasBest:
		add("best so far", fmt.Sprintf("attempt %d, %s changed, not verified: proofloop diff %s", best.N, text.Count(best.Files, "file"), s.ID))
		add("unresolved", strings.TrimPrefix(Verdict(s, best), string(best.Result)+": "))
	case s.Base != nil && s.Outcome.V != run.NotReproduced && s.Recipe != run.Heal:
		add("unresolved", s.Base.Summary)
	}
	if !s.Delivers() {
		add("last attempt", strings.Join(last.Notes, "; "))
	}
	add("review", review(best))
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
	resume := "proofloop resume " + s.ID
	logs, inspect := "proofloop logs "+s.ID, fmt.Sprintf("proofloop diff %s, then proofloop apply %[1]s", s.ID)
	switch s.Outcome.V {
	case run.Verified:
		if s.Recipe != "" {
			return "the change passed every gate in a fresh sandbox", inspect
		}
		return "the fix passed every check in a fresh sandbox", inspect
	case run.NeedsReview:
		if record, _ := ladder.Latest(s).Reviewed(); record.Result == evidence.Inconclusive {
			inspect = fmt.Sprintf("proofloop diff %s; or have it reviewed again, by proofloop verify --head %s with its contract", s.ID, run.Branch(s.ID))
		} else if open := s.Grilling.Assumptions(); len(open) > 0 && s.Acknowledgement() == nil {
			inspect = fmt.Sprintf("proofloop diff %s; then acknowledge each assumption, as by proofloop receipt waive %[1]s %s REASON", s.ID, open[0].ID)
		}
		return "no check refused the fix, but a person should look: " + text.Safe(s.Reason.V), inspect
	case run.Failed:
		if len(s.Attempts) == 0 && s.Cost == 0 {
			return text.Safe(s.Reason.V), "mend that, and start a new run"
		}
		return text.Safe(s.Reason.V), "mend that; then " + resume + " --retry"
	case run.Cancelled:
		return "the run was stopped", ""
	case run.Finished:
		return "its tree went to the grader", ""
	}
	switch s.Reason.V {
	case run.PassesOnBase:
		if len(s.Attempts) > 0 {
			return "its new checks pass on the base, so they would prove nothing", resume + " with -f or --check that fail there; its work is kept"
		}
		return "the checks already pass, so there is nothing to repair", "if they fail for you, compare with the sandbox's output: " + logs
	case run.Flaky:
		return s.Base.Summary + ", so a pass would prove nothing", "make the check deterministic; both outputs are in " + logs
	case run.Unsatisfiable:
		return "the agent says that a check cannot be met honestly; the checks are untouched",
			"weigh its claim, which is unverified; then run again on a corrected test, or " + resume + " with -f or --check"
	case run.WantsInput:
		if n := len(s.Requests); n > 0 && s.Requests[n-1].Topic != run.Question {
			return "it needs an approval: " + s.Requests[n-1].Message, resume + " --retry, at a terminal, asks again"
		}
		return "the agent asks for a decision", resume + " --answer TEXT"
	case run.Denied:
		return "a person said no", resume + " --retry asks again"
	case run.NoChange:
		return "no phase found anything to do that kept the boundaries", "see " + logs + "; say what to modernise with --goal, for which proofloop assess has a list"
	case run.Refused:
		return "the work of the earlier phases did not pass a second time", "see " + logs + " for what is flaky"
	case run.Integrity:
		return "the agent twice changed what judges it, and was reverted", "see " + logs + "; if the change was fair, list its path under editable"
	case run.LadderExhausted:
		return "every rung stalled", "see " + logs + "; say more with --goal, or add a stronger rung to the ladder"
	case run.OutOfTokens:
		return "limits.tokens could not cover another model call", resume + " --tokens N"
	case run.OutOfMoney:
		if n := len(s.Attempts); n > 0 && s.Ladder[s.Attempts[n-1].Rung-1].Budget > 0 && ladder.Allowance(s, s.Attempts[n-1].Rung) < s.Limits.Budget-s.Cost {
			return "the last rung's budget could not cover another model call", "raise that rung's budget_usd; then " + resume + " -f FILE"
		}
		return "the budget could not cover another model call", resume + " --budget USD, with a higher total"
	case run.OutOfTime:
		if s.Base == nil {
			return "the run's time ran out in set-up or in the checks on the base", "give a check that hangs a timeout, or raise limits.run_timeout"
		}
		return "the run's time ran out", resume + " --time TIME, with a higher total"
	default:
		return "the attempts ran out", "see " + logs + "; then " + resume + " --attempts N, or -f with its contract and a stronger ladder"
	}
}
