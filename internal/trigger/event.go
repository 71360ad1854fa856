// Package trigger is what starts a run when nobody types a command, and the docket that decides when it may: how many
// wait, how many work at once, and what each repo may spend in a day.
package trigger

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/proofloop/proofloop/internal/money"
	"github.com/proofloop/proofloop/internal/run"
)

// Kind is where an event came from. The zero value is a program's request.
type Kind string

// The kinds of event.
const (
	Failure   Kind = "ci"
	Comment   Kind = "comment"
	Scheduled Kind = "schedule"
)

// MovedSignal tells an event's workflow that its branch may have moved. The workflow looks for itself.
const MovedSignal = "moved"

// Event asks for one run. Nothing in it is a rule: those are in the operator's files.
type Event struct {
	Kind   Kind   `json:"kind,omitempty"`
	Repo   string `json:"repo,omitempty"`   // OWNER/NAME
	Branch string `json:"branch,omitempty"` // empty: the pull request's, or else the default branch
	Commit string `json:"commit,omitempty"` // empty: the branch's tip
	// Text is for the agent to read.
	Text string `json:"text,omitempty"`

	Pull        int    `json:"pull_request,omitempty"`
	Author      string `json:"author,omitempty"` // of a comment
	Review      int64  `json:"review,omitempty"` // whose comments on lines have yet to be added to Text
	WorkflowRun int64  `json:"workflow_run,omitempty"`
	Job         int64  `json:"job,omitempty"`
	Schedule    string `json:"schedule,omitempty"`
	// Again means that it has failed before, and that a run which broke is to be reopened.
	Again bool `json:"again,omitempty"`
	// Resumed is the run that a person has reopened. The event then makes no other, even if they cancel it.
	Resumed string `json:"resumed,omitempty"`
}

// Yields reports whether a newer commit makes the event pointless. After a schedule's, no other would come.
func (e Event) Yields() bool { return e.Kind == Failure || e.Kind == Comment }

// WorkflowPrefix keeps an event's workflow apart from that of its run.
const WorkflowPrefix = "event:"

// Workflow is the id of the workflow for one trigger in a repo, and so what keeps it from being taken twice. All the
// failures of a commit are one trigger, since the same contract would repair each.
func Workflow(repo string, kind Kind, key string) string {
	repo = strings.ToLower(repo)
	return fmt.Sprintf("%s%s-%s-%.12s-%.3x", WorkflowPrefix, slug(path.Base(repo), 30), kind, key, sha256.Sum256([]byte(repo+" "+key)))
}

// ScheduledWorkflow is the id to which Temporal adds each time that a schedule fires.
func ScheduledWorkflow(name string) string { return WorkflowPrefix + name }

var (
	firedAt   = regexp.MustCompile(`-(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)Z$`)
	notPlain  = regexp.MustCompile(`[^\w-]+`)
	commitIDs = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// IDOf is the id of the event that a workflow is for, which is also that of its repair.
func IDOf(workflow string) string {
	id, ours := strings.CutPrefix(firedAt.ReplaceAllString(workflow, "-$1$2$3-$4$5$6"), WorkflowPrefix)
	if ours && id == slug(id, 80) {
		return id
	}
	return fmt.Sprintf("%s-%.3x", slug(id, 60), sha256.Sum256([]byte(workflow)))
}

func slug(s string, limit int) string {
	if s = strings.TrimLeft(notPlain.ReplaceAllString(s, "-"), "_-"); s == "" {
		return "run"
	}
	return s[:min(len(s), limit)]
}

// IsCommit reports whether s is a commit's full id.
func IsCommit(s string) bool { return commitIDs.MatchString(s) }

// Case is an event that has a workflow.
type Case struct {
	ID       string `json:"id"`
	Workflow string `json:"workflow_id"`
	Event
}

// CaseOf is that of a workflow.
func CaseOf(workflow string, e Event) Case { return Case{IDOf(workflow), workflow, e} }

// Fate is what became of an event that did not fail.
type Fate string

// The fates.
const (
	Ran        Fate = "ran"
	Ignored    Fate = "ignored"
	Superseded Fate = "superseded"
)

// Result is what an event's workflow returns.
type Result struct {
	Version int    `json:"version"`
	Fate    Fate   `json:"fate"`
	Why     string `json:"why,omitempty"` // it was ignored or superseded

	RunID run.Nullable[string] `json:"run_id"`
	run.Ending
	Cost        money.USD            `json:"cost_usd"`
	Branch      run.Nullable[string] `json:"branch"` // on the remote, if it was pushed; or else in the server's clone
	PullRequest run.Nullable[string] `json:"pull_request"`
	Verdict     run.Nullable[string] `json:"verdict"` // of a benchmark, against its baseline
}
