package workflows

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/proofloop/proofloop/internal/run"
)

// A history that no longer replays is a run that an upgrade would strand. Version the change with
// workflow.GetVersion; do not record the history again.
func TestRecordedHistoriesReplay(t *testing.T) {
	for _, outcome := range []run.Outcome{
		run.Verified, run.NeedsReview, run.NotReproduced, run.Blocked, run.BudgetExhausted, run.Failed, run.Cancelled,
		"paused_at_a_boundary", "paused_now", "benchmark_paused", "trial_paused", "optimize_paused", "benchmark_reopened", "optimize_reopened",
		"candidate_accepted", "candidates_paused", "cluster_failed", "reviewer_objected", "review_blocked_by_the_council",
		"verify_verified", "verify_concerns", "verify_blocked",
		"benchmark_finished", "benchmark_budget", "benchmark_infra", "benchmark_cancelled", "benchmark_continued",
		"trial_repair", "trial_lone", "trial_harbor", "trial_infra", "trial_cut",
		"optimize_complete", "optimize_ceiling", "optimize_infra", "optimize_cancelled", "optimize_killed", "optimize_continued", "propose_",
	} {
		histories, err := filepath.Glob("testdata/" + string(outcome) + "*")
		require.NoError(t, err)
		require.NotEmpty(t, histories, "`make histories` records one for %s", outcome)
		for _, path := range histories {
			t.Run(filepath.Base(path), func(t *testing.T) { replay(t, path) })
		}
	}
}

func replay(t *testing.T, path string) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	var text io.Reader = file
	if filepath.Ext(path) == ".gz" {
		text, err = gzip.NewReader(file)
		require.NoError(t, err)
	}
	history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
	require.NoError(t, err)
	replayer := worker.NewWorkflowReplayer()
	for _, workflow := range []any{Repair, Verify, Benchmark, Trial, Optimize, Propose, Attempt, Review, Trigger} {
		replayer.RegisterWorkflow(workflow)
	}
	require.NoError(t, replayer.ReplayWorkflowHistory(quiet, history))
}
