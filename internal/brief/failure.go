package brief

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/proofloop/proofloop/internal/agent"
	"github.com/proofloop/proofloop/internal/chat"
	"github.com/proofloop/proofloop/internal/corpus"
	"github.com/proofloop/proofloop/internal/diagnostic"
	"github.com/proofloop/proofloop/internal/dossier"
	"github.com/proofloop/proofloop/internal/plan"
	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/store"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trial"
)

// These keep the evidence within what a model reads with care.
const (
	maxFailures  = 50
	maxClusters  = 20
	lastCalls    = 5
	fewFailures  = 3
	graderOutput = 800
)

// Pattern is a class of error.
type Pattern string

// A failure has the first of these that fits.
const (
	Timeout         Pattern = "timeout"
	Crash           Pattern = "crash"
	OutOfBudget     Pattern = "out_of_budget"
	GaveUp          Pattern = "gave_up"
	NoChange        Pattern = "no_change"
	ToolFailure     Pattern = "tool_failure"
	FalseCompletion Pattern = "false_completion"
	WrongResult     Pattern = "wrong_result"
	Regression      Pattern = "regression" // of a flip, and never of a failure
)

var patterns = []Pattern{Timeout, Crash, OutOfBudget, GaveUp, NoChange, ToolFailure, FalseCompletion, WrongResult, Regression}

// Failure is a digest of a task's latest failing trial.
type Failure struct {
	ID           string    `json:"id"`
	Task         string    `json:"task"`
	Objective    string    `json:"objective"`
	Class        Pattern   `json:"error_class"`
	LastCalls    []string  `json:"last_tool_calls"`
	LastWords    string    `json:"last_words"`
	ToolFailures []Cluster `json:"tool_failures"`
	Grader       string    `json:"grader_summary"`

	failed []Cluster // a member for each call
}

// Cluster is calls of one tool that failed alike.
type Cluster struct {
	ID    string   `json:"id"`
	Tool  string   `json:"tool"`
	Error string   `json:"error"`
	Count int      `json:"count"`
	Tasks []string `json:"tasks,omitempty"`
}

func digests(ctx context.Context, s *store.Store, sweeps []string, failing map[string]dossier.Task, clean func(string) string) ([]Failure, error) {
	failures := []Failure{}
	for _, id := range sweeps {
		trials, err := corpus.Landings(ctx, s, id)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(trials, func(x, y trial.Trial) int { return y.Trial - x.Trial }) // not as they happened to end
		for _, t := range trials {
			if task, wanted := failing[t.Task]; wanted && t.Status == trial.Fail {
				if f, err := digest(ctx, s, task, t, clean); err == nil { // the scan has told of one that cannot be read
					failures = append(failures, f)
					delete(failing, t.Task)
				}
			}
		}
	}
	slices.SortFunc(failures, func(x, y Failure) int { return cmp.Compare(x.Task, y.Task) })
	return failures, ctx.Err()
}

func digest(ctx context.Context, s *store.Store, task dossier.Task, t trial.Trial, clean func(string) string) (Failure, error) {
	status, err := run.Load(ctx, s, t.RunID)
	if err != nil {
		return Failure{}, err
	}
	n := len(status.Attempts)
	if n > 0 && status.Attempts[n-1].Borrows() { // and so had no agent
		n--
	}
	saved, savedErr := agent.LoadCheckpoint(ctx, s, t.RunID, n)
	log, logErr := graderWords(ctx, s, task, t)
	f := Failure{
		ID: "failure/" + t.Task, Task: t.Task, Objective: task.Objective, LastCalls: []string{},
		Grader: strings.TrimSpace(clean(t.Reason) + "\n" + text.Safe(diagnostic.Excerpt([]byte(clean(log)), graderOutput))),
	}
	var endedBadly bool
	for _, turn := range saved.Turns {
		if turn.Role != chat.User && strings.TrimSpace(turn.Text) != "" {
			f.LastWords = text.Clip(strings.TrimSpace(text.Safe(clean(turn.Text))), 400)
		}
		for _, call := range turn.Calls {
			call.Args, call.Result = clean(call.Args), clean(call.Result)
			f.LastCalls = append(f.LastCalls[max(0, len(f.LastCalls)+1-lastCalls):], agent.Describe(call))
			why, failed := agent.Failure(call)
			if tool := agent.Verb(call); failed {
				f.failed = append(f.failed, Cluster{"tool/" + diagnostic.Fingerprint([]byte(tool + " " + why))[:8], tool, why, 1, nil})
			} else if tool == agent.DeclareTool {
				continue
			}
			endedBadly = failed
		}
	}
	f.Class, f.ToolFailures = classify(status, saved, t, endedBadly), commonest(f.failed, fewFailures)
	return f, cmp.Or(savedErr, logErr)
}

// graderWords is a grader's log without its command, which may hold the answer.
func graderWords(ctx context.Context, s *store.Store, task dossier.Task, t trial.Trial) (string, error) {
	log, logErr := s.Get(ctx, t.Log)
	p, err := plan.Load(ctx, s, task.Plan)
	if err != nil || p.Grader == nil {
		return string(log), cmp.Or(logErr, err)
	}
	return strings.TrimPrefix(string(log), "$ "+p.Grader.Run+"\n"), logErr
}

func classify(status *run.Status, last agent.Checkpoint, t trial.Trial, endedBadly bool) Pattern {
	switch {
	case last.TimedOut():
		return Timeout
	case last.Crashed():
		return Crash
	case last.Work.Refused:
		return OutOfBudget
	case last.Claim.Kind == string(run.CannotSatisfy), last.Claim.Kind == string(run.NeedsInput):
		return GaveUp
	case status.BaseTree != "" && t.Tree == status.BaseTree:
		return NoChange
	case endedBadly:
		return ToolFailure
	case t.FalseCompletion():
		return FalseCompletion
	default:
		return WrongResult
	}
}

func cluster(failures []Failure) []Cluster {
	var all []Cluster
	for _, f := range failures {
		for _, call := range f.failed {
			call.Tasks = []string{f.Task}
			all = append(all, call)
		}
	}
	return commonest(all, maxClusters)
}

func commonest(calls []Cluster, most int) []Cluster {
	merged, at := []Cluster{}, map[string]int{}
	for _, call := range calls {
		if i, seen := at[call.ID]; seen {
			merged[i].Count, merged[i].Tasks = merged[i].Count+1, slices.Compact(append(merged[i].Tasks, call.Tasks...))
		} else {
			at[call.ID], merged = len(merged), append(merged, call)
		}
	}
	slices.SortStableFunc(merged, func(x, y Cluster) int { return y.Count - x.Count })
	return merged[:min(len(merged), most)]
}
