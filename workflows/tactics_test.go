package workflows

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/proofloop/proofloop/internal/council"
	"github.com/proofloop/proofloop/internal/evidence"
	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

const cent = money.Dollar / 100

func (w *world) withCandidates(n int) *world {
	w.ladder = []run.Rung{{Priced: true, Candidates: slices.Repeat([]run.Rung{{Priced: true}}, n)}}
	return w
}

func (w *world) withClusters(merged run.Merged) *world {
	w.prepared.Partition = &run.Partition{Clusters: make([]run.Cluster, 2)}
	w.OnActivity(do.Merge, mock.Anything, mock.Anything).Return(merged, nil)
	return w
}

// withCouncil has two reviewers, at a cent each. The first has a finding for each word of a tree after "right", and
// the second breaks on a tree that is "baffling".
func (w *world) withCouncil() (reviewed *[]string) {
	reviewed, w.gates = new([]string), append(w.gates, council.Gate)
	w.tactics.Council = &run.Council{Reviewers: []run.Reviewer{{Name: "one", Priced: true, Weight: 1}, {Name: "two", Priced: true, Weight: 1}}}
	w.tactics.Council.Timeout.Duration = time.Minute
	w.OnActivity(do.RunReviewer, mock.Anything, mock.Anything).Return(func(_ context.Context, task run.AgentTask) (run.Opinion, error) {
		opinion := run.Opinion{Spend: run.Spend{Cost: cent}}
		if task.Step.Reviewer == 1 {
			*reviewed = append(*reviewed, task.Reviews.ID)
			for _, id := range strings.Fields(task.Reviews.ID)[1:] {
				opinion.Objections = append(opinion.Objections, run.Objection{ID: id, Severity: "high"})
			}
		} else if task.Reviews.ID == "baffling" {
			return opinion, temporal.NewNonRetryableApplicationError("the key was refused", "Permanent", nil)
		}
		return opinion, nil
	})
	return reviewed
}

func resultsOf(s RepairResult) (results []run.Result) {
	for _, a := range s.Attempts {
		results = append(results, a.Result)
	}
	return results
}

func TestCandidatesAreChosenByEvidenceThenSizeThenCost(t *testing.T) {
	candidates := []run.Work{work("hidden", 1), work("right, at length", 1), work("right too", 5), work("right two", 4), work("doubtful", 1)}
	w := newWorld(func(task run.AgentTask) (run.Work, error) { return candidates[task.Attempt-1], nil }).withCandidates(5)
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, "right two", s.Tree.V)
	assert.Equal(t, 3, slices.IndexFunc(s.Attempts, func(a run.Attempt) bool { return a.Chosen }))
	assert.Equal(t, 12*cent, s.Cost)
	assert.Equal(t, 8*time.Minute, s.Elapsed.Duration, "their time is that of the longest")
	for _, task := range w.agentTasks {
		assert.Equal(t, 20*cent, task.Allowance)
	}
}

func TestCandidatesStallAsOne(t *testing.T) {
	w := newWorld(trees("visible a", "visible b", "visible c", "visible d", "right")).withCandidates(2)
	w.ladder = append(w.ladder, run.Rung{Priced: true})
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, 2, s.Attempts[4].Rung, "one failure in both of a round is not yet a stall")
}

func TestARoundFailsOnlyIfEveryCandidateBreaks(t *testing.T) {
	for broken, want := range map[int]run.Outcome{1: run.Verified, 2: run.Failed} {
		w := newWorld(func(task run.AgentTask) (run.Work, error) {
			if task.Attempt <= broken {
				return run.Work{}, temporal.NewNonRetryableApplicationError("no key", "Permanent", nil)
			}
			return work("right", 30), nil
		}).withCandidates(2)
		s := w.repair(t)
		assert.Equal(t, want, s.Outcome.V)
		assert.Equal(t, 60*cent, s.Cost, "what a broken one had spent is counted")
		assert.True(t, s.Attempts[0].Uncounted)
	}
}

func TestTheFirstVerifiedCandidateStopsTheRest(t *testing.T) {
	w := newWorld(nil).withCandidates(2)
	w.ladder[0].First = true
	w.OnActivity(do.RunAgent, mock.Anything, mock.MatchedBy(func(task run.AgentTask) bool { return task.Attempt == 1 })).After(time.Hour).Return(work("right", 10), nil)
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).Return(work("right, at length", 10), nil)
	s := w.repair(t)
	assert.Equal(t, "right, at length", s.Tree.V)
	assert.True(t, s.Attempts[0].Outrun)
	assert.Equal(t, 40*cent, s.Cost)
}

func TestClustersAreVerifiedAgainAsAWhole(t *testing.T) {
	w := newWorld(trees("visible a", "visible b")).withClusters(run.Merged{Work: work("right", 0)})
	s := w.repair(t)
	assert.Equal(t, []run.Result{run.NotAccepted, run.NotAccepted, run.Accepted}, resultsOf(s))
	assert.Equal(t, []int{1, 2}, s.Attempts[2].Merges)
	assert.Contains(t, w.gatesRun, "right@hidden")

	w = newWorld(trees("visible a", "visible b", "", "right")).withClusters(run.Merged{Work: work("hidden", 0)})
	s = w.repair(t)
	assert.Equal(t, []run.Result{run.NotAccepted, run.NotAccepted, run.NotAccepted, run.Accepted}, resultsOf(s))
	assert.Equal(t, 80*cent, w.agentTasks[2].Allowance)
}

func TestAConflictFallsBackToOneAgent(t *testing.T) {
	w := newWorld(trees("visible a", "visible b", "right")).withClusters(run.Merged{Conflict: "NOTES"})
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, "NOTES", s.Partition.Conflict)
	assert.Equal(t, run.Step{N: 3, Rung: 1}, s.Attempts[2].Step)
}

func TestARunBeginsOnItsRoute(t *testing.T) {
	w := newWorld(trees("right"))
	w.prepared.Route = &run.Route{Rung: 2, Why: "it is hard"}
	s := w.repair(t)
	assert.Equal(t, 2, s.Attempts[0].Rung)
	assert.Equal(t, "it is hard", s.Route.Why)
}

func TestOnlyLowConfidenceInAFailureMovesUp(t *testing.T) {
	for confidence, want := range map[float64][]int{0.2: {1, 2, 2}, 0.5: {1, 1, 1}} {
		s := newWorld(func(task run.AgentTask) (run.Work, error) {
			made, _ := trees("visible", "hidden", "right")(task)
			made.Claim.Confidence = &confidence
			return made, nil
		}).repair(t)
		assert.Equal(t, run.Verified, s.Outcome.V)
		assert.Equal(t, want, []int{s.Attempts[0].Rung, s.Attempts[1].Rung, s.Attempts[2].Rung})
	}
}

func TestStallAfterIsThePatience(t *testing.T) {
	for patience, want := range map[int]int{0: 2, 1: 1, 3: 3} {
		w := newWorld(trees("visible a", "visible b", "visible c"))
		w.ladder, w.tactics.StallAfter = w.ladder[:1], patience
		s := w.repair(t)
		assert.Equal(t, run.End(run.Blocked, run.LadderExhausted), s.Ending)
		assert.Len(t, s.Attempts, want)
	}
}

func TestAnAgentIsStoppedAtTheCheckpointThatPasses(t *testing.T) {
	checkpoints := []string{"base", "visible", "visible", "doubtful", "right", "hidden"}
	w := newWorld(nil)
	w.tactics.VerifyEvery.Duration = time.Minute
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).After(time.Hour).Return(work("hidden", 90), nil)
	w.OnActivity(do.Peek, mock.Anything, mock.Anything).Return(func(context.Context, run.Task) (run.Work, error) {
		defer func() { checkpoints = checkpoints[1:] }()
		return work(checkpoints[0], 0), nil
	})
	s := w.repair(t)
	assert.Equal(t, run.Verified, s.Outcome.V)
	assert.Equal(t, "right", s.Tree.V, "and not the tree that it had got to by then")
	assert.Equal(t, []string{"visible@visible", "doubtful@visible", "doubtful@hidden", "right@visible", "right@hidden"}, w.gatesRun)
	assert.Equal(t, 30*cent, s.Cost)
	assert.Equal(t, 3, s.Attempts[0].Checkpoints)
}

func TestTheCouncilComesLastAndIsPaidFromTheBudget(t *testing.T) {
	w := newWorld(trees("hidden", "right a", "right"))
	reviewed := w.withCouncil()
	s := w.repair(t)
	assert.Equal(t, []run.Result{run.NotAccepted, run.NotAccepted, run.Accepted}, resultsOf(s))
	assert.Equal(t, []string{"right a", "right"}, *reviewed)
	assert.Equal(t, 34*cent, s.Cost)
	assert.Equal(t, s.Spend, s.Counted())
	assert.Equal(t, 80*cent, w.agentTasks[0].Allowance)
}

func TestTheSameFindingTwiceIsAStall(t *testing.T) {
	w := newWorld(trees("right a", "right b", "right c a"))
	w.withCouncil()
	w.ladder = w.ladder[:1]
	s := w.repair(t)
	assert.Equal(t, run.End(run.Blocked, run.LadderExhausted), s.Ending)
	assert.Len(t, s.Attempts, 3)
}

func TestAReviewerThatBreaksLeavesADoubt(t *testing.T) {
	w := newWorld(trees("baffling"))
	w.withCouncil()
	s := w.repair(t)
	assert.Equal(t, run.End(run.NeedsReview, "the review of two is inconclusive: the key was refused"), s.Ending)
	record, _ := s.Attempts[0].Reviewed()
	assert.Equal(t, evidence.Inconclusive, record.Result)
	assert.Nil(t, record.Score)
	assert.Equal(t, 41*cent, s.Cost)
}

func TestNoCandidateIsAcceptedUnreviewed(t *testing.T) {
	w := newWorld(trees("right-at-great-length", "right-enough", "right a")).withCandidates(3)
	reviewed := w.withCouncil()
	s := w.repair(t)
	assert.Equal(t, []string{"right a", "right-enough"}, *reviewed)
	assert.Equal(t, []run.Result{run.NotAccepted, run.Accepted, run.NotAccepted}, resultsOf(s))
	assert.Equal(t, "right-enough", s.Tree.V)
}

func TestARunIsRememberedAndDoesWithoutIt(t *testing.T) {
	var remembered []run.Outcome
	w := newWorld(trees("right"))
	w.tactics.Memory = true
	w.OnActivity(do.Remember, mock.Anything, mock.Anything).Return(func(_ context.Context, s run.Status) error {
		remembered = append(remembered, s.Outcome.V)
		return errors.New("the store is down")
	})
	assert.Equal(t, run.Verified, w.repair(t).Outcome.V)
	require.NotEmpty(t, remembered)
	assert.Equal(t, run.Verified, remembered[0])
}

func TestARefusedTreeGetsNoSecondOpinion(t *testing.T) {
	w := newWorld(trees("right a", "right a", "right", "right a")).withCandidates(2)
	reviewed := w.withCouncil()
	s := w.repair(t)
	assert.Equal(t, []string{"right a", "right"}, *reviewed)
	assert.Equal(t, []run.Result{run.NotAccepted, run.Repeated, run.Accepted, run.Repeated}, resultsOf(s))
}

func TestAnAgentIsNotStoppedBeforeItHasHeededItsReviewers(t *testing.T) {
	w := newWorld(nil)
	w.withCouncil()
	w.tactics.VerifyEvery.Duration = time.Minute
	w.OnActivity(do.RunAgent, mock.Anything, mock.Anything).After(5*time.Minute).Return(work("right", 10), nil)
	w.OnActivity(do.Peek, mock.Anything, mock.Anything).Return(func(_ context.Context, task run.Task) (run.Work, error) {
		return work([]string{"right a", "right a b"}[task.Attempt-1], 0), nil
	})
	s := w.repair(t)
	assert.Equal(t, []run.Result{run.NotAccepted, run.Accepted}, resultsOf(s))
	assert.Equal(t, "right", s.Tree.V)
}
