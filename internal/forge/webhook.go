package forge

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"

	"github.com/proofloop/proofloop/internal/run"
	"github.com/proofloop/proofloop/internal/text"
	"github.com/proofloop/proofloop/internal/trigger"
)

const (
	// MaxPayload is the most that GitHub sends.
	MaxPayload = 25 << 20
	maxText    = 16_000
)

// ErrForged means that a delivery was not signed with the secret.
var ErrForged = errors.New("the signature is missing, or is not that of this body")

// Notice is what one delivery says.
type Notice struct {
	Repo string
	// Branch, if there is one, has been at Commit. With no Commit, it has been deleted or its pull request closed.
	Branch, Commit string

	// Workflow is the id that Event is to have. If it is empty, Ignored says why there is no run to start.
	Workflow string
	Event    trigger.Event
	Ignored  string
}

var heeded = []string{"workflow_run", "check_run", "push", "pull_request", "issue_comment", "pull_request_review_comment", "pull_request_review"}

// ReadWebhook reads a delivery, and nothing of it before its signature has been checked.
func ReadWebhook(header http.Header, body []byte, secret string) (Notice, error) {
	if secret == "" || github.ValidateSignature(header.Get(github.SHA256SignatureHeader), body, []byte(secret)) != nil {
		return Notice{}, ErrForged
	}
	if bytes.HasPrefix(body, []byte("payload=")) { // a hook's other content type
		form, _ := url.ParseQuery(string(body))
		body = []byte(form.Get("payload"))
	}
	kind := header.Get(github.EventTypeHeader)
	if kind == "" {
		return Notice{}, errors.New("there is no " + github.EventTypeHeader + " header")
	} else if !slices.Contains(heeded, kind) {
		return Notice{Ignored: fmt.Sprintf("nothing follows from the event %q", text.Line(kind, 50))}, nil
	}
	payload, err := github.ParseWebHook(kind, body)
	if err != nil {
		return Notice{}, fmt.Errorf("the body is not a %s event: %w", kind, err)
	}
	n := noticeOf(payload)
	if n.Event.Repo, n.Event.Text = n.Repo, text.Safe(text.Clip(strings.ReplaceAll(n.Event.Text, secret, "***"), maxText)); n.Repo == "" {
		return Notice{}, errors.New("the event names no repository")
	} else if (n.Commit != "" || n.Event.Kind == trigger.Failure) && !trigger.IsCommit(n.Commit) {
		return Notice{}, fmt.Errorf("%q is not a commit's id", text.Line(n.Commit, 70))
	} else if len(n.Branch)+len(n.Event.Branch) > 1000 {
		return Notice{}, errors.New("the branch's name is too long")
	}
	return n, nil
}

func noticeOf(payload any) (n Notice) {
	switch e := payload.(type) {
	case *github.WorkflowRunEvent:
		w := e.GetWorkflowRun()
		n = checked(e.GetRepo(), w.GetHeadRepository(), w.GetHeadBranch(), w.GetHeadSHA(), e.GetAction(), w.GetConclusion())
		n.Event.WorkflowRun, n.Event.Text = w.GetID(), fmt.Sprintf("The workflow %q failed.", w.GetName())
	case *github.CheckRunEvent: // which does not say whose branch it is on; the branch is asked later whether it has the commit
		c := e.GetCheckRun()
		n = checked(e.GetRepo(), nil, c.GetCheckSuite().GetHeadBranch(), c.GetHeadSHA(), e.GetAction(), c.GetConclusion())
		n.Event.Text = paragraphs(fmt.Sprintf("The check %q failed.", c.GetName()), c.GetOutput().GetTitle(), c.GetOutput().GetSummary(), c.GetOutput().GetText())
		if c.GetApp().GetSlug() == "github-actions" { // whose checks are its jobs
			n.Event.Job = c.GetID()
		}
	case *github.PushEvent:
		n = Notice{Repo: e.GetRepo().GetFullName(), Ignored: "a push starts nothing"}
		if branch, ok := strings.CutPrefix(e.GetRef(), "refs/heads/"); ok && e.GetDeleted() {
			n.Branch = branch
		} else if ok {
			n.Branch, n.Commit = branch, e.GetAfter()
		}
	case *github.PullRequestEvent:
		n = Notice{Repo: e.GetRepo().GetFullName(), Ignored: "a pull request starts nothing"}
		if head := e.GetPullRequest().GetHead(); !isFork(head.GetRepo(), e.GetRepo()) {
			if n.Branch = head.GetRef(); e.GetAction() != "closed" {
				n.Commit = head.GetSHA()
			}
		}
	case *github.IssueCommentEvent:
		c := e.GetComment()
		if n = commented(e.GetRepo(), nil, e.GetAction() == "created", fmt.Sprint("c", c.GetID()), c.GetUser(), c.GetBody()); e.Issue == nil || !e.Issue.IsPullRequest() {
			return Notice{Repo: n.Repo, Ignored: "the comment is not on a pull request"}
		}
		n.Event.Pull = e.Issue.GetNumber()
	case *github.PullRequestReviewCommentEvent:
		c := e.GetComment()
		n = commented(e.GetRepo(), e.GetPullRequest(), e.GetAction() == "created", fmt.Sprint("d", c.GetID()), c.GetUser(), c.GetBody())
		n.Event.Text = inPlace(c)
	case *github.PullRequestReviewEvent:
		r := e.GetReview()
		n = commented(e.GetRepo(), e.GetPullRequest(), e.GetAction() == "submitted", fmt.Sprint("r", r.GetID()), r.GetUser(), r.GetBody())
		n.Event.Review = r.GetID()
	}
	return n
}

func isFork(head, base *github.Repository) bool {
	return head != nil && !strings.EqualFold(head.GetFullName(), base.GetFullName())
}

func checked(in, from *github.Repository, branch, commit, action, conclusion string) Notice {
	n := Notice{Repo: in.GetFullName(), Branch: branch, Commit: commit}
	switch {
	case isFork(from, in), branch == "":
		return Notice{Repo: n.Repo, Ignored: "it is not on a branch of the repo itself"}
	case action != "completed" || !failed(conclusion):
		n.Ignored = "it has not failed"
	case strings.HasPrefix(branch, run.Branch("")):
		n.Ignored = "the branch is proofloop's own"
	case strings.HasPrefix(branch, "gh-readonly-queue/"):
		n.Ignored = "the branch is a merge queue's"
	default:
		n.Workflow, n.Event = trigger.Workflow(n.Repo, trigger.Failure, commit), trigger.Event{Kind: trigger.Failure, Branch: branch, Commit: commit}
	}
	return n
}

func commented(in *github.Repository, pull *github.PullRequest, isNew bool, key string, by *github.User, body string) Notice {
	n := Notice{Repo: in.GetFullName()}
	switch {
	case !isNew:
		n.Ignored = "the comment is not a new one"
	case strings.Contains("\n"+body, "\n"+MarkPrefix):
		n.Ignored = "the comment is proofloop's own"
	case !addressed(body):
		n.Ignored = "the comment is not addressed to @proofloop"
	case isFork(pull.GetHead().GetRepo(), in):
		n.Ignored = "the pull request is from a fork"
	default:
		n.Workflow = trigger.Workflow(n.Repo, trigger.Comment, key)
		n.Event = trigger.Event{Kind: trigger.Comment, Pull: pull.GetNumber(), Author: by.GetLogin(), Text: body}
	}
	return n
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n\n")
}
